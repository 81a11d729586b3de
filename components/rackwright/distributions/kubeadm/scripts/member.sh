#!/bin/bash
# Making a host a member. These run on that host.

# Prints none, joining or joined.
membership() { if [[ -e /var/lib/rackwright/kubeadm ]]; then cat /var/lib/rackwright/kubeadm; else echo none; fi; }

# An earlier attempt outlives a `pulumi up` that was interrupted, and may yet succeed.
final_membership() { flock -w 600 /run/rackwright-kubeadm.lock true && membership; }

# Waits for an earlier attempt, and undoes it.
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

# run_kubeadm CONFIG APPLIED VERB...
run_kubeadm() {
  printf '%s' "$1" >/var/lib/rackwright/kubeadm.yaml
  rm -f /var/lib/rackwright/applied
  note_applied "$2"
  shift 2
  # Into a file, so that a lost connection does not end it half-way.
  if ! kubeadm "$@" --config /var/lib/rackwright/kubeadm.yaml >/var/log/rackwright/kubeadm.log 2>&1; then
    journalctl -u kubelet -n 8 -o cat --no-pager | cut -c 1-300 >&2
    grep -v -e $'^\t.*\.go:' -e '^k8s.io/' -e '^github.com/' /var/log/rackwright/kubeadm.log | tail -n 20 >&2
    fail "kubeadm $1 failed" 'Correct what it reports below. All of its output is in /var/log/rackwright/kubeadm.log there'
  fi
  echo joined >/var/lib/rackwright/kubeadm
}

# found CONFIG APPLIED
found() {
  begin_kubeadm
  run_kubeadm "$1" "$2" init --skip-token-print
}

# note_applied PAIRS: see applied.sh.
note_applied() {
  local pair file=/var/lib/rackwright/applied
  touch $file
  for pair in $1; do sed -i "/^${pair%%=*}=/d" $file && echo "$pair" >>$file; done
}
