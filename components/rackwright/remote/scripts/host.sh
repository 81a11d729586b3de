#!/bin/bash
# What scripts on a host can call besides. The arguments are the fields of SSH_CONNECTION.
export RW_CLIENT=${1:-} RW_SSH_PORT=${4:-22} DEBIAN_FRONTEND=noninteractive
umask 022

keep_log() { install -D -m 600 "$2" "/var/log/rackwright/${1//\//_}.log"; }

# put FILE TEXT [MODE]: writes the file unless it has that text already, and then sets CHANGED.
export CHANGED=false
put() {
  [[ -f $1 && $(<"$1") == "$(printf '%s' "$2")" ]] && return
  printf '%s\n' "$2" | install -D -m "${3:-644}" /dev/stdin "$1.new"
  mv "$1.new" "$1"
  CHANGED=true
}

# drop FILE: removes the file if it is there, and then sets CHANGED.
drop() { [[ ! -e $1 ]] || { rm "$1" && CHANGED=true; }; }

# on_release NAME FUNCTION: has the function run when a machine that we did not create is given back.
on_release() (put "/etc/rackwright/release.d/$1" "$(declare -f "$2")"$'\n'"$2")
