#!/bin/bash
# etcd's list of members. These run on a control node.

# etcd_on NODE ARGUMENT...
etcd_on() {
  local pki=/etc/kubernetes/pki/etcd
  kube -n kube-system exec "etcd-$1" -- etcdctl --cacert $pki/ca.crt \
    --cert $pki/healthcheck-client.crt --key $pki/healthcheck-client.key "${@:2}"
}

# other_control_nodes NODE: each as "NAME ADDRESS", the ready ones first.
other_control_nodes() {
  kube get nodes -l node-role.kubernetes.io/control-plane -o wide --no-headers |
    awk -v node="$1" '$1 != node { print ($2 ~ /^Ready/ ? 0 : 1), $1, $6 }' | sort | cut -d ' ' -f 2-
}

try_drop_member() {
  local other members id
  for other in $(other_control_nodes "$1" | cut -d ' ' -f 1); do
    members=$(etcd_on "$other" member list) || continue
    id=$(awk -F ', ' -v name="$1" -v url="https://$2:2380" '$3 == name || $4 == url { print $1; exit }' <<<"$members")
    [[ -z $id ]] || etcd_on "$other" member remove "$id"
    return
  done
  return 1
}

# drop_member NODE ADDRESS. etcd itself refuses if that would cost it its quorum.
drop_member() {
  within 120 try_drop_member "$@" ||
    fail "etcd does not let $1 go" 'Bring the other control nodes back, so that it keeps its quorum'
}

own_name() { sed -n 's/^ *- --name=//p' /etc/kubernetes/manifests/etcd.yaml; }

# drop_departing_dead STAYING: etcd takes no new member while one is silent. One that never started has no name.
drop_departing_dead() {
  local members name address
  members=$(etcd_on "$(own_name)" member list | awk -F ', ' '{ split($4, url, "[/:]+"); print url[2], $3 }')
  while read -r address name; do
    [[ $name && " $1 " == *" $name "* ]] || listens "$address" 2380 || drop_member "${name:-$address}" "$address"
  done <<<"$members"
}
