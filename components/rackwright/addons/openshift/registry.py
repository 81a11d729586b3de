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
    size_gb: Positive = 100


class RegistryArgs(TypedDict, total=False):
    size_gb: int


class ImageRegistry(ComponentResource):
    """Turns the registry on, with a claim on storage that all nodes share."""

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
