#!/bin/bash
# Functions that run on a node and bring it in line with the settings.
# /var/lib/rackwright/applied has a line PART=HASH for each part of the settings that the node has reached,
# and PART=begun for one whose update is unfinished. config_hashes.py computes the hashes.

# behind WANTED BASELINE: prints the parts of the settings that the node lacks. Both arguments are lists of
# PART=HASH. A node that an earlier release joined has no record, and is assumed to be at BASELINE.
behind() {
  local pair state applied=/var/lib/rackwright/applied
  state=$(membership)
  [[ $state == joined ]] || return 0
  [[ -e $applied ]] || note_applied "$2 version=$(kubelet --version | sed 's/.* v//')"
  for pair in $1; do grep -qxF "$pair" $applied || printf '%s ' "${pair%%=*}"; done
  echo
}
# Succeeds if an update of this node was begun and not finished.
has_begun() { [[ -e /var/lib/rackwright/applied ]] && grep -q '=begun$' /var/lib/rackwright/applied; }

# save_before_upgrade BACKUP_PROGRAM: takes a snapshot. Without a backup program, it is kept on this node.
save_before_upgrade() {
  if [[ $1 ]]; then "/usr/local/sbin/$1" now before-upgrade; else
    rm -rf /var/backups/rackwright.new && install -d -m 700 /var/backups/rackwright.new
    collect /var/backups/rackwright.new
    rm -rf /var/backups/rackwright && mv /var/backups/rackwright{.new,}
  fi
}

# logged WHAT KUBEADM_ARGUMENT...: runs kubeadm, and says that it cannot WHAT if it fails. The output goes to
# a file, so that a lost connection does not end kubeadm half-way.
logged() {
  flock -w 900 /run/rackwright-kubeadm.lock kubeadm "${@:2}" >/var/log/rackwright/kubeadm.log 2>&1 && return
  grep -v -e $'^\t.*\.go:' -e '^k8s.io/' -e '^github.com/' /var/log/rackwright/kubeadm.log | tail -n 20 >&2
  fail "kubeadm cannot $1 on $HOSTNAME" 'Correct what it reports below. All of its output is in /var/log/rackwright/kubeadm.log there'
}

# Prints the version in the ConfigMap kubeadm-config. Until an upgrade uploads the new one, this is the
# version that the cluster runs.
cluster_version() {
  kube -n kube-system get configmap kubeadm-config -o 'jsonpath={.data.ClusterConfiguration}' | sed -n 's/^kubernetesVersion: v//p'
}

# upgrade_kubeadm REPOSITORY VERSION IS_CONTROL IGNORED_ERRORS: installs the new kubeadm and runs its upgrade.
# The first control node upgrades the cluster, and every other node only itself.
upgrade_kubeadm() {
  local live=$2
  install_kubernetes "$1" "$2" kubeadm
  rm -rf /var/lib/rackwright/working-manifests # Going back to them would be a downgrade.
  ! $3 || live=$(cluster_version)
  if [[ $live != "$2" ]]; then
    logged 'upgrade the cluster' upgrade apply --yes "v$2" --ignore-preflight-errors "$4"
  else
    logged 'upgrade the node' upgrade node --ignore-preflight-errors "$4"
  fi
}

# write_config NODE DOCUMENTS: writes the kubeadm configuration that `phase` uses.
write_config() {
  rm -f /var/lib/rackwright/converge.yaml
  printf '%s\n' 'apiVersion: kubeadm.k8s.io/v1beta4' 'kind: InitConfiguration' "localAPIEndpoint: {advertiseAddress: '$(own_address)'}" \
    "nodeRegistration: {name: '$1', criSocket: 'unix:///run/containerd/containerd.sock'}" --- "$2" |
    install -m 600 /dev/stdin /var/lib/rackwright/converge.yaml
}
# check_config NODE DOCUMENTS: writes that configuration, and has kubeadm validate it. It needs member.sh.
check_config() {
  write_config "$1" "$2"
  validate_config /var/lib/rackwright/converge.yaml
  check_keys_are_read /var/lib/rackwright/converge.yaml /etc/kubernetes/rackwright/encryption.yaml
}
# phase NAME...: runs one phase of kubeadm init.
phase() { logged "apply the settings ($*)" init phase "$@" --config /var/lib/rackwright/converge.yaml; }

