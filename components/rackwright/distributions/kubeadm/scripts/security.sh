#!/bin/bash
# Functions that run on a node and set it up for the security settings. They need host.sh.
# On a control node, /etc/kubernetes/rackwright holds:
#   encryption.yaml  the keys with which Secrets are encrypted
#   security/        the audit policy, the admission settings and the CA of the OIDC issuer
#   files/           control_plane_files

forget_security() {
  rm -rf /etc/kubernetes/rackwright /var/lib/rackwright/working-files
  rm -f /etc/systemd/system/kubelet.service.d/20-rackwright-cis.conf
}

# put_private PATH TEXT: writes a file below that folder, exactly and atomically, for root alone.
put_private() {
  local file=/etc/kubernetes/rackwright/$1
  on_release 45-security forget_security
  install -d -m 700 /etc/kubernetes/rackwright "${file%/*}"
  (umask 077 && printf '%s' "$2" >"${file%/*}/.new")
  mv "${file%/*}/.new" "$file"
}

# put_missing PATH TEXT: writes such a file unless there is one.
put_missing() { [[ -e /etc/kubernetes/rackwright/$1 ]] || put_private "$@"; }

# remove_files_except PATH...: removes the files in security/ and files/ that are no longer wanted.
remove_files_except() {
  local file
  for file in /etc/kubernetes/rackwright/{security,files}/*; do
    [[ ! -e $file || " $* " == *" ${file#/etc/kubernetes/rackwright/} "* ]] ||
      grep -qsxF "$file" /etc/rackwright/shared-files || rm "$file"
  done
}

# restrict_kubelet_files true|false: whether each start of the kubelet makes its files readable by root alone.
# Packages and kubeadm keep putting the wider modes back.
restrict_kubelet_files() {
  local drop_in=/etc/systemd/system/kubelet.service.d/20-rackwright-cis.conf
  local files='/var/lib/kubelet/config.yaml /usr/lib/systemd/system/kubelet.service /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf'
  if $1; then
    on_release 45-security forget_security
    put $drop_in $'[Service]\n'"ExecStartPre=-/bin/chmod 600 $files"
  else
    drop $drop_in
  fi
  ! $CHANGED || systemctl daemon-reload
}

# Prints what the Pod Security level `baseline` has against the pods of the namespaces that name no level.
baseline_violations() {
  local level=pod-security.kubernetes.io/enforce
  kube label --dry-run=server namespaces -l "!$level,kubernetes.io/metadata.name!=kube-system" $level=baseline 2>warnings >/dev/null ||
    { cat warnings >&2 && return 1; }
  sed -n 's/^Warning: //p' warnings
}

# has_signed_certificate ADDRESS: succeeds if this node's kubelet serves a certificate from the cluster's CA.
has_signed_certificate() {
  curl -s -m 5 --noproxy '*' -o /dev/null --cacert /etc/kubernetes/pki/ca.crt "https://$1:10250/healthz"
}
