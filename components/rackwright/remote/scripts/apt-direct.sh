#!/bin/bash
# Prints DIRECT if NO_PROXY covers the host of the URL that apt passes. Otherwise apt uses its usual proxy.
# It needs ranges.sh.
host=${1#*://}
host=${host%%/*}
host=${host##*@}
host=${host,,}

# covers ENTRY: Succeed if an entry of no_proxy covers the host. Only an entry with a port depends on the port.
covers() {
  local name=${host%:*}
  case $1 in
    '*') return 0 ;;
    [0-9]*.*/[0-9]*) [[ $name =~ ^[0-9.]+$ ]] && lies_in "$name" "$1" ;;
    *:*) [[ .$host == *".${1#.}" ]] ;;
    *) [[ .$name == *".${1#.}" ]] ;;
  esac
}

for entry in "${NO_PROXY[@]}"; do
  if covers "$entry"; then exec echo DIRECT; fi
done
