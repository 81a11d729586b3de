#!/bin/bash
# Functions that run on a host before a restore. They use the repository with the new backup settings, without
# installing those settings. The distribution's own script defines:
#   describe_snapshot FOLDER   fails unless the files are intact, and prints what must match the config
#   collect_stopped FOLDER     copies the cluster's data on this host, if any, even if the cluster is down

# with_store NAME=VALUE... -- FUNCTION ARGUMENT...: calls a function with these variables of store.sh, and
# with the repository's credentials in a temporary FOLDER.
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

# verify_snapshot ID: restores a snapshot into the temporary folder, verifies it, and describes it.
verify_snapshot() {
  store restore --quiet --no-lock --verify "$1" --target "$FOLDER/snapshot" >&2 || fail 'restic cannot read it' 'Choose another'
  describe_snapshot "$FOLDER/snapshot/data"
}

# save_survivor NODE: backs up the cluster's data on a surviving node. The snapshot gets a restic host name of
# its own, so that `latest` never selects it.
save_survivor() {
  mkdir "$FOLDER/data"
  collect_stopped "$FOLDER/data" >&2
  compgen -G "$FOLDER/data/*" >/dev/null || return 0
  cd "$FOLDER" && store backup --quiet --host "survivor-$1" --tag before-restore data
}
