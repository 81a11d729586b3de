#!/bin/bash
# Lets a machine boot with Ignition from the running cluster, and has both of its certificate requests approved.
# FILES holds its address, id, Ignition and iPXE script.

# The API server reaches a kubelet only once that has its serving certificate.
has_joined() { is_ready "$FULL_NAME" && kube get --raw "/api/v1/nodes/$FULL_NAME/proxy/healthz" --request-timeout 10s >/dev/null; }
approve() { rackwright-openshift; }
advances() { has_joined 2>/dev/null || { try_on "$BASTION" approve; sleep 2; return 1; }; }
has_ignition() {
  ignition=$(kube -n openshift-machine-api get secret "$ROLE-user-data-managed" -o 'go-template={{.data.userData | base64decode}}')
}
identify() { present=$(node_field "$FULL_NAME" '{.metadata.name}:{.metadata.labels.rackwright/machine}'); }

need_helper
within 120 identify
if [[ $present && $present != "$FULL_NAME:" && $present != "$FULL_NAME:$MACHINE" ]]; then
  [[ $ROLE == worker ]] || fail 'the cluster still has the control node that this machine replaces' \
    "Remove its etcd member and its etcd secrets, and run oc delete node $FULL_NAME"
  kube delete node "$FULL_NAME"
fi
admit "$FULL_NAME" "${FILES[0]} joining"
if ! has_joined 2>/dev/null && ! try_on "$BASTION" is_offered "${FILES[@]:0:2}"; then
  within "$TIMEOUT" has_ignition || fail "the cluster has no Ignition for a $ROLE" 'Check its machine-config operator'
  on "$BASTION" offer "$ignition" "${FILES[@]}"
fi
say "waiting for $NODE to boot and join"
if ! within "$TIMEOUT" advances; then
  kube get certificatesigningrequests | grep Pending || true
  fail "it has not joined after $TIMEOUT seconds" "See its console, and /srv/rackwright-boot/access.log on $BASTION"
fi
within 60 mark_node "$FULL_NAME" "$LABELS rackwright/machine=$MACHINE" "$TAINTS"
kube annotate --overwrite node "$FULL_NAME" "rackwright/labels=$LABELS"
admit "$FULL_NAME" "${FILES[0]}"
on "$BASTION" withdraw "${FILES[@]:0:2}"
