#!/bin/sh
# Runs at the end of the Debian install. It gives the login user its SSH keys and sudo. On a machine without a
# cloud-init seed, it also makes the console show the address and the host key.
set -e
if $IS_RESERVED; then
  # The user joins the group of its name, which the system may have already.
  chroot /target groupadd --force "$LOGIN"
  chroot /target useradd --create-home --shell /bin/bash --password '*' --gid "$LOGIN" "$LOGIN"
fi
mkdir -p "/target$HOME_FOLDER/.ssh"
printf '%s\n' "$KEYS" >"/target$HOME_FOLDER/.ssh/authorized_keys"
chroot /target chown -R "$LOGIN:" "$HOME_FOLDER/.ssh"
printf '%s ALL=(ALL) NOPASSWD: ALL\n' "$LOGIN" >/target/etc/sudoers.d/rackwright
chmod 440 /target/etc/sudoers.d/rackwright
$HAS_SEED || printf 'address: \\4\nhost_key: %s\n\n' "$(cut -d ' ' -f 1,2 /target/etc/ssh/ssh_host_ed25519_key.pub)" \
  >>/target/etc/issue
