#!/bin/bash
# Functions that set a CertBot's host up to hand its certificates to a cluster. CertBot must reload the UNIT.

# install_delivery UNIT PROGRAM FOLDER: installs a program as a systemd service, and runs it with FOLDER as its
# argument. CertBot reloads only an active unit, so the service restarts until it has succeeded.
install_delivery() {
  put "/usr/local/sbin/$1" "#!/bin/bash"$'\n'"$2" 755
  put "/etc/systemd/system/$1.service" "$(printf '%s\n' '[Unit]' "Description=Give the cluster its certificates" \
    After=network.target '[Service]' Type=oneshot RemainAfterExit=yes Restart=on-failure RestartSec=60 \
    "ExecStart=/usr/local/sbin/$1 $3" "ExecReload=/usr/local/sbin/$1 $3" '[Install]' WantedBy=multi-user.target)"
  put "/etc/rackwright/release.d/15-$1" \
    "systemctl disable --now $1; rm -rf /usr/local/sbin/$1 /etc/systemd/system/$1.service /var/lib/rackwright/$1 /etc/rackwright/release.d/15-$1"
  systemctl daemon-reload
  systemctl enable "$1"
  within 30 "/usr/local/sbin/$1" "$3" || fail "$HOSTNAME cannot deliver its certificates" 'See the reason below'
  systemctl restart "$1"
}

# stop_delivery UNIT: removes that service, and the folder of its name in /var/lib/rackwright.
stop_delivery() { [[ ! -e /etc/rackwright/release.d/15-$1 ]] || bash "/etc/rackwright/release.d/15-$1"; }
