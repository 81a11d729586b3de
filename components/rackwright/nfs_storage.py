"""A StorageClass on NFS, for any distribution of Kubernetes."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, TypedDict, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.config import Model, parse, refuse
from rackwright.config.types import Deferred, Domain, Text, matching
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.client import APPLY
from rackwright.model.node_plan import Mount, checked_name
from rackwright.model.outputs import gather, once_declared
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.group import Group
from rackwright.remote import Script, Step
from rackwright.remote.site import PACKAGES
from rackwright.services.nfs import provisioner
from rackwright.services.nfs.server import Exports
from rackwright.state.history import keep_fixed


class NfsSettings(Model):
    server: Deferred[Domain] | None = None
    """One of the user's. By default the bastion becomes one."""
    path: Mount = "/srv/nfs"
    """That the server exports."""
    storage_class: Domain = "nfs"
    default: bool = True
    """Whether it is the cluster's default StorageClass."""
    image: Annotated[Text, matching(r"[\w./:@-]+", "Give an image's name")] = provisioner.IMAGE
    """Of the provisioner."""


class NfsArgs(TypedDict, total=False):
    server: Input[str]
    path: str
    storage_class: str
    default: bool
    image: str


class NfsStorage(ComponentResource):
    """Each claim gets a folder on the server. That of a deleted claim is renamed, not removed."""

    shared_class: str
    clients: Output[list[str]]
    """The addresses that a server of the user's must export to."""
    ready: Sequence[Resource]

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[NfsArgs],
    ) -> None:
        settings = parse(NfsSettings, arguments, checked_name(name))
        cluster, client = control_plane.builder.cluster, control_plane.builder.provisioner.client()
        if client is None:
            refuse(f"{name}.control_plane", "this is for Kubernetes. Leave it out")
        bastion = None if settings.server is not None else _checked(cluster.bastion, settings.path, name)
        super().__init__("rackwright:index:NfsStorage", name, None, opts)
        self._name, self.shared_class = name, settings.storage_class
        self._addresses: list[Input[str]] = []
        self._first: list[Resource] = []
        self._exports = bastion and Exports(
            name, self, bastion, settings.path, cluster.firewalls, client.hosts, client.script
        )
        control_plane.builder.follow(self._add)

        server = bastion.private_address if bastion else Output.from_input(settings.server or "")
        values = {"SPACE": provisioner.namespace(name), "CLASS": settings.storage_class}
        options = ResourceOptions(parent=self, deleted_with=cluster.component, depends_on=list(self._first))
        removal = client.on_delete(
            f"{name}:provisioner:removal",
            name,
            Script.packaged("services/nfs/scripts/remove.sh", settings=(), **values),
            options,
        )
        manifest = server.apply(
            lambda known: provisioner.manifest(
                name,
                known,
                settings.path,
                settings.storage_class,
                settings.image,
                is_default=settings.default,
            )
        )
        script = Script.packaged(APPLY, "services/nfs/scripts/provision.sh", MANIFEST=manifest)
        self.ready = [client.step(f"{name}:provisioner", name, script, self, [removal, *self._first])]
        # The volumes that exist hold these.
        fixed: dict[str, Input[str]] = {
            "server": server,
            "path": settings.path,
            "storage_class": settings.storage_class,
        }
        keep_fixed(
            f"{name}:fixed-share", {f"{name}.{key}": each for key, each in fixed.items()}, self, self.ready
        )
        self.clients = once_declared(lambda: gather(self._addresses).apply(sorted))
        self.register_outputs({"clients": self.clients})

    def _add(self, group: Group) -> None:
        self._addresses += [machine.address for machine in group.machines]
        if self._exports:
            self._first.append(self._exports.add(group))
        script = Script.packaged(PACKAGES, "services/nfs/scripts/client.sh")
        for machine in group.machines:
            if (host := group.hosts.get(machine.name)) and not machine.is_immutable:
                self._first.append(
                    Step(
                        f"{self._name}:client:{machine.name}", host, script, opts=ResourceOptions(parent=self)
                    )
                )


def _checked(bastion: BastionHost | None, path: str, name: str) -> BastionHost:
    if bastion is None:
        refuse(f"{name}.server", "the cluster has no Bastion to serve from. Name your own server")
    if not any(PurePosixPath(path).is_relative_to(kept) for kept in bastion.kept_paths):
        refuse(
            f"{name}.path",
            f"{path} would be lost with the bastion. Give that a volume which is mounted there and "
            "outlives it, or make an existing host the bastion, or name your own server",
        )
    return bastion
