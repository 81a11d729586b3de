#!/bin/bash
# Functions that run on a manager and deploy a compose file as a Docker stack.

# unpack FOLDER FILE...: writes files below FOLDER, and changes to the folder that their paths are relative
# to. Each FILE is the content in base64, a space, and the path.
unpack() {
  local file path folder=$1
  # Nest the folder deeply enough that no path with ../ leads out of FOLDER.
  for file in "${@:2}"; do
    path=${file#* }
    while [[ $path == ../* ]]; do path=${path#../} folder+=/.d; done
  done
  mkdir -p "$folder" && cd "$folder" || return
  for file in "${@:2}"; do base64 -d <<<"${file%% *}" | install -D -m 600 /dev/stdin "./${file#* }"; done
}

# deploy STACK COMPOSE OVERRIDE FILE_COUNT FILE... VARIABLE...: runs docker stack deploy. OVERRIDE is an
# optional second compose file, and each VARIABLE is NAME=value. The files are kept in memory (/run), and only
# until the command ends.
deploy() {
  local folder status=0
  folder=$(mktemp -d -p /run)
  unpack "$folder" "${@:5:$4}"
  printf '%s\n' "$2" >.compose.yaml
  printf '%s\n' "$3" >.mtu.json
  # Docker 20 reads a file without a version as version 1 of the compose format.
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
