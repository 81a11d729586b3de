#!/bin/bash
# boot.sh IMAGE FOLDER: builds a host's mounts in its new namespaces, and becomes its systemd.
set -euo pipefail
image=$1
cd "$2"
mkdir -p root disk/work
mount -t overlay overlay -o "lowerdir=$image,upperdir=$PWD/disk/upper,workdir=$PWD/disk/work" root

# bind SOURCE TARGET [OPTIONS]
bind() { mount --bind -o "${3:-rw}" "$1" "root$2"; }

# These hold overlays and fsynced data of their own, and need a plain file system.
for name in containerd docker etcd kubelet; do
  mkdir -p "disk/$name" "root/var/lib/$name"
  bind "disk/$name" "/var/lib/$name"
done

bind dev /dev
mount -t devpts -o newinstance,ptmxmode=0666,mode=620,gid=5 devpts root/dev/pts
touch console
bind console /dev/console

# A host may set the kernel's network settings, which are its own, and no others.
mount -t proc proc root/proc
bind root/proc/sys/net /proc/sys/net
mount --rbind root/proc/sys root/proc/sys
mount -o remount,bind,ro root/proc/sys
[[ ! -e root/proc/sysrq-trigger ]] || bind /dev/null /proc/sysrq-trigger

# fake FILE CONTENT: shows the host a value in place of the kernel's.
fake() {
  printf '%s\n' "$2" >"${1##*/}"
  [[ ! -e root$1 ]] || bind "${1##*/}" "$1"
}
fake /proc/swaps "$(head -n 1 /proc/swaps)"
fake /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
# The kubelet insists on these.
fake /proc/sys/vm/overcommit_memory 1
fake /proc/sys/vm/panic_on_oom 0
fake /proc/sys/kernel/panic 10
fake /proc/sys/kernel/panic_on_oops 1
fake /proc/sys/kernel/keys/root_maxkeys 1000000
fake /proc/sys/kernel/keys/root_maxbytes 25000000
# Kubespray would raise this.
fake /proc/sys/fs/inotify/max_user_instances 8192
# kubeadm reads the kernel's configuration.
[[ ! -e /boot/config-$(uname -r) ]] || cp "/boot/config-$(uname -r)" root/boot/

mount -t sysfs -o ro sysfs root/sys
cgroups=root/sys/fs/cgroup
kernel_arguments=()
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  mount -t cgroup2 cgroup2 $cgroups
else
  mount -t tmpfs -o mode=755 cgroups $cgroups
  while IFS=: read -r _ kinds _; do
    name=${kinds#name=}
    [[ -d /sys/fs/cgroup/${name:=unified} ]] || continue
    mkdir "$cgroups/$name"
    case $kinds in
      '') mount -t cgroup2 cgroup2 "$cgroups/$name" ;;
      name=*) mount -t cgroup -o "none,$kinds" cgroup "$cgroups/$name" ;;
      *) mount -t cgroup -o "$kinds" cgroup "$cgroups/$name" ;;
    esac
  done </proc/self/cgroup
  # A real Debian host has cgroup v2, so a stack must not need settings for v1 here. Scripts look for this file.
  touch $cgroups/cgroup.controllers
  kernel_arguments=(systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1)
fi

# The lab has no metadata service, and no host or pod may send anything to the address of one.
ip rule add to 169.254.169.254 prohibit

cd root
pivot_root . mnt
cd /
export PATH=/usr/sbin:/usr/bin
umount --lazy /mnt
[[ ! -e /usr/lib/ignition/user.ign ]] || bash /usr/lib/ignition/ignite.sh >>/var/log/ignition.log 2>&1
mount --make-rshared /
exec env -i container=rackwright-lab \
  setpriv --bounding-set -sys_module,-sys_rawio,-sys_time,-syslog,-mac_admin /lib/systemd/systemd "${kernel_arguments[@]}"
