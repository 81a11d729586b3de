#!/bin/bash
# A host's backup program. A component's own script, which comes after this one, defines:
#   collect FOLDER     copies what is to be kept, and prints a word that tells its cluster or master from a new one
#   is_collector       whether this host takes the scheduled snapshot
#   is_empty, put_back FOLDER    if a new machine is to get the latest snapshot by itself
is_collector() { true; }
is_empty() { false; }

store() {
  local ssh=()
  [[ $RESTIC_REPOSITORY != sftp:* ]] || ssh=(-o "sftp.command=ssh -F $FOLDER/ssh_config store -s sftp")
  proxied restic --no-cache "${ssh[@]}" "$@"
}

# Making one fails where there is one, so a store that is out of reach is never taken for an empty one.
open_store() {
  store cat config >/dev/null || store init >&2 ||
    fail "cannot open the backups at $RESTIC_REPOSITORY" 'Check that this host reaches them, the credentials, and the password'
}

# The present password has made a snapshot, so the earlier ones are no longer needed.
retire_passwords() {
  local earlier key
  for earlier in "$FOLDER"/earlier-password*; do
    [[ -e $earlier ]] || continue
    if [[ $(<"$earlier") != "$(<"$RESTIC_PASSWORD_FILE")" ]]; then
      # restic marks the key that it was opened with. Several hosts may each have added one.
      while key=$(RESTIC_PASSWORD_FILE=$earlier store key list 2>/dev/null | sed -n 's/^ *\*\([0-9a-f]*\) .*/\1/p') && [[ $key ]]; do
        store key remove "$key" >&2 || continue 2
      done
    fi
    rm "$earlier"
  done
}

# snapshot KIND: each kind keeps its own newest ones. So do a lost cluster's, beside those of its successor.
snapshot() {
  local origin
  mkdir "$FOLDER/data"
  origin=$(collect "$FOLDER/data" | tail -n 1)
  open_store
  (cd "$FOLDER" && store backup --quiet --host rackwright --tag "$1,of-$origin" data)
  retire_passwords
  store unlock --quiet
  store forget --quiet --host rackwright --group-by tags --keep-last "$KEEP" --prune || echo 'Older snapshots stay for now.' >&2
}

# fetch SNAPSHOT FOLDER: its files end up in FOLDER/data.
fetch() {
  local only=()
  [[ $1 != latest ]] || only=(--host rackwright)
  rm -rf "$2"
  store restore --quiet "${only[@]}" "$1" --target "$2" >&2 && [[ -d $2/data ]] ||
    fail "cannot read the snapshot $1 at $RESTIC_REPOSITORY" "Check the backup settings. ${0##*/} snapshots on $HOSTNAME lists them"
}

recover() {
  local found
  is_empty || return 0
  open_store
  found=$(store list snapshots --quiet)
  [[ $found ]] || return 0
  fetch latest "$FOLDER/restored"
  put_back "$FOLDER/restored/data"
}

backup_main() {
  set -euo pipefail
  shopt -s inherit_errexit
  umask 077
  export PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin
  exec 9>"$FOLDER/lock"
  flock 9
  rm -rf "$FOLDER/data"
  trap 'rm -rf "$FOLDER"/{data,restored}' EXIT
  case ${1:-snapshots} in
    scheduled) ! is_collector || snapshot regular ;;
    now) snapshot "${2:-regular}" ;;
    fetch) fetch "$2" "$3" ;;
    recover) recover ;;
    *) store "${@:-snapshots}" ;;
  esac
}
