"""The `NfsStorage` component: a StorageClass backed by NFS, for any distribution of Kubernetes."""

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
from rackwright.remote.meaning import QUIET, destroys, runs
from rackwright.remote.site import PACKAGES
from rackwright.services.nfs import provisioner
from rackwright.services.nfs.server import Exports
from rackwright.state.history import keep_fixed


class NfsSettings(Model):
    """The settings of an `NfsStorage`."""

    server: Deferred[Domain] | None = None
    """The name or address of your own NFS server, which must export `path` to the nodes without squashing
    root. By default the bastion becomes the server. It cannot be changed later.
    """
    path: Mount = "/srv/nfs"
    """The folder that the server exports. On the bastion, it must be on a volume that outlives the machine,
    unless the bastion is an existing host. It cannot be changed later.
    """
    storage_class: Domain = "nfs"
    """The name of the StorageClass. It cannot be changed later."""
    default: bool = True
    """Whether this is the cluster's default StorageClass."""
    image: Annotated[Text, matching(r"[\w./:@-]+", "Give an image's name")] = provisioner.IMAGE
    """The container image of nfs-subdir-external-provisioner."""


class NfsArgs(TypedDict, total=False):
    """The keyword arguments of `NfsStorage`. `NfsSettings` describes them."""

    server: Input[str]
    path: str
    storage_class: str
    default: bool
    image: str


class NfsStorage(ComponentResource):
    """A Kubernetes StorageClass that gives each claim a folder on an NFS server.

    `control_plane` is the cluster that gets the StorageClass. Its bastion becomes the NFS server unless you
    set `server`. The other keyword arguments, apart from Pulumi's `opts`, are the fields of `NfsSettings`.

    When a claim is deleted, its folder is renamed, not removed. The component cannot be removed while a claim
    uses it.
    """

    shared_class: str
    """The name of the StorageClass, whose volumes all nodes can share."""
    clients: Output[list[str]]
    """The addresses of the cluster's nodes. Your own NFS server must export to these."""
    ready: Sequence[Resource]
    """The resources that anything which uses the StorageClass must depend on."""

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
        bastion = (
            None if settings.server is not None else _checked_bastion(cluster.bastion, settings.path, name)
        )
        super().__init__("rackwright:index:NfsStorage", name, None, opts)
        self._name, self.shared_class = name, settings.storage_class
        self._addresses: list[Input[str]] = []
        self._node_steps: list[Resource] = []
        self._exports = bastion and Exports(
            name, self, bastion, settings.path, cluster.firewalls, client.hosts, client.script
        )
        control_plane.builder.follow(self._add)

        server = bastion.private_address if bastion else Output.from_input(settings.server or "")
        values = {"SPACE": provisioner.namespace(name), "CLASS": settings.storage_class}
        options = ResourceOptions(
            parent=self, deleted_with=cluster.component, depends_on=list(self._node_steps)
        )
        removal = client.on_delete(
            f"{name}:provisioner:removal",
            name,
            Script.packaged("services/nfs/scripts/remove.sh", settings=(), **values),
            options,
            meaning=destroys("removes the StorageClass"),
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
        after, meaning = [removal, *self._node_steps], runs("applies the StorageClass")
        self.ready = [client.step(f"{name}:provisioner", name, script, self, after, meaning=meaning)]
        # Existing volumes refer to these three settings, so a change to any of them is refused.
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
        """Install the NFS client on a group's nodes, and export to them if the bastion is the server."""
        self._addresses += [machine.address for machine in group.machines]
        if self._exports:
            self._node_steps.append(self._exports.add(group))
        script = Script.packaged(PACKAGES, "services/nfs/scripts/client.sh")
        options = ResourceOptions(parent=self)
        for machine in group.machines:
            if (host := group.hosts.get(machine.name)) and not machine.is_immutable:
                self._node_steps.append(
                    Step(f"{self._name}:client:{machine.name}", host, script, meaning=QUIET, opts=options)
                )


def _checked_bastion(bastion: BastionHost | None, path: str, name: str) -> BastionHost:
    """Return the bastion to serve from. Refuse if there is none, or if `path` would be lost with it."""
    if bastion is None:
        refuse(f"{name}.server", "the cluster has no Bastion to serve from. Name your own server")
    if not any(PurePosixPath(path).is_relative_to(kept) for kept in bastion.kept_paths):
        refuse(
            f"{name}.path",
            f"{path} would be lost with the bastion. Give that a volume which is mounted there and "
            "outlives it, or make an existing host the bastion, or name your own server",
        )
    return bastion
