#!/bin/bash
# Functions that manage systemd timers. Each timer is named rackwright-UNIT, and keeps its files in
# /var/lib/rackwright/UNIT.

check_schedule() {
  systemd-analyze calendar -- "$1" >/dev/null ||
    fail "systemd does not understand the schedule $1" 'Write it as OnCalendar takes it, such as *:0/15'
}

# add_timer UNIT DESCRIPTION COMMAND TIMER_SETTINGS: Install and start a timer that runs a command.
# TIMER_SETTINGS are lines for its [Timer] section. The timer is removed when the host is released.
add_timer() {
  put "/etc/systemd/system/rackwright-$1.service" "[Unit]
Description=$2
Wants=network-online.target
After=network-online.target
[Service]
Type=oneshot
TimeoutStartSec=3h
ExecStart=$3"
  put "/etc/systemd/system/rackwright-$1.timer" "[Timer]
Persistent=true
$4
[Install]
WantedBy=timers.target"
  put "/etc/rackwright/release.d/20-$1" "$(declare -f remove_timer)"$'\n'"remove_timer $1"
  systemctl daemon-reload
  systemctl enable "rackwright-$1.timer"
  systemctl restart "rackwright-$1.timer"
}

# remove_timer UNIT: Stop a timer, and delete its units, its program and its folder.
remove_timer() {
  if [[ -e /etc/systemd/system/rackwright-$1.timer ]]; then
    systemctl disable --now "rackwright-$1.timer"
    systemctl stop "rackwright-$1.service"
  fi
  rm -rf "/etc/systemd/system/rackwright-$1".{timer,service} "/usr/local/sbin/rackwright-$1" \
    "/var/lib/rackwright/$1" "/etc/rackwright/release.d/20-$1"
  systemctl daemon-reload
}
