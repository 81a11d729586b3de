#!/bin/bash
# Configures containerd for the kubelet. On a control node, it also pulls the control plane's images early.
config=/etc/containerd/config.toml
# An adopted node keeps its own configuration until containerd_configuration changes.
if [[ -e /var/lib/rackwright/adopted && ! -e /etc/rackwright/release.d/50-containerd ]]; then
  [[ $(</var/lib/rackwright/adopted) != "$CONTAINERD_SETTINGS" ]] || exit 0
fi
if [[ ! -e /etc/rackwright/release.d/50-containerd && -e $config ]]; then cp -p $config $config.before-rackwright; fi
# Runs when the host is released, and puts its original configuration back.
restore_containerd() {
  rm -f /etc/containerd/config.toml /etc/systemd/system/containerd.service.d/rackwright.conf
  grep -rlZ '^# Rackwright' /etc/containerd/certs.d | xargs -0r rm
  mv /etc/containerd/config.toml{.before-rackwright,}
  systemctl daemon-reload
  systemctl try-restart containerd
}
on_release 50-containerd restore_containerd

mkdir -p /etc/containerd/certs.d
{ grep -rlZ '^# Rackwright' /etc/containerd/certs.d || true; } | xargs -0r rm
for index in "${!REGISTRIES[@]}"; do
  put "/etc/containerd/certs.d/${REGISTRIES[index]}/hosts.toml" "# Rackwright"$'\n'"${MIRRORS[index]}" 600
done

printf '%s' "$IMAGES" >images.yaml
pause=$(kubeadm config images list --config images.yaml | grep /pause:)
CHANGED=false
put $config "${CONFIG//@PAUSE@/$pause}" 600
# containerd reads the proxy settings and CA certificates only when it starts. Their checksum is part of its
# unit, so that a change restarts it.
site=$({ cat /etc/rackwright/proxy.env /{usr/local/share/ca-certificates,etc/pki/ca-trust/source/anchors}/rackwright.crt 2>/dev/null || true; } | cksum)
put /etc/systemd/system/containerd.service.d/rackwright.conf "# $site
[Service]
EnvironmentFile=-/etc/rackwright/proxy.env" 600

systemctl enable --no-reload containerd
if $CHANGED || ! systemctl is-active -q containerd; then
  containerd config dump >/dev/null || fail 'containerd refuses its configuration' 'Correct containerd_configuration'
  systemctl daemon-reload
  systemctl restart containerd
fi

# Pulls the images. It returns 1, to be retried, while containerd is still loading its containers after a
# restart. Any other error fails the step.
pull() {
  kubeadm config images pull --config images.yaml --cri-socket unix:///run/containerd/containerd.sock 2>&1 | tee pulled && return
  grep -q 'not initialized yet' pulled ||
    fail "cannot pull the control plane's images" 'Check the version, and the site settings: mirrors, proxy and certificates'
  return 1
}

if $PULL; then
  say 'pulling images'
  within 120 pull || fail 'containerd does not finish starting' 'See journalctl -u containerd'
fi
