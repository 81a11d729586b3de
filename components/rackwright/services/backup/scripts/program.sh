#!/bin/bash
# The functions of a host's backup program. A component's own script comes after this one, and defines:
#   collect FOLDER    copies the files to back up into FOLDER. Its last line of output identifies this
#                     cluster or master, so that its snapshots can be told from those of a new one
#   is_collector      succeeds if this host is the one to take the scheduled snapshot (optional)
#   is_empty          succeeds on a new machine that is to restore the latest snapshot by itself (optional)
#   put_back FOLDER   copies that snapshot's files into place (needed only with is_empty)
is_collector() { true; }
is_empty() { false; }

# store ARGUMENT...: runs restic on the repository.
store() {
  local ssh=()
  [[ $RESTIC_REPOSITORY != sftp:* ]] || ssh=(-o "sftp.command=ssh -F $FOLDER/ssh_config store -s sftp")
  proxied restic --no-cache "${ssh[@]}" "$@"
}

# Opens the repository, or creates it. Creating fails where one exists, so a repository that cannot be reached
# is never taken for an empty one.
open_store() {
  store cat config >/dev/null || store init >&2 ||
    fail "cannot open the backups at $RESTIC_REPOSITORY" 'Check that this host reaches them, the credentials, and the password'
}

# Removes the earlier passwords from the repository, once a snapshot has been taken with the current one.
retire_passwords() {
  local earlier key
  for earlier in "$FOLDER"/earlier-password*; do
    [[ -e $earlier ]] || continue
    if [[ $(<"$earlier") != "$(<"$RESTIC_PASSWORD_FILE")" ]]; then
      # restic marks the key that opened the repository with a star. Several hosts may each have added a key
      # for the same password.
      while key=$(RESTIC_PASSWORD_FILE=$earlier store key list 2>/dev/null | sed -n 's/^ *\*\([0-9a-f]*\) .*/\1/p') && [[ $key ]]; do
        store key remove "$key" >&2 || continue 2
      done
    fi
    rm "$earlier"
  done
}

# snapshot KIND: takes a snapshot, and prunes old ones. KEEP counts separately for each kind and each cluster,
# so the snapshots of a new cluster do not push out those of the lost one that it replaces.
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

# fetch SNAPSHOT FOLDER: restores a snapshot's files into FOLDER/data.
fetch() {
  local only=()
  [[ $1 != latest ]] || only=(--host rackwright)
  rm -rf "$2"
  store restore --quiet "${only[@]}" "$1" --target "$2" >&2 && [[ -d $2/data ]] ||
    fail "cannot read the snapshot $1 at $RESTIC_REPOSITORY" "Check the backup settings. ${0##*/} snapshots on $HOSTNAME lists them"
}

# Restores the latest snapshot, if there is one and this host has no data of its own.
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
