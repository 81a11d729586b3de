#!/bin/bash
# Functions that run kubeadm init or kubeadm join on a host, and record how far it has got.

# Prints this host's state: none, joining or joined.
membership() { if [[ -e /var/lib/rackwright/kubeadm ]]; then cat /var/lib/rackwright/kubeadm; else echo none; fi; }

# Prints the state once no kubeadm is running. An attempt outlives an interrupted `pulumi up`, and may still
# succeed.
final_membership() { flock -w 600 /run/rackwright-kubeadm.lock true && membership; }

# Takes the lock, which waits for any earlier attempt, and undoes that attempt if it was left unfinished. If
# the host has already joined, the script ends here with success.
begin_kubeadm() {
  exec 9>/run/rackwright-kubeadm.lock
  flock -w 600 9
  case $(membership) in
    none) ;;
    joined) exit 0 ;;
    joining) kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock ;;
    *) fail 'it is unknown whether this host is a member' 'Check /var/lib/rackwright/kubeadm there' ;;
  esac
  echo joining >/var/lib/rackwright/kubeadm
}

# run_kubeadm CONFIG APPLIED VERB...: runs kubeadm, and marks the host as joined. APPLIED goes to
# note_applied.
run_kubeadm() {
  printf '%s' "$1" >/var/lib/rackwright/kubeadm.yaml
  rm -f /var/lib/rackwright/applied
  note_applied "$2"
  shift 2
  # The output goes to a file, so that a lost connection does not end kubeadm half-way.
  if ! kubeadm "$@" --config /var/lib/rackwright/kubeadm.yaml >/var/log/rackwright/kubeadm.log 2>&1; then
    journalctl -u kubelet -n 8 -o cat --no-pager | cut -c 1-300 >&2
    grep -v -e $'^\t.*\.go:' -e '^k8s.io/' -e '^github.com/' /var/log/rackwright/kubeadm.log | tail -n 20 >&2
    fail "kubeadm $1 failed" 'Correct what it reports below. All of its output is in /var/log/rackwright/kubeadm.log there'
  fi
  echo joined >/var/lib/rackwright/kubeadm
}

# validate_config FILE: fails unless kubeadm accepts a configuration. Its other commands only warn of unknown keys.
validate_config() {
  kubeadm config validate --config "$1" >&2 ||
    fail 'kubeadm refuses its configuration, and has changed nothing' \
      'Correct what it reports below, in cluster_configuration, kubelet_configuration or kube_proxy_configuration'
}

# check_keys_are_read CONFIG KEY_FILE: fails if there are encryption keys that a configuration leaves unread.
check_keys_are_read() {
  ! grep -qs secretbox "$2" || grep -qF /etc/kubernetes/rackwright/encryption.yaml "$1" ||
    fail "the cluster's Secrets are encrypted, and these settings would make them unreadable" 'Set secrets_encryption to true'
}

# found CONFIG APPLIED: bootstraps a new cluster on this host.
found() {
  printf '%s' "$1" >init.yaml
  validate_config init.yaml
  begin_kubeadm
  run_kubeadm "$1" "$2" init --skip-token-print
}

# note_applied PAIRS: records, as PART=HASH pairs, the settings that this node has reached. See applied.sh.
note_applied() {
  local pair file=/var/lib/rackwright/applied
  touch $file
  for pair in $1; do sed -i "/^${pair%%=*}=/d" $file && echo "$pair" >>$file; done
}
