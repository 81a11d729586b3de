#!/bin/bash
# install_dns_client FOLDER: installs rackwright_dns and its job, so that `FOLDER/dns ACTION` runs an action
# of that job. Each component has its own copy of the client, so that the code of a new release never reads a
# job that an older release wrote.
install_dns_client() {
  local index kind packages=(python3-dnspython)
  [[ $FAMILY == debian ]] || packages=(python3-dns)
  for kind in "${DNS_KINDS[@]}"; do
    case $kind in
      cloudflare | ns1) packages+=(python3-requests) ;;
      hover) packages+=(python3-requests python3-pyotp) ;;
      route53) packages+=(python3-botocore) ;;
    esac
  done
  ensure_packages "${packages[@]}"
  install -d -m 700 "$1"
  for index in "${!DNS_FILES[@]}"; do put "$1/rackwright_dns/${DNS_FILES[index]}" "${DNS_SOURCES[index]}"; done
  put "$1/job.json" "$DNS_JOB" 600
  put "$1/dns" "#!/bin/bash
$(declare -f proxied)
cd $1 && XDG_CACHE_HOME=/var/lib/rackwright/cache proxied /usr/bin/python3 -m rackwright_dns \"\$1\" <job.json" 700
}
