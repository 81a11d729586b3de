#!/bin/bash
# Sets up keepalived, which takes the address SHARED while this node is healthy and no other node holds it.
if installed keepalived && systemctl is-active -q keepalived && [[ ! -e /etc/rackwright/release.d/60-keepalived ]]; then
  fail 'keepalived is already in use here' 'Add the address to that keepalived, and use an external endpoint'
fi
# Back up the configuration of a keepalived that the host already has, but that is stopped.
config=/etc/keepalived/keepalived.conf
[[ -e /etc/rackwright/release.d/60-keepalived || ! -e $config ]] || cp -p $config $config.before-rackwright
ensure_packages keepalived

interface=$(ip -o -4 address show to "$OWN" | awk '{ print $2; exit }')
[[ $interface ]] || fail "no interface has the address $OWN" "Give the host's private_address"

check="/usr/bin/bash -c ': </dev/tcp/$OWN/$PORT'"
[[ -z $HEALTH_PATH ]] || check="/usr/bin/curl -fsk -m 2 -o /dev/null https://$OWN:$PORT$HEALTH_PATH"

stop_keepalived() {
  systemctl disable --now keepalived || return
  rm -f /etc/keepalived/keepalived.conf /usr/libexec/keepalived/rackwright-check
  [[ ! -e /etc/keepalived/keepalived.conf.before-rackwright ]] || mv /etc/keepalived/keepalived.conf{.before-rackwright,}
}
on_release 60-keepalived stop_keepalived

# /usr/libexec/keepalived is where SELinux lets a check use the network.
put /usr/libexec/keepalived/rackwright-check "#!/bin/sh"$'\n'"exec $check" 755
peers=$(printf '%s\n' "${EVERYONE[@]}" | grep -vxF "$OWN" || echo 127.0.0.1)
# VRRP advertisements use unicast, since many networks drop multicast. A lone node sends them to itself.
put $config "global_defs {
  enable_script_security
  script_user nobody $(id -gn nobody)
  vrrp_garp_master_refresh 5
}
vrrp_script api {
  script /usr/libexec/keepalived/rackwright-check
  interval 1
  timeout 3
  fall 3
  rise 1
  init_fail
}
vrrp_instance api {
  interface $interface
  virtual_router_id $((${SHARED##*.} % 255 + 1))
  advert_int 1
  nopreempt
  unicast_src_ip $OWN
  unicast_peer {
    $peers
  }
  virtual_ipaddress {
    $SHARED/32
  }
  track_script {
    api
  }
}"
systemctl enable keepalived
systemctl reload-or-restart keepalived
