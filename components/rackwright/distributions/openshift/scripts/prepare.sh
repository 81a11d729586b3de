#!/bin/bash
# Runs the installer, and stores its Ignition files on the bastion. The result is the pinned checksum,
# kubeadmin's password, the kubeconfig and the list of CoreOS's files.

# keep_ignition BOOTSTRAP MASTER: runs on the bastion, and stores the Ignition configs of these two roles.
keep_ignition() {
  install -d -m 700 /srv/rackwright-boot/install
  printf '%s' "$1" >/srv/rackwright-boot/install/bootstrap.ign
  printf '%s' "$2" >/srv/rackwright-boot/install/master.ign
}

# Prints the pull secret that Red Hat gives for TOKEN. Tokens pass through files in this step's private
# folder, so that no process list shows them.
exchange_token() {
  printf '%s' "$TOKEN" >token
  curl -fsS --retry 3 -o reply -d grant_type=refresh_token -d client_id=cloud-services --data-urlencode refresh_token@token \
    "$SSO/auth/realms/redhat-external/protocol/openid-connect/token" ||
    fail 'Red Hat does not accept cluster_manager_token' 'Get a new one, or give pull_secret instead'
  sed -n 's/.*"access_token" *: *"\([^"]*\)".*/Authorization: Bearer \1/p' reply >header
  curl -fsS --retry 3 -X POST -H @header "$MANAGER/api/accounts_mgmt/v1/access_token" | tr -d '\n' ||
    fail 'the Cluster Manager gives no pull secret for that token' 'Give pull_secret instead'
}

installer() { "$(tools)/openshift-install" "$@" || fail "openshift-install $1 $2 failed" 'Correct what it reports below'; }
packed() { base64 | tr -d '\n'; }

! $IS_INSTALLED || fail 'the cluster is installed, and the installer never runs twice' 'Do not replace this step'
if [[ -z $PIN ]]; then
  download "$RELEASE/sha256sum.txt" checksums
  PIN=$(sha256 <checksums)
fi
need_tool openshift-install openshift-install
need_tool openshift-client oc
[[ $PULL_SECRET ]] || PULL_SECRET=$(exchange_token)
secret "$PULL_SECRET"

say 'making the Ignition files'
mkdir install
printf '%spullSecret: |-\n  %s\n' "$CONFIG" "$PULL_SECRET" >install/install-config.yaml
installer create manifests --dir install
scheduler=install/manifests/cluster-scheduler-02-config.yml
sed "s/mastersSchedulable: .*/mastersSchedulable: $IS_SCHEDULABLE/" $scheduler >edited
mv edited $scheduler
installer create ignition-configs --dir install
stream=$(installer coreos print-stream-json | packed)
on "$BASTION" keep_ignition "$(<install/bootstrap.ign)" "$(<install/master.ign)"
result "$PIN $(<install/auth/kubeadmin-password) $(packed <install/auth/kubeconfig) $stream"
