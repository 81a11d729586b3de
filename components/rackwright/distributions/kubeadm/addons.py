"""The manifests that a kubeadm cluster gets: its CNI, and the OpenStack controllers."""

import json
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.distributions.base import Cluster
from rackwright.distributions.cloud_controller import TOPOLOGY, CloudControllerSettings
from rackwright.distributions.kubeadm.settings import CloudController, KubeadmSettings
from rackwright.distributions.kubernetes.versions import minor
from rackwright.remote.script import source
from rackwright.state.previous import keep, previous_state

_NEWEST_CONTROLLER = 36
"""The highest minor release of the OpenStack controllers that is chosen by default."""


def packaged_manifest(name: str, **values: str) -> str:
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
    return [_object("ConfigMap", "flannel", data=files), packaged_manifest("flannel")]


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


def _tag(controller: CloudController, kubernetes: str) -> str:
    """Return the version of the OpenStack controllers."""
    return controller.version or f"1.{min(minor(kubernetes), _NEWEST_CONTROLLER)}.0"


def derived_settings(controller: CloudController, cluster: Cluster, version: Input[str]) -> dict[str, str]:
    """Return the settings that the OpenStack controllers need on this cloud, beyond the user's own."""
    own = {
        section.lower(): {key.lower(): value for key, value in options.items()}
        for section, options in controller.config.items()
    }
    path = f"{cluster.path}.distribution.cloud_controller"
    derived = CloudControllerSettings(
        cluster, path, is_new=not previous_state().has_step(f"{cluster.name}:addons")
    )
    found = derived.load_balancers(own.get("loadbalancer", {}))
    if controller.cinder and "ignore-volume-az" not in own.get("blockstorage", {}):
        found |= derived.volumes()
    if TOPOLOGY in found and isinstance(version, str) and minor(_tag(controller, version)) < 32:
        del found[TOPOLOGY]
        derived.object_to("version", "Cinder has other zones than Nova, which needs 1.32.0 or later. Set it")
    derived.keep(found)
    return found


def settings_at_install(cluster: Cluster, derived: Mapping[str, str]) -> Mapping[str, str]:
    """Return the derived settings with which the controllers were first installed, or are now."""
    name, state = f"{cluster.name}:addons", previous_state()
    first = (state.record(f"{name}:derived") or {}) if state.has_step(name) else derived
    if first:
        keep(f"{name}:derived", dict(first), cluster.component)
    return first


def _without_topology(manifest: str) -> str:
    """Return the Cinder driver's manifest with the flag that makes it ignore availability zones."""
    objects = list(yaml.safe_load_all(manifest))
    for each in objects:
        for container in each.get("spec", {}).get("template", {}).get("spec", {}).get("containers", ()):
            if "cinder-csi-plugin" in container["image"]:
                container["command"].append(f"--{TOPOLOGY}=false")
    return yaml.safe_dump_all(objects)


def _openstack(
    controller: CloudController, cluster: Cluster, version: Input[str], derived: Mapping[str, str]
) -> Output[str]:
    """Return one manifest with the cloud controller, its secret and, if it is on, the Cinder CSI driver."""

    def render(known: Sequence[Any]) -> str:
        api, overrides, kubernetes = known
        balancing = {key: value for key, value in derived.items() if key != TOPOLOGY}
        conf = cloud_conf(api, merge(overrides, {"LoadBalancer": balancing}))
        secret = _object(
            "Secret", "cloud-config", stringData={"cloud.conf": conf, "ca.crt": api["ca_certificates"]}
        )
        values = {"cluster": cluster.name, "tag": f"v{_tag(controller, kubernetes)}"}
        parts = [secret, packaged_manifest("cloud-controller", **values)]
        if controller.cinder:
            cinder = packaged_manifest("cinder", **values)
            parts.append(_without_topology(cinder) if TOPOLOGY in derived else cinder)
        return "---\n".join(parts)

    return Output.all(dict(cluster.cloud_api), controller.config, version).apply(render)


def manifests(
    settings: KubeadmSettings, cluster: Cluster, version: Input[str], derived: Mapping[str, str]
) -> list[Input[str]]:
    """Return all manifests to apply, in order: the CNI's, and then the OpenStack controllers'."""
    found: list[Input[str]] = [*settings.cni.manifests]
    if settings.cni.kind == "flannel":
        found.append("---\n".join(flannel(settings.pod_cidr)))
    if settings.cloud_controller:
        found.append(_openstack(settings.cloud_controller, cluster, version, derived))
    return found
