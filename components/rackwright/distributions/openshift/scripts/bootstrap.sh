#!/bin/bash
# Lets the bootstrap node and the control nodes boot, and waits until the control nodes have taken over.
# OFFERS holds five items for each machine: its role, address, id, Ignition config and iPXE script. The
# bootstrap node comes first. SEED holds its name, and is empty once the cluster is installed.
again='Run pulumi destroy, which loses nothing yet'

# Prints the state of the installer's Ignition files on the bastion: fresh, stale or gone. The certificates in
# them last 24 hours.
ignition_state() {
  local file=/srv/rackwright-boot/install/bootstrap.ign
  if [[ ! -e $file ]]; then echo gone; elif [[ $(find $file -mmin +1439) ]]; then echo stale; else echo fresh; fi
}
# offer_role ROLE ADDRESS ID OWN_IGNITION IPXE_SCRIPT: calls `offer` with the installer's Ignition for that
# role.
offer_role() { offer "$(<"/srv/rackwright-boot/install/$1.ign")" "${@:2}"; }
drop_ignition() { rm -rf /srv/rackwright-boot/install; }

is_done() { [[ $(kube -n kube-system get configmap bootstrap -o 'jsonpath={.data.status}' --request-timeout 10s) == complete ]]; }

# Runs on the bootstrap node, and writes an archive of its logs to standard output.
bundle() {
  TAR_FILE=/var/tmp/rackwright-logs.tar.gz /usr/local/bin/installer-gather.sh --id rackwright >/dev/null 2>&1
  cat /var/tmp/rackwright-logs.tar.gz
}

# Saves the bootstrap node's logs in the project's folder if it can, and fails the step.
give_up() {
  local file=$CLUSTER-bootstrap-logs.tar.gz logs
  logs="The bootstrap node's logs are in $file"
  say "collecting the logs of ${SEED[0]}"
  if try_on "${SEED[0]}" bundle >logs.tar.gz 2>/dev/null; then mv logs.tar.gz "$RW_PROJECT/$file"; else
    logs="${SEED[0]} accepts no login, so it has probably not booted. See its console, and /srv/rackwright-boot/access.log on $BASTION"
  fi
  fail 'the bootstrap has not completed' "$logs. Its kubeconfig is $DEBUG_KUBECONFIG. A slow install goes on by itself"
}

((${#SEED[@]})) || fail 'the cluster is installed, and is never bootstrapped again' 'Do not replace this step'
need_tool openshift-install openshift-install
if ! is_done 2>/dev/null; then
  state=$(on "$BASTION" ignition_state | tail -n 1)
  set -- "${OFFERS[@]}"
  while (($#)); do
    if [[ $state == fresh ]]; then on "$BASTION" offer_role "${@:1:5}"; else on "$BASTION" withdraw "$2" "$3"; fi
    shift 5
  done
  [[ $state != stale ]] || fail 'the Ignition files are over 24 hours old, and their certificates have expired' "$again"
  [[ $state != gone ]] || fail "the Ignition files are no longer on $BASTION" "$again"
fi
wait_for bootstrap-complete || give_up
on "$BASTION" withdraw "${OFFERS[1]}" "${OFFERS[2]}" forget
on "$BASTION" drop_ignition
