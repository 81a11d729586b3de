#!/bin/bash
# On a host, before a restore: reading the store with the new settings, without installing them.
# The distribution's own script defines:
#   describe_snapshot FOLDER   fails unless the files are whole, and prints what must fit the config
#   collect_stopped FOLDER     copies what this host holds of a cluster that may not be running, if anything

# with_store NAME=VALUE... -- FUNCTION ARGUMENT...
with_store() (
  while [[ $1 != -- ]]; do declare "$1" && shift; done
  umask 077
  FOLDER=$(mktemp -d /var/tmp/rackwright-restore.XXXXXX)
  trap 'rm -rf "$FOLDER"' EXIT
  write_store_files
  export RESTIC_REPOSITORY=$REPOSITORY RESTIC_PASSWORD_FILE=$FOLDER/password
  export AWS_ACCESS_KEY_ID=$KEY_ID AWS_SECRET_ACCESS_KEY=$KEY AWS_DEFAULT_REGION=$REGION
  "${@:2}"
)

list_snapshots() {
  store snapshots --no-lock --json ||
    fail "the password is wrong, or there are no backups at $RESTIC_REPOSITORY, or $HOSTNAME does not reach them" 'Check the backup settings'
}

# verify_snapshot ID
verify_snapshot() {
  store restore --quiet --no-lock --verify "$1" --target "$FOLDER/snapshot" >&2 || fail 'restic cannot read it' 'Choose another'
  describe_snapshot "$FOLDER/snapshot/data"
}

# save_survivor NODE: under a host name of its own, so that it is never taken for the latest snapshot.
save_survivor() {
  mkdir "$FOLDER/data"
  collect_stopped "$FOLDER/data" >&2
  compgen -G "$FOLDER/data/*" >/dev/null || return 0
  cd "$FOLDER" && store backup --quiet --host "survivor-$1" --tag before-restore data
}
