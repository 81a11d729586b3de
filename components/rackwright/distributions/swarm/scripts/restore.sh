#!/bin/bash
# Functions that run on a new manager and bootstrap the swarm from a snapshot. The new manager takes the place
# of the one on which the snapshot was taken.

# has_begun_restore NUMBER: succeeds if the restore with this number was begun on this host.
has_begun_restore() { [[ -e /var/lib/rackwright/restored ]] && grep -qxF "$1" /var/lib/rackwright/restored; }

# fetch_description PROGRAM SNAPSHOT: fetches a snapshot with the backup PROGRAM, and runs describe_snapshot.
fetch_description() {
  local work=/var/lib/rackwright/restore
  "/usr/local/sbin/$1" fetch "$2" $work >&2
  describe_snapshot $work/data
  rm -rf $work
}

# restore PROGRAM SNAPSHOT ADDRESS NUMBER: replaces the swarm's state with the snapshot, and starts a swarm of
# one manager from it. Docker is stopped only after the snapshot has been fetched and checked.
restore() {
  local folder work=/var/lib/rackwright/restore
  folder=$(docker info -f '{{.DockerRootDir}}')/swarm
  "/usr/local/sbin/$1" fetch "$2" $work
  describe_snapshot $work/data >/dev/null
  jq -c --arg address "$3" '. + {LocalAddr: "", RemoteAddr: "", AdvertiseAddr: "\($address):2377", JoinInProgress: false}' \
    $work/data/swarm/docker-state.json >$work/docker-state.json
  mv $work/docker-state.json $work/data/swarm/
  echo "$4" >/var/lib/rackwright/restored
  systemctl stop docker.socket docker
  rm -rf "$folder"
  mv $work/data/swarm "$folder"
  rm -rf $work
  systemctl start docker
  within 90 docker swarm init --force-new-cluster --advertise-addr "$3" >/dev/null ||
    fail 'Docker does not start the swarm from the snapshot' 'Correct what the output below reports, or set restore to an earlier one'
}
