#!/bin/bash
# Serves a folder over NFS 4 with Ganesha, which needs no kernel module and no port other than 2049.
[[ $FAMILY == debian ]] || fail 'NFS needs a bastion of the Debian family' 'Use one, or name your own server'
lock_exports
if [[ ! -d /etc/rackwright/nfs ]] && (: </dev/tcp/127.0.0.1/2049) 2>/dev/null; then
  fail 'it serves NFS already' 'Export the folder there, and name it as the server'
fi
if ! installed nfs-ganesha-vfs; then
  unwanted=(nfs-ganesha.service)
  installed rpcbind || unwanted+=(rpcbind.service rpcbind.socket)
  systemctl mask "${unwanted[@]}"
  install_packages nfs-ganesha nfs-ganesha-vfs
fi
stop_nfs() {
  systemctl disable --now rackwright-nfs
  rm -rf /etc/systemd/system/rackwright-nfs.service /etc/rackwright/nfs /etc/rackwright/release.d/30-nfs
  systemctl daemon-reload
}
on_release 30-nfs stop_nfs

mkdir -p "$FOLDER" /etc/rackwright/nfs/clients
put /etc/rackwright/nfs/path "$FOLDER"
write_exports
put /etc/systemd/system/rackwright-nfs.service "[Unit]
Description=NFS for the cluster
After=network.target
RequiresMountsFor=$FOLDER
[Service]
ExecStart=/usr/bin/ganesha.nfsd -F -L STDERR -f /etc/rackwright/nfs/ganesha.conf -p /run/rackwright-nfs.pid
ExecReload=/bin/kill -HUP \$MAINPID
Restart=on-failure
[Install]
WantedBy=multi-user.target"
systemctl daemon-reload
systemctl enable rackwright-nfs
since=$(date +%s)
systemctl restart rackwright-nfs
# Ganesha listens even if it has refused the export, so its log is checked instead of its port.
has_started() { journalctl -u rackwright-nfs --since "@$since" -o cat >journal && grep -q 'NFS SERVER INITIALIZED' journal; }
if ! within 60 has_started || grep -qE 'Could not create export|Lookup failed on path' journal; then
  grep -E 'CRIT|MAJ|FATAL' journal | tail -n 10
  fail "Ganesha does not export $FOLDER" 'Put it on a local file system, such as ext4 or XFS'
fi
