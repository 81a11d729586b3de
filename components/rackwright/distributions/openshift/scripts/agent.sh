#!/bin/bash
# Gives the bastion oc, a service account with few rights, and a timer that approves the certificate requests
# of the stack's nodes.

# install_agent FOLDER CONFIG TOKEN APPROVER RELEASE VERSION PIN: runs on the bastion, and installs all of
# that.
install_agent() {
  ensure_packages ca-certificates curl python3 python3-cryptography
  install -d -m 700 "$1"
  proxied fetch_tool "$5" "$6" "$7" openshift-client oc "$1"
  put "$1/kubeconfig" "$2" 600
  put "$1/token" "$3" 600
  put "$1/approver.py" "$4"
  put /usr/local/sbin/rackwright-openshift "#!/bin/sh"$'\n'"exec flock -n -E 0 $1/lock python3 $1/approver.py $1" 755
  add_timer openshift "Approve the certificate requests of the cluster's nodes" /usr/local/sbin/rackwright-openshift 'OnCalendar=*:0/5'
}

# Sets `token` to the service account's token, and fails if the cluster has not issued it yet.
has_token() { token=$(kube -n rackwright get secret bastion -o 'go-template={{.data.token | base64decode}}') && [[ $token ]]; }

need_helper
# Deleting the secret revokes the token of any earlier bastion.
within 120 kube -n rackwright delete secret bastion --ignore-not-found
apply_manifest "$MANIFEST" 300
within 300 has_token >/dev/null 2>&1 || fail "the cluster makes no token for the bastion's account" 'Check its kube-controller-manager operator'
secret "$token"
on "$BASTION" with_library "$LIBRARY" install_agent "$FOLDER" "$CONFIG" "$token" "$APPROVER" "$RELEASE" "$VERSION" "$PIN"
