"""The manifests that a kubeadm cluster gets: its CNI, and the OpenStack controllers."""

import json
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import CloudController, KubeadmSettings
from rackwright.distributions.kubernetes.versions import minor
from rackwright.remote.script import source

_NEWEST_CONTROLLER = 36
"""The highest minor release of the OpenStack controllers that is chosen by default."""


def _manifest(name: str, **values: str) -> str:
    """Return a packaged manifest, with `values` substituted for its `$name` placeholders."""
    return Template(source(f"distributions/kubeadm/manifests/{name}.yaml")).safe_substitute(values)


def _object(kind: str, name: str, **content: Any) -> str:
    """Return a core object in the namespace kube-system, as YAML."""
    metadata = {"name": name, "namespace": "kube-system"}
    return yaml.safe_dump({"apiVersion": "v1", "kind": kind, "metadata": metadata, **content})


def flannel(pod_cidr: str) -> list[str]:
    """Return flannel's ConfigMap and its manifest."""
    files = {
        "net-conf.json": json.dumps({"Network": pod_cidr, "Backend": {"Type": "vxlan"}}),
        "write-cni.sh": source("distributions/kubeadm/manifests/write-cni.sh"),
    }
    return [_object("ConfigMap", "flannel", data=files), _manifest("flannel")]


def cloud_conf(api: Mapping[str, str], overrides: Mapping[str, Mapping[str, str]]) -> str:
    """Return the OpenStack controllers' cloud.conf, with the user's sections merged in.

    The format is that of Go's gcfg, which takes backslash escapes inside quotes. Empty values are left out.
    """
    sections = {
        "Global": {
            "auth-url": api["auth_url"],
            "region": api["region"],
            "application-credential-id": api["credential_id"],
            "application-credential-secret": api["credential_secret"],
            "ca-file": api["ca_certificates"] and "/etc/config/ca.crt",
            "tls-insecure": api["insecure"],
        },
        "LoadBalancer": {"subnet-id": api["subnet_id"], "floating-network-id": api["external_network_id"]},
    }
    lines = []
    for section, values in merge(sections, overrides).items():
        lines.append(f"[{section}]\n")
        for key, value in values.items():
            if value:
                lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}\n")
    return "".join(lines)


def _openstack(controller: CloudController, cluster: Cluster, version: Input[str]) -> Output[str]:
    """Return one manifest with the cloud controller, its secret and, if it is on, the Cinder CSI driver."""

    def render(known: Sequence[Any]) -> str:
        api, overrides, kubernetes = known
        files = {"cloud.conf": cloud_conf(api, overrides), "ca.crt": api["ca_certificates"]}
        values = {
            "cluster": cluster.name,
            "tag": "v" + (controller.version or f"1.{min(minor(kubernetes), _NEWEST_CONTROLLER)}.0"),
        }
        names = ["cloud-controller", *(["cinder"] if controller.cinder else [])]
        secret = _object("Secret", "cloud-config", stringData=files)
        return "---\n".join([secret, *(_manifest(name, **values) for name in names)])

    return Output.all(dict(cluster.cloud_api), controller.config, version).apply(render)


def manifests(settings: KubeadmSettings, cluster: Cluster, version: Input[str]) -> list[Input[str]]:
    """Return all manifests to apply, in order: the CNI's, and then the OpenStack controllers'."""
    found: list[Input[str]] = [*settings.cni.manifests]
    if settings.cni.kind == "flannel":
        found.append("---\n".join(flannel(settings.pod_cidr)))
    if settings.cloud_controller:
        found.append(_openstack(settings.cloud_controller, cluster, version))
    return found
