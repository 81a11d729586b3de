#!/bin/bash
# On a manager: hands a compose file to Docker.

# unpack FOLDER FILE...: each is its content in base64, and its path. Goes to where those paths start.
unpack() {
  local file path folder=$1
  # Deep enough that no ../ leads out.
  for file in "${@:2}"; do
    path=${file#* }
    while [[ $path == ../* ]]; do path=${path#../} folder+=/.d; done
  done
  mkdir -p "$folder" && cd "$folder" || return
  for file in "${@:2}"; do base64 -d <<<"${file%% *}" | install -D -m 600 /dev/stdin "./${file#* }"; done
}

# deploy STACK COMPOSE OVERRIDE FILE_COUNT FILE... VARIABLE...: the files exist only in memory, and only meanwhile.
deploy() {
  local folder status=0
  folder=$(mktemp -d -p /run)
  unpack "$folder" "${@:5:$4}"
  printf '%s\n' "$2" >.compose.yaml
  printf '%s\n' "$3" >.mtu.json
  # Docker 20 takes a file with no version for one of the first format.
  if [[ $(docker version -f '{{.Client.Version}}') == 20.* ]] && ! grep -q '^\W*version\W*:' < <(grep -v '^\s' .compose.yaml); then
    echo 'version: "3.9"' >>.compose.yaml
    jq '.version = "3.9"' <<<"$3" >.mtu.json
  fi
  (
    (($# < 5 + $4)) || export -- "${@:5+$4}"
    exec docker stack deploy --prune --with-registry-auth -c .compose.yaml ${3:+-c .mtu.json} "$1"
  ) >&2 || status=$?
  rm -rf "$folder"
  ((status == 0)) || fail 'Docker refuses the compose file' 'Correct what the output below reports'
}
