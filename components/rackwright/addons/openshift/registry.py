"""OpenShift's image registry."""

from typing import TypedDict, Unpack

from pulumi import ComponentResource, ResourceOptions

from rackwright.addons.openshift.cluster import provisioner_of
from rackwright.addons.openshift.operators import DataFoundation
from rackwright.config import Model, parse
from rackwright.config.types import Positive
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.client import APPLY
from rackwright.model.node_plan import checked_name
from rackwright.nfs_storage import NfsStorage
from rackwright.remote import Script


class RegistrySettings(Model):
    """The settings of `ImageRegistry`."""

    size_gb: Positive = 100
    """The size of the registry's persistent volume claim, in GiB."""


class RegistryArgs(TypedDict, total=False):
    """The keyword arguments of `ImageRegistry`. `RegistrySettings` describes them."""

    size_gb: int


class ImageRegistry(ComponentResource):
    """Turns on OpenShift's image registry, with a volume that all nodes share.

    `control_plane` must run `OpenShift`, and the volume is claimed from `storage`. Removing the component
    leaves the registry and its claim in the cluster.
    """

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        storage: NfsStorage | DataFoundation,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[RegistryArgs],
    ) -> None:
        settings = parse(RegistrySettings, arguments, checked_name(name))
        client = provisioner_of(control_plane, name).client()
        super().__init__("rackwright:openshift:ImageRegistry", name, None, opts)
        script = Script.packaged(
            APPLY,
            "addons/openshift/scripts/registry.sh",
            CLASS=storage.shared_class,
            SIZE_GB=settings.size_gb,
        )
        client.step(f"{name}:registry", name, script, self, storage.ready)
        self.register_outputs({})
