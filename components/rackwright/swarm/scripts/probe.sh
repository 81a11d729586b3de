#!/bin/bash
# What `rackwright status` learns from a node.

probe() {
  [[ $(own LocalNodeState 2>/dev/null) =~ active|pending && $(own LocalNodeState) != inactive ]] || return 0
  echo "version $(get /version | jq -r .Version)"
  expiries "$(get /info | jq -r .DockerRootDir)/swarm/certificates/swarm-node.crt" /etc/rackwright/docker-tls/cert.pem
  get /nodes 2>/dev/null | jq -r '"quorum", (.[] | "node \(.Spec.Labels["rackwright.node"] // .Description.Hostname) " +
    .Status.State + if .Spec.Availability == "active" then "" else ",\(.Spec.Availability)" end)' || true
}
