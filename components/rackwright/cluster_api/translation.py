"""Translates Cluster API objects into the arguments of Rackwright's components."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rackwright.cluster_api.files import Reader
from rackwright.cluster_api.schema import (
    Cluster,
    ClusterValue,
    Machine,
    MachineDeployment,
    MachineSpec,
    MachineValue,
)
from rackwright.config import ConfigError, refuse
from rackwright.config.types import is_address

_Settings = dict[str, Any]


@dataclass(frozen=True)
class _Entry:
    """A Machine, MachineSet or MachineDeployment, with the name of the node or pool that it becomes."""

    path: str
    name: str
    spec: MachineSpec
    control: bool
    replicas: int | None
    """The size of the pool, or None for a single Machine."""

    @property
    def value(self) -> MachineValue:
        return self.spec.provider_spec.value


def _given(**settings: Any) -> _Settings:
    """Return the settings without those that are None or an empty collection."""
    return {key: value for key, value in settings.items() if value not in (None, (), [], {})}


def _entries(objects: Sequence[tuple[str, Machine | MachineDeployment]]) -> list[_Entry]:
    """Name each object and decide whether it is a control node. Refuse a name that is used twice."""
    prefixes: Counter[str] = Counter()
    entries: dict[str, _Entry] = {}
    for path, found in objects:
        name, prefix = found.metadata.name, (found.metadata.generate_name or "").rstrip("-")
        if isinstance(found, MachineDeployment):
            entry = _Entry(path, name or prefix, found.spec.template.spec, False, found.spec.replicas)
            if entry.spec.versions.control_plane or entry.value.floating_ip:
                refuse(path, "only a Machine can be a control node or have a floatingIP. Make it one")
        else:
            if name is None:
                prefixes[prefix] += 1
            control = bool(found.spec.versions.control_plane) or found.metadata.labels.get("set") == "master"
            entry = _Entry(path, name or f"{prefix}-{prefixes[prefix]}", found.spec, control, None)
        if entries.setdefault(entry.name, entry) is not entry:
            refuse(path, f"{entries[entry.name].path} has the name {entry.name} too. Rename one")
    return list(entries.values())


def _single_value(values: Iterable[Any], path: str, what: str) -> Any:
    """Return the one value that is set among `values`, or None. Refuse if there are different ones."""
    distinct = sorted({value for value in values if value})
    if len(distinct) > 1:
        refuse(path, f"a cluster has one {what}, but here are {' and '.join(distinct)}. Keep one")
    return next(iter(distinct), None)


def _networks(value: MachineValue) -> Iterator[_Settings]:
    """Yield a network reference for each of a machine's networks, or for each subnet that it names."""
    for each in value.networks:
        selection = each.filter or each.filters
        network = _given(id=each.uuid, filter=selection and selection.chosen())
        subnet_ids = [each.subnet_id] if each.subnet_id else []
        subnet_ids += [subnet.uuid for subnet in each.subnets]
        if not subnet_ids:
            yield network
        for subnet_id in subnet_ids:
            yield {**network, "subnet_id": subnet_id}


def _machine(value: MachineValue, endpoint: str | None) -> _Settings:
    """Return a machine's settings. A floating IP that is the cluster's `endpoint` is left out."""
    root = value.root_volume
    volume = _given(
        size_gb=root.disk_size, source=root.source_type, source_id=root.source_uuid, type=root.volume_type
    )
    options = _given(
        networks=list(_networks(value)),
        security_groups=[
            _given(id=each.uuid, name=each.name, filter=each.filter and each.filter.chosen())
            for each in value.security_groups
        ],
        tags=list(value.tags),
        metadata=value.server_metadata,
        root_volume=volume if root.disk_size else None,
        floating_ip=None if value.floating_ip == endpoint else value.floating_ip,
        config_drive=value.config_drive,
        key_name=value.key_name,
        user=value.ssh_user_name,
    )
    return _given(size=value.flavor, image=value.image, zone=value.availability_zone, cloud_options=options)


def _labels_and_taints(spec: MachineSpec) -> _Settings:
    return _given(labels=spec.metadata.labels, taints=[str(taint) for taint in spec.taints])


