"""Builds the configuration documents that kubeadm reads."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.clouds.base import Machine
from rackwright.config.documents import merge, without_nulls
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.flags import listed_flags, with_listed_flags
from rackwright.distributions.kubeadm.security import Security
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import derive, gather, now_or_later
from rackwright.nodes.membership import Taint
from rackwright_controller.kubernetes.names import label_of_machine

SOCKET = "unix:///run/containerd/containerd.sock"
_KUBEADM = "kubeadm.k8s.io/v1beta4"
_DISCOVERY_FILE = "/etc/kubernetes/rackwright-discovery.conf"


def to_yaml(documents: Sequence[Input[Mapping[str, Any]]]) -> Output[str]:
    return derive(documents, yaml.safe_dump_all)


def machine_label(machine: Machine) -> Output[str]:
    """Return the label value that tells a node apart from earlier and later machines of the same name."""
    return derive(machine.id, label_of_machine)


class Configs:
    """The kubeadm configuration of one cluster, with the user's settings merged in."""

    def __init__(
        self, settings: KubeadmSettings, cluster: Cluster, version: Input[str], security: Security
    ) -> None:
        self._settings, self._cluster, self._security = settings, cluster, security
        self._user_config = with_listed_flags(without_nulls(settings.cluster_configuration))
        self._head = {
            "apiVersion": _KUBEADM,
            "kind": "ClusterConfiguration",
            "kubernetesVersion": Output.concat("v", version),
        }
        self.endpoint = Output.format("{}:{}", cluster.endpoint.internal, cluster.listeners[0].port)

    def images(self) -> Output[str]:
        """Return just enough of the ClusterConfiguration to list its images. It depends on no address."""
        own = {
            key: value
            for key, value in self._user_config.items()
            if key in ("imageRepository", "etcd", "dns")
        }
        return gather(to_yaml([self._head | own]))

    def _registration(self, machine: Machine, taints: Sequence[Taint]) -> dict[str, Any]:
        """Return a node's `nodeRegistration`."""
        flags: dict[str, Any] = {
            "node-ip": machine.address,
            "node-labels": derive(machine_label(machine), "rackwright/machine={}".format),
        }
        if self._settings.cloud_controller:
            flags |= {"cloud-provider": "external", "provider-id": machine.provider_id}
        return {
            "name": machine.name,
            "criSocket": SOCKET,
            "taints": [taint.model_dump() for taint in taints],
            "kubeletExtraArgs": listed_flags(flags | self._settings.kubelet_args),
            "ignorePreflightErrors": list(self._settings.ignore_preflight_errors),
        }

    @property
    def etcd_folder(self) -> Input[str]:
        """The folder in which etcd keeps its data on each control node."""
        folder: Input[str] = ((self._user_config.get("etcd") or {}).get("local") or {}).get(
            "dataDir", "/var/lib/etcd"
        )
        return folder

    def component_flags(self) -> Output[str]:
        """Return the user's `extraArgs` as flags, for each control plane program that has any."""
        sections = {
            "kube-apiserver": self._user_config.get("apiServer"),
            "kube-controller-manager": self._user_config.get("controllerManager"),
            "kube-scheduler": self._user_config.get("scheduler"),
        }

        def render(known: Mapping[str, Any]) -> dict[str, list[str]]:
            return {
                program: [f"--{flag.get('name')}={flag.get('value', '')}" for flag in section["extraArgs"]]
                for program, section in known.items()
                if section and section.get("extraArgs")
            }

        return derive(sections, render)

    def kubelet_flags(self) -> Input[str]:
        """Return the user's kubelet flags, escaped to go between the double quotes in kubeadm-flags.env."""

        def render(flags: Mapping[str, str]) -> str:
            return re.sub(
                r'["\\$`]', r"\\\g<0>", "".join(f" --{name}={value}" for name, value in flags.items())
            )

        flags: Input[str] = now_or_later(self._settings.kubelet_args, render)
        return flags

    def init_config(self, machine: Machine, taints: Sequence[Taint]) -> Output[str]:
        """Return the YAML for `kubeadm init` on the first control node."""
        init = {
            "apiVersion": _KUBEADM,
            "kind": "InitConfiguration",
            # kubeadm always creates a bootstrap token. Nothing uses it, so it expires quickly.
            "bootstrapTokens": [{"ttl": "1m0s"}],
            "localAPIEndpoint": {"advertiseAddress": machine.address},
            "nodeRegistration": self._registration(machine, taints),
        }
        return to_yaml([init, *self.shared()])

    def shared(self) -> list[dict[str, Any]]:
        """Return the cluster, kubelet and kube-proxy documents, which are the same on every control node."""
        settings, endpoint = self._settings, self._cluster.endpoint
        cluster = {
            "clusterName": self._cluster.name,
            "controlPlaneEndpoint": self.endpoint,
            "apiServer": {"certSANs": [endpoint.public, *settings.api_names, *self._cluster.names]},
            "networking": {
                "podSubnet": settings.pod_cidr,
                "serviceSubnet": settings.service_cidr,
                "dnsDomain": settings.service_domain,
            },
        }
        kubelet = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "failSwapOn": False,
            **self._security.kubelet_configuration(),
        }
        proxy = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
        return [
            merge(merge(cluster, self._security.cluster_configuration()), self._user_config) | self._head,
            merge(kubelet, without_nulls(settings.kubelet_configuration)),
            merge(proxy, without_nulls(settings.kube_proxy_configuration)),
        ]

    def join_config(self, machine: Machine, taints: Sequence[Taint], *, control: bool) -> Output[str]:
        """Return the YAML for `kubeadm join` on a node."""
        join: dict[str, Any] = {
            "apiVersion": _KUBEADM,
            "kind": "JoinConfiguration",
            "discovery": {"file": {"kubeConfigPath": _DISCOVERY_FILE}},
            "nodeRegistration": self._registration(machine, taints),
        }
        if control:
            join["controlPlane"] = {"localAPIEndpoint": {"advertiseAddress": machine.address}}
        return to_yaml([join])
