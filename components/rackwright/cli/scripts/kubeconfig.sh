#!/bin/bash
# Runs on a control node.

# issue_kubeconfig CLUSTER ENDPOINT USER GROUP SECONDS: prints a kubeconfig with a new client certificate.
issue_kubeconfig() {
  printf '{"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", "kubernetesVersion": "%s",
    "clusterName": "%s", "controlPlaneEndpoint": "%s"}' "$(kubeadm version -o short)" "$1" "$2" >config.json
  kubeadm kubeconfig user --config config.json --client-name "$3" --org "$4" --validity-period "$5s"
}
