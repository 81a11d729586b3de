#!/bin/bash
# Configures a host to use its site's proxy, CAs and package repositories.

# sync_file FILE TEXT [MODE]: Write the file, or remove it if the text is empty.
sync_file() { if [[ $2 ]]; then put "$@"; else drop "$1"; fi; }

restore_site() {
  local file
  rm -f /etc/apt/{rackwright-direct,apt.conf.d/90rackwright-proxy} /etc/{apt/sources.list.d,yum.repos.d}/rackwright-site-*
  for file in /etc/{apt,apt/sources.list.d,yum.repos.d}/*.rackwright.disabled; do
    [[ ! -f $file ]] || mv "$file" "${file%.rackwright.disabled}"
  done
  ! rm /usr/local/share/ca-certificates/rackwright.crt 2>/dev/null || update-ca-certificates --fresh
  ! rm /etc/pki/ca-trust/source/anchors/rackwright.crt 2>/dev/null || update-ca-trust
}
on_release 45-site restore_site

if [[ $FAMILY == debian ]]; then
  sync_file /usr/local/share/ca-certificates/rackwright.crt "$CERTIFICATES"
  ! $CHANGED || update-ca-certificates
  sync_file /etc/apt/rackwright-direct "$APT_DIRECT" 755
  sync_file /etc/apt/apt.conf.d/90rackwright-proxy "$APT_PROXY" 600
  folder=/etc/apt/sources.list.d own=(/etc/apt/sources.list "$folder"/*.{list,sources})
elif [[ $FAMILY == flatcar ]]; then
  sync_file /etc/ssl/certs/rackwright.pem "$CERTIFICATES"
  ! $CHANGED || update-ca-certificates
  folder=/etc/rackwright/unused-repositories own=()
else
  sync_file /etc/pki/ca-trust/source/anchors/rackwright.crt "$CERTIFICATES"
  ! $CHANGED || update-ca-trust
  folder=/etc/yum.repos.d own=("$folder"/*.repo)
fi

# systemd units and the function `proxied` read this file. dnf and curl take the proxy from the environment.
sync_file /etc/rackwright/proxy.env "$PROXY_VARIABLES" 600

rm -f "$folder"/rackwright-site-*
for index in "${!REPOSITORY_NAMES[@]}"; do
  put "$folder/rackwright-site-${REPOSITORY_NAMES[index]}" "${REPOSITORIES[index]}"
done
if $ONLY_THESE; then
  for file in "${own[@]}"; do
    [[ ! -f $file || $file == */rackwright-* ]] || mv "$file" "$file.rackwright.disabled"
  done
else
  for file in /etc/apt/sources.list.rackwright.disabled "$folder"/*.rackwright.disabled; do
    [[ ! -f $file ]] || mv "$file" "${file%.rackwright.disabled}"
  done
fi
