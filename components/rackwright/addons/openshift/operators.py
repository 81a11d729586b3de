"""OpenShift Data Foundation and OpenShift Virtualization, from the cluster's catalog."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import yaml
from pulumi import ComponentResource, Resource, ResourceOptions

from rackwright.addons.openshift.cluster import provisioner_of
from rackwright.config import Model, parse, refuse
from rackwright.config.types import Domain, Line, Positive
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.client import APPLY
from rackwright.distributions.openshift.provisioner import OpenShiftProvisioner
from rackwright.model.node_plan import checked_name
from rackwright.nfs_storage import NfsStorage
from rackwright.remote import Script
from rackwright.worker_pool import WorkerPool

_OPERATORS = "addons/openshift/scripts/operators.sh"
_REPLICAS = 3
_LOCAL = "rackwright-local"
"""The name of the StorageClass and the LocalVolumeSet for the nodes' own disks."""
_STORAGE_NODE = "cluster.ocs.openshift.io/openshift-storage"


class OperatorSettings(Model):
    """Where an operator is installed from."""

    channel: Line | None = None
    """The operator's subscription channel. The default is `stable` for Virtualization. For Data Foundation it
    follows the cluster's `version`, such as `stable-4.20`.
    """
    catalog: Domain | None = None
    """The name of the CatalogSource that has the operator. The default is `redhat-operators`. OKD lacks that
    catalog, so there you must name another.
    """


class DataFoundationSettings(OperatorSettings):
    """The settings of `DataFoundation`."""

    storage_class: Domain | None = None
    """The StorageClass from which Ceph's disks are claimed. By default Ceph takes one blank local disk of at
    least 100 GiB on each node.
    """
    disk_gb: Positive = 512
    """The size of each disk that is claimed from `storage_class`, in GiB."""


class OperatorArgs(TypedDict, total=False):
    """The keyword arguments of `Virtualization`. `OperatorSettings` describes them."""

    channel: str
    catalog: str


class DataFoundationArgs(OperatorArgs, total=False):
    """The keyword arguments of `DataFoundation`. `DataFoundationSettings` describes them."""

    storage_class: str
    disk_gb: int


def _object(api: str, kind: str, name: str, namespace: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def _subscription(package: str, namespace: str, channel: str, catalog: str) -> list[str]:
    """Return the arguments of `subscribe` in operators.sh: the package, its namespace and a manifest."""
    wanted = {
        "name": package,
        "channel": channel,
        "source": catalog,
        "sourceNamespace": "openshift-marketplace",
    }
    labels = {"openshift.io/cluster-monitoring": "true"}
    objects = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}},
        _object(
            "operators.coreos.com/v1",
            "OperatorGroup",
            namespace,
            namespace,
            {"targetNamespaces": [namespace]},
        ),
        _object("operators.coreos.com/v1alpha1", "Subscription", package, namespace, wanted),
    ]
    return [package, namespace, yaml.safe_dump_all(objects)]


def _catalog(settings: OperatorSettings, provisioner: OpenShiftProvisioner, path: str) -> str:
    """Return the name of the catalog to use. Refuse OKD without one, since it lacks the default catalog."""
    if provisioner.settings.is_okd and not settings.catalog:
        refuse(
            f"{path}.catalog", "OKD has no catalog with this operator. Add one to the cluster, and name it"
        )
    return settings.catalog or "redhat-operators"


def _local_disks() -> dict[str, Any]:
    """Return the LocalVolumeSet that offers one blank disk of each storage node as a volume."""
    labelled = {"matchExpressions": [{"key": _STORAGE_NODE, "operator": "Exists"}]}
    spec = {
        "storageClassName": _LOCAL,
        "volumeMode": "Block",
        "maxDeviceCount": 1,
        "nodeSelector": {"nodeSelectorTerms": [labelled]},
        "deviceInclusionSpec": {"deviceTypes": ["disk"], "minSize": "100Gi"},
    }
    return _object(
        "local.storage.openshift.io/v1alpha1", "LocalVolumeSet", _LOCAL, "openshift-local-storage", spec
    )


