#!/bin/bash
# Writes the files with which restic on a host reaches the repository, into FOLDER.

# Reads REPOSITORY, PASSWORD, and for an SFTP server HOST_KEY, KEY and SSH_CONFIG_TEXT.
write_store_files() {
  command -v restic >/dev/null || install_packages restic >&2
  if [[ $HOST_KEY ]]; then
    command -v ssh >/dev/null || install_packages openssh-client >&2
    put "$FOLDER/key" "${KEY%$'\n'}" 600
    put "$FOLDER/known_hosts" "store $HOST_KEY"
    put "$FOLDER/ssh_config" "$(printf '%s\n' "$SSH_CONFIG_TEXT" 'HostKeyAlias store' 'StrictHostKeyChecking yes' 'BatchMode yes' \
      'ConnectTimeout 20' 'ServerAliveInterval 20' 'IdentitiesOnly yes' "IdentityFile $FOLDER/key" "UserKnownHostsFile $FOLDER/known_hosts")"
    KEY=
  fi
  put "$FOLDER/repository" "$REPOSITORY" 600
  put "$FOLDER/password" "$PASSWORD" 600
}
