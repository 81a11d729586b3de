#!/bin/bash
# Adds a timer that starts the containers which Docker has given up on. A container can join its overlay network
# only while the managers have a quorum, and after a boot Docker tries that just once.

# A container that someone has stopped has no error, and stays stopped.
start_failed_containers() {
  local id status=0
  # A call to Docker's socket would start a daemon that has been stopped on purpose.
  systemctl is-active --quiet docker || return 0
  for id in $(docker ps --quiet --filter label=rackwright.container --filter status=exited); do
    [[ -z $(docker inspect --format '{{.State.Error}}' "$id") ]] || docker start "$id" || status=1
  done
  return $status
}

put /usr/local/sbin/rackwright-containers "#!/bin/bash
$(declare -f start_failed_containers)
start_failed_containers" 755
add_timer containers 'Starts the containers that Docker could not' /usr/local/sbin/rackwright-containers \
  $'OnActiveSec=30s\nOnUnitInactiveSec=30s\nAccuracySec=5s'