def _storage_cluster(settings: DataFoundationSettings, nodes: int) -> dict[str, Any]:
    """Return the StorageCluster for a pool with this number of nodes."""
    is_local = settings.storage_class is None
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "volumeMode": "Block",
        "storageClassName": settings.storage_class or _LOCAL,
        # A local disk is claimed whole, so the smallest request will do.
        "resources": {"requests": {"storage": "1" if is_local else f"{settings.disk_gb}Gi"}},
    }
    shape = (
        {"count": nodes, "replica": 1} if is_local else {"count": nodes // _REPLICAS, "replica": _REPLICAS}
    )
    spec: dict[str, Any] = {
        "storageDeviceSets": [{"name": "disks", "dataPVCTemplate": {"spec": claim}, **shape}]
    }
    if is_local:
        spec |= {"flexibleScaling": True, "monDataDirHostPath": "/var/lib/rook"}
    return _object("ocs.openshift.io/v1", "StorageCluster", "ocs-storagecluster", "openshift-storage", spec)


class DataFoundation(ComponentResource):
    """OpenShift Data Foundation, which runs Ceph on the nodes of one pool.

    `control_plane` must run `OpenShift`. `pool` must have at least three nodes, and replacing more than one
    of them in a run is refused. Removing the component leaves the operator and its data in the cluster.
    """

    shared_class = "ocs-storagecluster-cephfs"
    """The name of the StorageClass whose volumes several nodes can mount at once."""
    ready: Sequence[Resource]
    """The resources to depend on before using the storage."""

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        pool: WorkerPool,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[DataFoundationArgs],
    ) -> None:
        settings = parse(DataFoundationSettings, arguments, checked_name(name))
        provisioner, group = provisioner_of(control_plane, name), pool.group
        if len(group.machines) < _REPLICAS:
            refuse(
                name, f"it needs {_REPLICAS} workers, and {group.name} has {len(group.machines)}. Add workers"
            )
        if len(group.pending) > 1:
            refuse(
                group.name,
                f"its disks hold the data of {name}. Replace one node, and let Ceph heal before the next",
            )
        catalog = _catalog(settings, provisioner, name)
        super().__init__("rackwright:openshift:DataFoundation", name, None, opts)
        channel = settings.channel or "stable-" + ".".join(provisioner.settings.version.split(".")[:2])
        local = _subscription("local-storage-operator", "openshift-local-storage", "stable", catalog)
        script = Script.packaged(
            *(APPLY, _OPERATORS, "addons/openshift/scripts/data-foundation.sh"),
            POOL=group.name,
            LABEL=_STORAGE_NODE,
            MACHINES=[machine.id for machine in group.machines],
            LOCAL=[] if settings.storage_class else [*local, yaml.safe_dump(_local_disks())],
            SUBSCRIPTION=_subscription("odf-operator", "openshift-storage", channel, catalog),
            MANIFEST=yaml.safe_dump(_storage_cluster(settings, len(group.machines))),
            TIMEOUT=provisioner.settings.ready_timeout_seconds,
        )
        self.ready = [
            provisioner.client().step(
                f"{name}:data-foundation", name, script, self, list(group.joined.values())
            )
        ]
        self.register_outputs({})


class Virtualization(ComponentResource):
    """OpenShift Virtualization, which runs virtual machines on the cluster.

    `control_plane` must run `OpenShift`. The operator is installed once `storage`, which the guests' disks
    need, is ready. Removing the component leaves the operator in the cluster.
    """

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        storage: NfsStorage | DataFoundation,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[OperatorArgs],
    ) -> None:
        settings = parse(OperatorSettings, arguments, checked_name(name))
        provisioner, package = provisioner_of(control_plane, name), "kubevirt-hyperconverged"
        catalog = _catalog(settings, provisioner, name)
        super().__init__("rackwright:openshift:Virtualization", name, None, opts)
        script = Script.packaged(
            *(APPLY, _OPERATORS, "addons/openshift/scripts/virtualization.sh"),
            SUBSCRIPTION=_subscription(package, "openshift-cnv", settings.channel or "stable", catalog),
            MANIFEST=yaml.safe_dump(
                _object("hco.kubevirt.io/v1beta1", "HyperConverged", package, "openshift-cnv", {})
            ),
            TIMEOUT=provisioner.settings.ready_timeout_seconds,
        )
        provisioner.client().step(f"{name}:virtualization", name, script, self, storage.ready)
        self.register_outputs({})
