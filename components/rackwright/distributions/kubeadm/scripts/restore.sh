#!/bin/bash
# Functions that run on a new control node and bootstrap the cluster from a snapshot.

# restore CONFIG APPLIED PROGRAM SNAPSHOT NODE ADDRESS DATA_FOLDER VERSION: fetches the snapshot with the
# backup PROGRAM, restores etcd and the cluster's keys from it, and runs kubeadm init.
restore() {
  local image database=(/work/data/etcd.db) work=/var/lib/rackwright/restore
  if [[ $(membership) != joined ]]; then
    begin_kubeadm
    touch /var/lib/rackwright/restoring
    "/usr/local/sbin/$3" fetch "$4" $work
    [[ $(<$work/data/version) == "$8" ]] || fail "the snapshot is of Kubernetes $(<$work/data/version)" 'Set version to that'
    mkdir -p /etc/kubernetes/pki "$7"
    tar -C /etc/kubernetes/pki -xf $work/data/keys.tar
    [[ ! -e $work/data/shared-files.tar.gz ]] || tar -C / -xzf $work/data/shared-files.tar.gz --numeric-owner
    printf '%s' "$1" >$work/config.yaml
    check_keys_are_read $work/config.yaml $work/data/encryption.yaml
    [[ ! -e $work/data/encryption.yaml ]] || install -D -m 600 $work/data/encryption.yaml /etc/kubernetes/rackwright/encryption.yaml
    image=$(kubeadm config images list --config $work/config.yaml | grep etcd:)
    [[ -e $work/data/etcd.db ]] || database=(/work/data/member/snap/db --skip-hash-check)
    # The revision is bumped, because clients that watch the API would trust their caches if it went back.
    ctr -n k8s.io run --rm --mount "type=bind,src=$work,dst=/work,options=rbind:rw" "$image" "rackwright-restore-$$" \
      etcdutl snapshot restore "${database[@]}" --data-dir /work/etcd --name "$5" --bump-revision 1000000000 --mark-compacted \
      --initial-cluster "$5=https://$6:2380" --initial-advertise-peer-urls "https://$6:2380" >&2 ||
      fail 'etcd cannot read the snapshot' 'Set restore to an earlier one'
    rm -rf "${7:?}/member"
    mv $work/etcd/member "$7/"
    rm -rf $work
    run_kubeadm "$1" "$2" init --skip-token-print --ignore-preflight-errors "DirAvailable-${7//\//-}"
  fi
  # The snapshot still lists the lost control nodes. This node is deleted with them, and its kubelet registers
  # again only when it starts.
  within 60 kube delete nodes -l node-role.kubernetes.io/control-plane --ignore-not-found
  systemctl restart kubelet
  within 120 kube get node "$5"
  # The kubelet had begun to start the lost machine's pods, and a hook that the restart cut off, such as
  # flannel's, never runs again. So the pods are deleted.
  within 60 kube delete pods --all-namespaces --field-selector "spec.nodeName=$5" --wait=false
  kubeadm init phase mark-control-plane --config /var/lib/rackwright/kubeadm.yaml
}
# Succeeds from the start of a restore until end_restore is called.
is_restoring() { [[ -e /var/lib/rackwright/restoring ]]; }
end_restore() { rm /var/lib/rackwright/restoring; }