# static_pid PROGRAM: prints the process id of a control plane program, or nothing if it is not running.
static_pid() { pgrep -f "^([^ ]*/)?$1 .*/etc/kubernetes/" || true; }
# has_restarted PROGRAM OLD_PID: succeeds if the program runs with another process id.
has_restarted() { local now && now=$(static_pid "$1") && [[ $now && $now != "$2" ]]; }
# Succeeds if this node's API server, controller manager and scheduler all pass their health checks.
is_healthy() {
  local port
  serves_api || return
  for port in 10257 10259; do
    curl -fsk -m 5 --noproxy '*' "https://127.0.0.1:$port/healthz" || curl -fsk -m 5 --noproxy '*' "https://$(own_address):$port/healthz" || return
  done >/dev/null
}

# await_control_plane SECONDS: waits until it is healthy, or fails with the end of its latest logs.
await_control_plane() {
  within "$1" is_healthy 2>/dev/null && return
  # shellcheck disable=SC2012  # the names are the kubelet's
  ls -t /var/log/containers/{kube-apiserver,kube-controller-manager,kube-scheduler,etcd}-* | sed -n 1,2p | xargs -r tail -qn 4 | cut -c 1-300 >&2 || true
  fail "the control plane on $HOSTNAME does not come back" 'Correct the settings, or put them back'
}

# rewrite_static_pod NAME PHASE...: regenerates a static pod's manifest. If that has changed, it waits up to a
# minute for the pod to restart.
rewrite_static_pod() {
  local manifest=/etc/kubernetes/manifests/$1.yaml before pid
  before=$(<"$manifest") pid=$(static_pid "$1")
  phase "${@:2}"
  [[ $(<"$manifest") == "$before" ]] || within 60 has_restarted "$1" "$pid" || true
}

# check_flags PROGRAM FLAG...: has the running binary parse the flags, and fails if it rejects one. The added
# --help keeps it from starting anything.
check_flags() {
  local pid said
  pid=$(static_pid "$1")
  [[ -x /proc/$pid/exe ]] || return 0
  said=$("/proc/$pid/exe" "${@:2}" --help 2>&1) && return
  # Any other problem shows when the program restarts, and the settings are rolled back then.
  said=$(grep -m 1 -E 'unknown flag|invalid argument|not defined' <<<"$said") || return 0
  fail "$1 does not take its new flags: ${said#Error: }" 'Correct extraArgs in cluster_configuration'
}

# Saves the static pods' manifests and files for roll_back_manifests, if the control plane is healthy.
keep_manifests() {
  is_healthy 2>/dev/null || return 0
  local folder
  rm -rf /var/lib/rackwright/working-{manifests,files}
  install -d -m 700 /var/lib/rackwright/working-files
  for folder in /etc/kubernetes/rackwright/{security,files}; do
    [[ ! -d $folder ]] || cp -a "$folder" /var/lib/rackwright/working-files/
  done
  cp -a /etc/kubernetes/manifests /var/lib/rackwright/working-manifests
}

