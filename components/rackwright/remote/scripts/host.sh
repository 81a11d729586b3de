#!/bin/bash
# The functions that a script has on a host, as in a Step, in addition to those of runtime.sh.
# The arguments are the fields of SSH_CONNECTION, which give the client's address and the server's port.
export RW_CLIENT=${1:-} RW_SSH_PORT=${4:-22} DEBIAN_FRONTEND=noninteractive
umask 022

# Save the log file $2 of the step $1 on the host. This overrides the empty function in runtime.sh.
keep_log() { install -D -m 600 "$2" "/var/log/rackwright/${1//\//_}.log"; }

# note_written FILE [OWNER]: Record a file's checksum, so that `rackwright status` can tell if it is edited.
# OWNER is the step that can write it again, by default the present one. Only configuration and programs count.
note_written() {
  local entry=/var/lib/rackwright/written$1
  case $1 in
    /etc/fstab | /etc/rackwright/release.d/*) return ;;
    /etc/* | /usr/* | /var/lib/kubelet/*) ;;
    *) return ;;
  esac
  (umask 077 && mkdir -p "${entry%/*}" && printf '%s\n' "$(sha256sum <"$1")" "${2-${rw_step:-}}" >"$entry")
}

# Forget the files that the step $1 once wrote and has now removed. This overrides runtime.sh's empty function.
forget_removed() {
  local entry folder=/var/lib/rackwright/written
  grep -rlsxFe "$1" $folder | while IFS= read -r entry; do [[ -e ${entry#"$folder"} ]] || rm -f "$entry"; done
}

export CHANGED=false
# put FILE TEXT [MODE]: Write the text and a newline to a file, unless the file already has that text.
# If it writes, it replaces the file atomically, creates missing folders and sets CHANGED to true. MODE
# defaults to 644, and is applied only then. CHANGED starts as false in each script.
# `rackwright status` reports a later edit of a file that a Step has put below /etc or /usr.
put() {
  if [[ ! -f $1 || $(<"$1") != "$(printf '%s' "$2")" ]]; then
    # The install of the Rust coreutils cannot copy a pipe over a file that exists.
    rm -f "$1.new"
    printf '%s\n' "$2" | install -D -m "${3:-644}" /dev/stdin "$1.new"
    mv "$1.new" "$1"
    CHANGED=true
  fi
  note_written "$1"
}

# drop FILE: Remove a file if it exists, and in that case set CHANGED to true.
drop() {
  rm -f "/var/lib/rackwright/written$1"
  [[ ! -e $1 ]] || { rm "$1" && CHANGED=true; }
}

# on_release NAME FUNCTION: Register a function that undoes a change when an existing host is released.
# That happens when its node is removed or replaced, or the stack is destroyed. The function is saved alone in
# /etc/rackwright/release.d/NAME, so it cannot use the script's variables or other functions. The saved
# functions run in the order of their names.
on_release() (put "/etc/rackwright/release.d/$1" "$(declare -f "$2")"$'\n'"$2")
