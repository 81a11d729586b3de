#!/bin/bash
# Functions that control a server's power through Redfish. They run on the bastion.

# redfish PATH [METHOD BODY [HEADER]]: sends one request. The credentials are passed through a file
# descriptor, so that they do not appear in the process list.
redfish() {
  local options=()
  case $BMC_TRUST in
    '') ;;
    insecure) options=(--insecure) ;;
    *) printf '%s' "$BMC_TRUST" >"$BMC_WORK/ca" && options=(--cacert "$BMC_WORK/ca") ;;
  esac
  (($# == 1)) || options+=(-X "$2" -d "$3" -H 'Content-Type: application/json')
  curl -fsSL -m 60 --noproxy '*' -D "$BMC_WORK/headers" "${options[@]}" ${4:+-H "$4"} \
    -H @<(printf 'Authorization: Basic %s\n' "$(printf '%s' "$BMC_LOGIN" | base64 -w 0)") "$BMC$1"
}

# find_system URL LOGIN TRUST: checks the login, and sets SYSTEM to the path of the server's Redfish resource.
find_system() {
  BMC=${1%%/redfish*} BMC_LOGIN=$2 BMC_TRUST=$3 BMC_WORK=$PWD
  SYSTEM=${1#"$BMC"}
  [[ $SYSTEM == */Systems/?* ]] || SYSTEM=$(redfish /redfish/v1/Systems | jq -r '.Members[]."@odata.id"') || return
  [[ $SYSTEM && $SYSTEM != *$'\n'* ]] || fail "$BMC has these systems: ${SYSTEM:-none}" "End redfish.url with the server's own"
  redfish "$SYSTEM" >/dev/null
}

has_power() { [[ $(redfish "$SYSTEM" | jq -r .PowerState) == "$1" ]]; }

# switch_power RESET_TYPE STATE: sends this reset unless the server is in STATE, and waits until it is.
switch_power() {
  ! has_power "$2" || return 0
  redfish "$(redfish "$SYSTEM" | jq -r '.Actions."#ComputerSystem.Reset".target')" POST "{\"ResetType\": \"$1\"}" &&
    within 180 has_power "$2"
}
