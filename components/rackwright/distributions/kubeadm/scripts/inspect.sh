#!/bin/bash
# Functions that run on a control node of any kubeadm cluster, and only read. They need api.sh.

config_map() { kube -n kube-system get configmap "$1" --ignore-not-found -o "jsonpath={.data.$2}"; }
kubelet_flags() { tr '\0' '\n' <"/proc/$(systemctl show --value --property=MainPID kubelet)/cmdline"; }
kubelet_file() { cat "$(kubelet_flags | sed -n 's/^--config=//p' | tail -n 1)"; }
static_pods() { local file && for file in /etc/kubernetes/manifests/*.y*ml; do printf '\n---\n' && cat "$file"; done; }

# Prints how the static pods differ from those that kubeadm would write.
edits() { kubeadm upgrade diff "$(config_map kubeadm-config ClusterConfiguration | sed -n 's/^kubernetesVersion: //p')"; }

# answer NAME COMMAND...: prints a line with the name and the command's output in base64.
answer() {
  local output
  output=$("${@:2}")
  printf '%s :%s\n' "$1" "$(printf '%s' "$output" | base64 -w 0)"
}

describe_cluster() {
  [[ -e /etc/kubernetes/admin.conf && -e /etc/kubernetes/manifests/kube-apiserver.yaml ]] ||
    fail 'it is no control node of a kubeadm cluster' 'Give a host that has /etc/kubernetes/admin.conf'
  grep -q -e --secure-port=6443 /etc/kubernetes/manifests/kube-apiserver.yaml ||
    fail 'its API server does not use port 6443' 'Rackwright manages only clusters whose API servers do'
  serves_api || fail 'its API server does not work' 'Repair it first'
  answer address own_address
  answer client echo "${RW_CLIENT:-}"
  answer cluster config_map kubeadm-config ClusterConfiguration
  answer kubelet config_map kubelet-config kubelet
  answer proxy config_map kube-proxy 'config\.conf'
  answer proxy_login config_map kube-proxy 'kubeconfig\.conf'
  answer defaults kubeadm config print init-defaults --component-configs KubeletConfiguration,KubeProxyConfiguration
  answer kubelet_flags kubelet_flags
  answer kubelet_file kubelet_file
  answer static_pods static_pods
  answer edits edits
  answer pki realpath /etc/kubernetes/pki
  answer ca_keys find /etc/kubernetes/pki/ -name ca.key
  answer nodes kube get nodes -o json
  answer daemon_sets kube get daemonsets --all-namespaces -o json
  answer hosts_file cat /etc/hosts
  answer sources bash -c 'cat /etc/apt/sources.list.d/* /etc/yum.repos.d/* 2>/dev/null | grep -F core:/stable: || true'
}

# files_below PATH...: prints the regular files at or below those of the paths that exist.
files_below() { local path && for path; do [[ ! -e $path ]] || find -H "$path" -type f; done; }

# kubelet_settings NODE...: prints a line of JSON with the settings that each kubelet runs with, or {}.
kubelet_settings() {
  local node
  for node; do kube get --raw "/api/v1/nodes/$node/proxy/configz" --request-timeout 10s || printf '{}' && echo; done
}

# host_keys PORT ADDRESS...: prints what ssh-keyscan does. A host that does not answer is left out.
host_keys() { ssh-keyscan -t ed25519,ecdsa -p "$1" "${@:2}" || true; }
