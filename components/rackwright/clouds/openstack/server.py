"""Declares one Nova server, with its ports, floating IP, volumes and first SSH contact."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pulumi import CustomTimeouts, Input, Output, Resource, ResourceOptions
from pulumi_openstack import compute

from rackwright.clouds import boot_record, ignition
from rackwright.clouds.base import Machine, Request, Reservation
from rackwright.clouds.boot import (
    BootData,
    CloudInit,
    Ignition,
    login_config,
    render_cloud_config,
    usual_user,
)
from rackwright.clouds.openstack.network import NodeNetwork
from rackwright.clouds.openstack.ports import declare_ports, first_ipv4
from rackwright.clouds.openstack.project import Project
from rackwright.clouds.openstack.security_group import SecurityGroup
from rackwright.clouds.openstack.server_checks import INSTANCE, ServerChecks
from rackwright.clouds.openstack.settings import BOOT_RECORD, FIRST_KEY, ServerOptions
from rackwright.clouds.openstack.volumes import attach_volumes, lasting_paths
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan
from rackwright.model.outputs import derive, gather, now_or_later
from rackwright.remote import Host, Script, first_contact, staged
from rackwright.remote.login import Login
from rackwright.state.migrations import has_throwaway_key_of_0_1
from rackwright.state.previous import keep, previous_state

# Changes to these inputs are ignored, because each would rebuild, resize or replace a running server.
_BOOT_INPUTS = [
    "availabilityZone",
    "blockDevices",
    "configDrive",
    "flavorId",
    "imageId",
    "keyPair",
    "networks",
    "schedulerHints",
    "userData",
    f'metadata["{FIRST_KEY}"]',
]


@dataclass
class Batch:
    """The objects that all servers of one group share."""

    project: Project
    network: NodeNetwork
    login: Login
    timeouts: CustomTimeouts
    request: Request
    server_group: compute.ServerGroup | None
    latest: compute.Instance | None = None
    """The most recently declared server that is not pending replacement."""


class Server(Reservation):
    """The reservation of a Nova server. Its ports are declared at once, and `boot` declares the server."""

    def __init__(self, batch: Batch, node: NodePlan) -> None:
        self._batch, self._node, self._parent = batch, node, batch.request.parent
        self.name = node.name
        self._full_name = f"{batch.project.name}-{node.name}"
        path = f"{node.path}.cloud_options"
        self._options = parse(ServerOptions, node.settings.cloud_options, path)
        self._image = node.settings.image or batch.project.settings.image
        self.checks = ServerChecks(batch.project, batch.request, node, self._options)
        self.checks.check()
        self._ports = declare_ports(
            batch.project, batch.network, batch.request, self._full_name, self._options, path
        )
        self.address = first_ipv4(self._ports[0])

    def _public_address(self) -> tuple[Input[str], list[Resource]]:
        """Declare a floating IP if the server needs one. Return its public address and what to wait for."""
        batch, wanted = self._batch, self._options.floating_ip
        if wanted is None:
            wanted = bool(batch.network.external) and batch.request.via is None
        if wanted is False:
            return self.address, []
        address, resource = batch.network.floating_ip(
            self._full_name,
            self._parent,
            self._ports[0].id,
            existing=None if wanted is True else wanted,
            own_port=lambda: batch.project.lookup.port_id(self._full_name),
            path=f"{self._node.path}.cloud_options.floating_ip",
            tags=self._options.tags,
        )
        return address, [resource]

    def _disk(self) -> dict[str, Any]:
        """Return the arguments of `compute.Instance` that select the image or the root volume."""
        root, path = self._options.root_volume, f"{self._node.path}.image"
        source = root.source_id if root else None
        if source is None:
            if self._image is None:
                refuse(path, "name an image, here or on the cloud")
            source = now_or_later(self._image, self.checks.image_id)
        if root is None:
            return {"image_id": source}
        volume = compute.InstanceBlockDeviceArgs(
            uuid=source,
            source_type=root.source,
            destination_type="volume",
            boot_index=0,
            volume_size=root.size_gb,
            volume_type=root.type,
            delete_on_termination=root.source != "volume",
        )
        return {"block_devices": [volume]}

    def _flavor(self) -> Any:
        size, path = self._node.settings.size, f"{self._node.path}.size"
        if size is None:
            refuse(path, "name a flavor, such as m1.medium")
        return now_or_later(size, self.checks.flavor_id)

    def _record(self) -> Output[str]:
        """Return the boot record of the current settings, with keyed digests."""
        settings, cloud = self._node.settings, self._batch.project.settings
        return boot_record.keyed(
            self._batch.project.root_secret,
            {
                "image": self._image,
                "network": cloud.network and cloud.network.chosen(),
                "ssh": {**cloud.ssh.chosen("user"), "keys": list(self._batch.login.first_keys)},
                "anti_affinity": None
                if self._batch.server_group is None
                else self._batch.request.anti_affinity,
                **settings.chosen("size", "zone", "cloud_init"),
                **self._options.chosen("networks", "root_volume", "config_drive", "key_name", "user"),
            },
        )

    def _last_failure(self) -> str | None:
        """Return the id of the node's last server that Nova accepted but did not start, if there was one.

        Pulumi would keep such a server as it is, so `_instance` puts this id into the replacement trigger.
        """
        name = self._full_name
        previous = previous_state().outputs(INSTANCE, name)
        has_failed = previous and (not previous.get("created") or previous.get("powerState") == "error")
        if has_failed and not previous_state().has_step(f"{name}:first-contact"):
            return str(previous["id"])
        earlier: str | None = previous_state().record(f"{name}:failed")
        return earlier

    def _rekeyed_record(self) -> str | None:
        """Return a keyed copy of a running server's boot record, if that has a plain digest of `cloud_init`.

        Return None if the record is safe, or if the server is about to be replaced.
        """
        metadata = previous_state().outputs(INSTANCE, self._full_name).get("metadata") or {}
        booted = metadata.get(BOOT_RECORD, "")
        if self._node.order.is_pending or not boot_record.exposes_secret(booted):
            return None
        return boot_record.rekeyed(self._batch.project.root_secret, booted)

    def _instance(
        self, user_data: Input[str], record: Output[str], key: first_contact.FirstKey | None
    ) -> compute.Instance:
        batch, options = self._batch, self._options
        firewalls = [each for each in batch.request.firewalls if isinstance(each, SecurityGroup)]
        after = [*batch.network.routed, *(rule for firewall in firewalls for rule in firewall.rules.values())]
        after.append(batch.project.root_secret.stored)
        # Nova weighs soft anti-affinity by the servers that it has already placed, so create them in turn.
        if batch.latest and batch.request.anti_affinity == "soft":
            after.append(batch.latest)
        order = self._node.order
        if failed := self._last_failure():
            after.append(keep(f"{self._full_name}:failed", failed, self._parent))
            is_latest_machine = failed == order.predecessor
            if order.token is not None or is_latest_machine:
                order = replace(order, token=f"{order.token or 1} after {failed}")
        rekeyed = None if failed == order.predecessor else self._rekeyed_record()
        metadata = {**batch.request.metadata, **options.metadata, BOOT_RECORD: rekeyed or record}
        if key:
            metadata[FIRST_KEY] = key.public
        instance = compute.Instance(
            self._full_name,
            name=self._full_name,
            flavor_id=self._flavor(),
            **self._disk(),
            availability_zone=self._node.settings.zone,
            networks=[{"port": port.id} for port in self._ports],
            scheduler_hints=[{"group": batch.server_group.id}] if batch.server_group else None,
            key_pair=options.key_name,
            config_drive=not batch.network.external if options.config_drive is None else options.config_drive,
            user_data=user_data,
            metadata=metadata,
            tags=None if batch.project.settings.disable_server_tags else batch.project.tags(options.tags),
            opts=batch.project.options(
                self._parent,
                ignore_changes=_BOOT_INPUTS if rekeyed else [*_BOOT_INPUTS, f'metadata["{BOOT_RECORD}"]'],
                custom_timeouts=batch.timeouts,
                # The replacement uses the same ports, and a port can be attached to only one server.
                **order.options(*after) | {"delete_before_replace": True},
            ),
        )
        # A server that is pending replacement waits for the others, so none of them may wait for it.
        if not order.is_pending:
            batch.latest = instance
        return instance

    def _is_flatcar(self, data: BootData) -> bool:
        """Return whether the server runs Flatcar. Refuse that if the node needs packages or cloud-init."""
        is_flatcar = self._options.flatcar
        if is_flatcar is None:
            is_flatcar = isinstance(self._image, str) and "flatcar" in self._image.lower()
        if not isinstance(data, CloudInit) or not is_flatcar:
            return False
        if not data.or_flatcar:
            refuse(
                f"{self._node.path}.image",
                f"{self.name} needs packages, which Flatcar does not take. Name another image",
            )
        if self._node.settings.cloud_init is not None:
            refuse(f"{self._node.path}.cloud_init", "Flatcar has no cloud-init. Use before_join")
        return True

    def _throwaway(self) -> first_contact.FirstKey:
        """Return the one-time host key for a server that this run creates.

        It is derived from the root secret, the port's id and the id of the server that is being replaced. No
        two servers get the same key, because a node that was removed and added again has a new port, and each
        replacement machine has a different predecessor.
        """
        root_secret, predecessor = self._batch.project.root_secret, self._node.order.predecessor
        return first_contact.DerivedKey(
            derive(
                self._ports[0].id, lambda port: root_secret.derive(f"host key on {port} after {predecessor}")
            )
        )

    def _booted_key(self, instance: compute.Instance) -> Output[str]:
        """Return the public host key in the user data that the server was actually created with."""
        name = f"{self._full_name}:throwaway-key"
        # A server from an earlier release has no key in its metadata. Its key is the tls.PrivateKey with this
        # name if the stack has one, and is otherwise derived from the root secret and this name.
        resource = None
        if has_throwaway_key_of_0_1(name):
            resource = first_contact.ThrowawayKey(name, ResourceOptions(parent=self._parent))

        def public_key(metadata: Mapping[str, str] | None) -> Input[str]:
            if metadata and FIRST_KEY in metadata:
                return metadata[FIRST_KEY]
            return (resource or first_contact.DerivedKey(self._batch.project.root_secret.derive(name))).public

        return Output.unsecret(derive(instance.metadata, public_key))

    def _late_resolvers(self) -> list[Script]:
        """Return the script that applies `dns_servers` to a server that runs, but has never been prepared."""
        servers = self._batch.project.settings.dns_servers
        if not servers or self.checks.is_new or staged.previous_outputs(f"{self._full_name}:prepare"):
            return []
        return [
            Script.packaged("clouds/openstack/scripts/resolvers.sh", settings=(), DNS_SERVERS=list(servers))
        ]

    def boot(self, data: BootData) -> Machine:
        batch, settings, name = self._batch, self._node.settings, self._full_name
        ssh, child = batch.project.settings.ssh, ResourceOptions(parent=self._parent)
        record, throwaway = self._record(), None
        user = self._options.user or ssh.user or now_or_later(self._image or "", usual_user)
        if is_flatcar := self._is_flatcar(data):
            throwaway, user = self._throwaway(), ignition.USER
            known = gather([self.name, batch.login.public_keys, throwaway.private])
            user_data: Output[str] = Output.secret(known).apply(lambda parts: ignition.login(*parts))
        elif isinstance(data, CloudInit):
            self.checks.check_cloud_init()
            throwaway = self._throwaway()
            login = login_config(self.name, user, list(batch.login.public_keys))
            user_data = render_cloud_config(
                login, data.config, settings.cloud_init or {}, throwaway.cloud_config
            ).apply(self.checks.checked_user_data)
        else:
            assert isinstance(data, Ignition)
            user_data = Output.secret(data.document)
        instance = self._instance(user_data, record, throwaway)
        public_address, floating = self._public_address()
        attachments, mount = attach_volumes(batch.project, self._parent, name, instance.id, self._node)

        host = None
        if throwaway:
            unpinned = Host(
                name=self.name,
                id=instance.id,
                address=self.address if batch.request.via else public_address,
                user=user,
                host_key=self._booted_key(instance),
                private_key=batch.login.private_key,
                handover=batch.login.handover.key,
                via=batch.request.via,
                ready=(instance, *floating),
            )
            host = first_contact.pin(f"{name}:first-contact", unpinned, ssh.timeout_seconds, child)
            host = batch.login.authorise(f"{name}:keys", host, self._parent, booted=True)
        booted = instance.metadata.apply(
            lambda metadata: boot_record.rekeyed(
                batch.project.root_secret, (metadata or {}).get(BOOT_RECORD, "")
            )
        )
        return Machine(
            name=self.name,
            resource_name=name,
            id=instance.id,
            address=self.address,
            public_address=public_address,
            host=host and host.after(*attachments),
            setup=(first_contact.RETIRE_THROWAWAY, mount, *self._late_resolvers()),
            provider_id=instance.id.apply("openstack:///{}".format),
            out_of_date=boot_record.changed(booted, record),
            lasting_paths=lasting_paths(settings.volumes),
            is_immutable=is_flatcar,
        )