def _cloud(cluster: Cluster, entries: Sequence[_Entry], first: _Entry, file: Path) -> _Settings:
    """Return the arguments of `OpenStack`. `first` is the first control node, which selects the network."""
    value = cluster.spec.provider_spec.value
    network = next(_networks(first.value), None)
    if network and (value.node_cidr or value.dns_nameservers):
        refuse(
            f"{file.name}:spec.providerSpec.value",
            f"nodeCidr and dnsNameservers are for a new network, but {first.name} names one. Keep one",
        )
    return _given(
        cloud=_single_value(
            [value.cloud_name, *(each.value.cloud_name for each in entries)], file.name, "cloudName"
        ),
        network=network,
        cidr=value.node_cidr,
        dns_servers=list(value.dns_nameservers),
        external_network=value.external_network_id,
        tags=list(value.tags),
        disable_server_tags=value.disable_server_tags,
    )


def _endpoint(value: ClusterValue, control: Sequence[_Entry]) -> _Settings:
    """Return the endpoint's settings. The address that the Cluster gives wins over a control node's."""
    host = value.cluster_configuration.api_host
    address = host if is_address(host) else None
    if value.managed_api_server_load_balancer:
        address = value.api_server_load_balancer_floating_ip or address
        return _given(kind="octavia", address=address, port=value.api_server_load_balancer_port)
    return _given(address=address or next(filter(None, (each.value.floating_ip for each in control)), None))


def _control_plane(value: ClusterValue, control: Sequence[_Entry]) -> _Settings:
    endpoint = _endpoint(value, control)
    for each in control:
        if _labels_and_taints(each.spec) != _labels_and_taints(control[0].spec):
            refuse(each.path, "all control nodes have the same labels and taints. Make them equal")
    return _given(
        nodes={each.name: _machine(each.value, endpoint.get("address")) for each in control},
        endpoint=endpoint,
        **_labels_and_taints(control[0].spec),
    )


def _pool(entry: _Entry) -> _Settings:
    size = {"nodes": [entry.name]} if entry.replicas is None else {"count": entry.replicas}
    return {**size, **_machine(entry.value, None), **_labels_and_taints(entry.spec)}


def load(cluster_file: Path, machines_file: Path) -> _Settings:
    """Read a cluster.yaml and a machines.yaml, and return the settings that they describe.

    In the result, `name` is the cluster's name. `openstack`, `kubeadm` and `control_plane` hold keyword
    arguments for `OpenStack`, `Kubeadm` and `ControlPlane`, and `pools` holds those of each `WorkerPool`, by
    name. A key is left out if the files give nothing for it.

    Raises `ConfigError` if a file is invalid, or asks for something that Rackwright cannot do.
    """
    reader = Reader()
    clusters, objects = reader.clusters(cluster_file), reader.machines(machines_file)
    if reader.problems:
        raise ConfigError(reader.problems)
    if len(clusters) != 1:
        refuse(cluster_file.name, f"it holds {len(clusters)} clusters. A stack has one")
    entries = _entries(objects)
    control = [each for each in entries if each.control]
    if not control:
        refuse(machines_file.name, "no Machine is a control node. Give one spec.versions.controlPlane")

    ranges = clusters[0].spec.cluster_network
    versions = [version for each in entries for version in each.spec.versions.chosen().values()]
    value = clusters[0].spec.provider_spec.value
    versions.append(value.cluster_configuration.kubernetes_version)
    api_host = value.cluster_configuration.api_host
    return _given(
        name=clusters[0].metadata.name,
        openstack=_cloud(clusters[0], entries, control[0], cluster_file),
        kubeadm=_given(
            version=_single_value(versions, machines_file.name, "version"),
            pod_cidr=next(iter(ranges.pods.cidr_blocks), None),
            service_cidr=next(iter(ranges.services.cidr_blocks), None),
            service_domain=ranges.service_domain,
            api_names=[api_host] if api_host and not is_address(api_host) else None,
        ),
        control_plane=_control_plane(value, control),
        pools={each.name: _pool(each) for each in entries if not each.control},
    )
