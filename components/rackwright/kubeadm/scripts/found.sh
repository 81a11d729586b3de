#!/bin/bash
# Founds the cluster on the first control node, unless one of them is a member already.

found() {
  begin_kubeadm
  run_kubeadm "$1" "$2" init --skip-token-print
}

for node in "${CONTROL[@]}"; do
  state=$(on "$node" membership | tail -n 1)
  [[ $state == joined ]] || continue
  [[ $SNAPSHOT ]] || exit 0
  try_on "$node" is_restoring || fail "$node is still a member of the cluster that restore would overwrite" \
    'Raise the generation of the control plane too, which replaces all of its nodes. Or take restore out'
done
if [[ $SNAPSHOT ]]; then
  say "restoring the snapshot $SNAPSHOT on ${CONTROL[0]}"
  on "${CONTROL[0]}" restore "$CONFIG" "$APPLIED" "$BACKUP" "$SNAPSHOT" "${CONTROL[0]}" "$ADDRESS" "$ETCD_FOLDER" "$VERSION"
  on "${CONTROL[0]}" end_restore
else
  say "running kubeadm init on ${CONTROL[0]}"
  on "${CONTROL[0]}" found "$CONFIG" "$APPLIED"
fi