# roll_back_manifests SECONDS: restores the saved manifests, and waits for the control plane.
roll_back_manifests() {
  local folder
  for folder in /var/lib/rackwright/working-files/*; do
    [[ ! -d $folder ]] || cp -a "$folder" /etc/kubernetes/rackwright/
  done
  cp -a /var/lib/rackwright/working-manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml /etc/kubernetes/manifests/
  await_control_plane "$1"
}

# apply_cluster SECONDS: applies a new ClusterConfiguration to this node, and uploads it to the cluster.
apply_cluster() {
  local part pki=/etc/kubernetes/pki
  # kubeadm never overwrites a certificate, so the old one is moved aside. The API server reloads it by
  # itself.
  for part in crt key; do [[ ! -e $pki/apiserver.$part ]] || mv $pki/apiserver.$part{,.old}; done
  (phase certs apiserver) || { for part in crt key; do mv $pki/apiserver.$part{.old,}; done && return 1; }
  rm -f $pki/apiserver.{crt,key}.old
  rewrite_static_pod etcd etcd local
  for part in apiserver controller-manager scheduler; do rewrite_static_pod "kube-$part" control-plane "$part"; done
  await_control_plane "$1"
  phase upload-config kubeadm
  phase addon coredns
  rm -rf /var/lib/rackwright/working-{manifests,files}
}

# apply_proxy SECONDS: uploads kube-proxy's settings. If they have changed it restarts the pods, which read
# them only when they start.
apply_proxy() {
  local before
  before=$(kube -n kube-system get configmap kube-proxy -o 'jsonpath={.data}')
  phase addon kube-proxy
  [[ $(kube -n kube-system get configmap kube-proxy -o 'jsonpath={.data}') == "$before" ]] ||
    kube -n kube-system rollout restart daemonset kube-proxy
  kube -n kube-system rollout status daemonset kube-proxy --timeout "$1s" ||
    fail 'kube-proxy does not come back on every node' 'Correct kube_proxy_configuration, or repair the nodes that are down'
}

# apply_kubelet FLAGS: fetches the kubelet's configuration, and replaces the user's flags with FLAGS. The
# flags that identify the node are kept.
apply_kubelet() {
  local own file=/var/lib/kubelet/kubeadm-flags.env
  # kubeadm names a backup folder after the current second, and fails if an upgrade has just made that folder.
  sleep 1
  logged "fetch the kubelet's settings" upgrade node phase kubelet-config
  own=$(grep -oE -- '--(container-runtime-endpoint|pod-infra-container-image|hostname-override|register-with-taints|node-ip|node-labels|cloud-provider|provider-id)=[^ "]*' $file | awk -F = '!seen[$1]++')
  printf 'KUBELET_KUBEADM_ARGS="%s"\n' "${own//$'\n'/ }$1" >$file
}

restart_kubelet() { systemctl daemon-reload && systemctl restart kubelet; }
# await_kubelet SECONDS: waits until the kubelet is healthy, or fails with the end of its log.
await_kubelet() {
  within "$1" curl -fs -m 5 --noproxy '*' -o /dev/null http://127.0.0.1:10248/healthz && return
  journalctl -u kubelet -n 8 -o cat --no-pager | cut -c 1-300 >&2
  fail "the kubelet on $HOSTNAME does not come back" 'Correct the settings, or put them back'
}

# renew_certificates SECONDS: renews all certificates, and restarts the control plane's programs, because not
# all of them reload their certificates.
renew_certificates() {
  local part pid
  logged 'renew the certificates' certs renew all
  for part in etcd kube-{apiserver,controller-manager,scheduler}; do
    pid=$(static_pid "$part")
    [[ -z $pid ]] || kill "$pid"
    within "$1" has_restarted "$part" "$pid" || break
  done
  await_control_plane "$1"
}

# note_files PART...: records the files that hold these parts of the settings. It needs host.sh.
note_files() {
  local part file files
  for part; do
    case $part in
      cluster) files=(/etc/kubernetes/manifests/{etcd,kube-{apiserver,controller-manager,scheduler}}.yaml /etc/kubernetes/rackwright/{security,files}/*) ;;
      kubelet) files=(/var/lib/kubelet/{config.yaml,kubeadm-flags.env}) ;;
      version) note_files cluster kubelet && continue ;;
      *) continue ;;
    esac
    for file in "${files[@]}"; do [[ ! -e $file ]] || note_written "$file" "kubeadm $part"; done
    forget_removed "kubeadm $part" || true
  done
}
