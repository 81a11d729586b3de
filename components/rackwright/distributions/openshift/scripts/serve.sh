#!/bin/bash
# Sets up nginx on the bastion to serve each machine the folder that is named after its address. Any other
# request gets 503, on which Ignition and iPXE keep retrying.
root=/srv/rackwright-boot
# nginx is masked during the install, because the package would start its default server on port 80.
if ! installed nginx; then
  systemctl mask nginx
  install_packages nginx
  systemctl unmask nginx
  systemctl disable nginx
fi
id rackwright-boot || useradd --system --user-group --no-create-home --shell /usr/sbin/nologin rackwright-boot
install -d -m 750 -g rackwright-boot $root $root/{nodes,coreos,offers}
install -d -m 700 -o rackwright-boot $root/fetched
! selinuxenabled 2>/dev/null || { chcon -R -t httpd_sys_rw_content_t $root && setsebool -P httpd_can_network_relay 1; }

stop_boot_server() {
  systemctl disable --now rackwright-boot
  rm -rf /etc/systemd/system/rackwright-boot.service /srv/rackwright-boot /etc/rackwright/release.d/25-boot
  systemctl daemon-reload
}
on_release 25-boot stop_boot_server

# A machine that has fetched its Ignition config has been installed. The log in fetched/ records that, and
# from then on its iPXE script sends it to its disk.
put $root/nginx.conf "user rackwright-boot;
pid /run/rackwright-boot.pid;
error_log stderr;
daemon off;
events {}
http {
  sendfile on;
  default_type application/octet-stream;
  map \$status \$served { 200 1; }
  server {
    listen $PORT;
    root $root/nodes/\$remote_addr;
    access_log $root/access.log;
    location / { try_files \$uri =503; }
    location = /config.ign {
      access_log $root/access.log;
      access_log $root/fetched/\$remote_addr combined if=\$served;
      try_files \$uri =503;
    }
    location = /boot.ipxe {
      if (-f $root/fetched/\$remote_addr) { return 200 '#!ipxe\\nexit\\n'; }
      try_files \$uri =503;
    }
  }
}"
put /etc/systemd/system/rackwright-boot.service "[Unit]
Description=Boot files for CoreOS machines
After=network.target
[Service]
ExecStart=/usr/sbin/nginx -c $root/nginx.conf
Restart=on-failure
[Install]
WantedBy=multi-user.target"
systemctl daemon-reload
systemctl enable rackwright-boot
systemctl restart rackwright-boot
refuses_strangers() { [[ $(curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "http://127.0.0.1:$PORT/config.ign") == 503 ]]; }
if ! within 15 refuses_strangers; then
  journalctl -u rackwright-boot -n 10 -o cat --no-pager
  fail 'its boot server does not start' "Stop whatever else has port $PORT"
fi
