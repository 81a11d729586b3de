"""The manifests that a new cluster gets: its CNI, and the OpenStack controllers."""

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


def _manifest(name: str, **values: str) -> str:
    return Template(source(f"distributions/kubeadm/manifests/{name}.yaml")).safe_substitute(values)


def _object(kind: str, name: str, **content: Any) -> str:
    metadata = {"name": name, "namespace": "kube-system"}
    return yaml.safe_dump({"apiVersion": "v1", "kind": kind, "metadata": metadata, **content})


def flannel(pod_cidr: str) -> list[str]:
    files = {
        "net-conf.json": json.dumps({"Network": pod_cidr, "Backend": {"Type": "vxlan"}}),
        "write-cni.sh": source("distributions/kubeadm/manifests/write-cni.sh"),
    }
    return [_object("ConfigMap", "flannel", data=files), _manifest("flannel")]


def cloud_conf(api: Mapping[str, str], own: Mapping[str, Mapping[str, str]]) -> str:
    """In the format of Go's gcfg, which takes backslash escapes inside quotes."""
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
    return "".join(
        f"[{section}]\n"
        + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items() if v)
        for section, values in merge(sections, own).items()
    )


def _openstack(controller: CloudController, cluster: Cluster, version: Input[str]) -> Output[str]:
    def render(known: Sequence[Any]) -> str:
        api, own, kubernetes = known
        files = {"cloud.conf": cloud_conf(api, own), "ca.crt": api["ca_certificates"]}
        values = {
            "cluster": cluster.name,
            "tag": "v" + (controller.version or f"1.{min(minor(kubernetes), _NEWEST_CONTROLLER)}.0"),
        }
        names = ["cloud-controller", *(["cinder"] if controller.cinder else [])]
        secret = _object("Secret", "cloud-config", stringData=files)
        return "---\n".join([secret, *(_manifest(name, **values) for name in names)])

    return Output.all(dict(cluster.cloud_api), controller.config, version).apply(render)


def manifests(settings: KubeadmSettings, cluster: Cluster, version: Input[str]) -> list[Input[str]]:
    found: list[Input[str]] = [*settings.cni.manifests]
    if settings.cni.kind == "flannel":
        found.append("---\n".join(flannel(settings.pod_cidr)))
    if settings.cloud_controller:
        found.append(_openstack(settings.cloud_controller, cluster, version))
    return found
