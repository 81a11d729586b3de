"""The `Workloads` component, which runs containers with fixed addresses and compose files on a swarm."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack

import pulumi
from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions
from pydantic import Field

from rackwright.addons.swarm.compose import ComposeStack
from rackwright.addons.swarm.containers import Container
from rackwright.addons.swarm.placement import Place, place
from rackwright.config import Model, parse, refuse
from rackwright.config.types import Keyed, Name, matching
from rackwright.control_plane import ControlPlane
from rackwright.distributions.swarm.networks import DockerName
from rackwright.distributions.swarm.provisioner import SwarmProvisioner
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import checked_name
from rackwright.model.outputs import gather, now_or_later
from rackwright.remote import Script, Step
from rackwright.remote.controller_step import ControllerDeleteStep, ControllerStep, Request
from rackwright.remote.meaning import Meaning, destroys, runs
from rackwright.remote.timers import TIMERS
from rackwright.services.dns.names import ZoneName
from rackwright.state.history import digest
from rackwright.worker_pool import WorkerPool

_LOOPBACK = ("127.0.0.1 localhost", "::1 localhost ip6-localhost ip6-loopback")
_LEASE = runs("gives {} an address")
_CONTAINER = Meaning(
    create="starts the container {}", again="replaces the container {}", destructive=["again"]
)
_PLACEMENT = ("host", "network", "address")
"""The container settings that are left out of its digest, because their resolved values are triggers."""

_ContainerName = Annotated[Name, matching("..+", "Docker takes no name of one character. Use a longer one")]


class WorkloadSettings(Model):
    """The settings of `Workloads`."""

    domain: ZoneName | None = None
    """The DNS domain of the containers' names. The default is the domain of the zone `dns`, or
    `swarm.internal` if there is none.
    """
    containers: Keyed[_ContainerName, Container] = Field(default_factory=dict)
    """Containers with fixed addresses, by name. An edit replaces a container and keeps its volumes."""
    stacks: Keyed[DockerName, ComposeStack] = Field(default_factory=dict)
    """Compose files to deploy as Docker stacks, by the name of the stack."""


class WorkloadArgs(TypedDict, total=False):
    """The keyword arguments of `Workloads`. `WorkloadSettings` describes them."""

    domain: str
    containers: Mapping[str, str | Container | Mapping[str, Any]]
    stacks: Mapping[str, str | Path | ComposeStack | Mapping[str, Any]]


def _hosts_text(containers: Mapping[str, Mapping[str, str]]) -> str:
    """Return the text of a hosts file that lists these containers."""
    lines = [
        f"{each['address']} {each['fqdn']} {name} # on {each['host']}" for name, each in containers.items()
    ]
    return "\n".join([*_LOOPBACK, *lines])


class Workloads(ComponentResource):
    """Runs containers with fixed addresses on a swarm, and deploys compose files to it as Docker stacks.

    `control_plane` must run `Swarm`. Containers can run on its nodes and on those of `pools`. If `dns` is
    given, that zone gets a record for each container.
    """

    containers: Output[dict[str, dict[str, str]]]
    """Each container's `fqdn`, `address`, `network`, `host` and `host_address`, by the container's name."""
    hosts_file: str
    """The path, on each node, of the hosts file that lists the containers. They see it as /etc/hosts."""
    status: Output[dict[str, Any]]
    """The swarm's `id`, and the `id` and `address` of each of its `managers` and `workers`, by node name."""

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        pools: Sequence[WorkerPool] = (),
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[WorkloadArgs],
    ) -> None:
        settings = parse(WorkloadSettings, arguments, checked_name(name))
        swarm = control_plane.builder.provisioner
        if not isinstance(swarm, SwarmProvisioner):
            refuse(f"{name}.control_plane", "its distribution must be Swarm")
        hosts = {**control_plane.hosts, **{node: host for pool in pools for node, host in pool.hosts.items()}}
        for node, host in hosts.items():
            if node not in swarm.members or swarm.members[node].host is not host:
                refuse(f"{name}.pools", f"{node} belongs to another control plane. Leave its pool out")
        for key, each in settings.containers.items():
            if each.host not in hosts:
                refuse(f"{name}.containers.{key}.host", f"got {each.host!r}. Use one of: {', '.join(hosts)}")
        domain = settings.domain or (dns.domain if dns else "swarm.internal")
        if dns and not dns.holds(domain):
            refuse(f"{name}.domain", f"got {domain!r}. Use {dns.domain}, or a name below it")
        places = place(f"{name}.containers", settings.containers, swarm.settings.networks)

        super().__init__("rackwright:index:SwarmWorkloads", name, None, opts)
        self._name, self._swarm, self._domain = name, swarm, domain
        self._members = {node: swarm.members[node] for node in hosts}
        self._declared = dict(sorted(settings.containers.items()))
        self.hosts_file = f"/etc/rackwright/{name}.hosts"

        leases = {key: self._lease(key, places[key]) for key in self._declared}
        data = {key: self._describe(key, places[key], address) for key, (address, _) in leases.items()}
        written = self._write_hosts_files(now_or_later(data, _hosts_text))
        for key, each in self._declared.items():
            if each.image:
                self._run(key, places[key].network, *leases[key], written[each.host])
        for node in sorted({each.host for each in self._declared.values() if each.image}):
            self._keep_running(node)
        for key, stack in settings.stacks.items():
            self._deploy(key, stack, list(written.values()))
        if dns:
            dns.add_addresses([(f"{key}.{domain}.", leases[key][0]) for key in leases], f"{name}.containers")

        self.containers = gather(data)
        self.status = gather({"id": swarm.id, "managers": self._nodes(True), "workers": self._nodes(False)})
        self.register_outputs({"containers": self.containers, "status": self.status})

    def _after(self, *resources: Resource, **others: Any) -> ResourceOptions:
        """Return the options for a child of this component that depends on `resources`."""
        return ResourceOptions(parent=self, depends_on=resources, **others)

    def _nodes(self, managers: bool) -> dict[str, dict[str, Input[str]]]:
        return {
            node: {"id": member.id, "address": member.address}
            for node, member in self._members.items()
            if member.is_manager == managers
        }

    def _describe(self, key: str, where: Place, address: Output[str]) -> dict[str, Input[str]]:
        """Return a container's entry in the output `containers`."""
        host = self._declared[key].host
        own = {"fqdn": f"{key}.{self._domain}", "network": where.network, "host": host}
        return {**own, "address": address, "host_address": self._members[host].address}

    def _lease(self, key: str, where: Place) -> tuple[Output[str], Resource]:
        """Lease a container's address. Return it, and the step whose deletion frees it.

        The swarm records each lease, so an address that two names hash to stays with the first.
        """
        swarm, owner = self._swarm, f"{self._name}:{key}"
        spans = [f"{first}-{last}" for first, last in where.runs]
        own = self._declared[key].address
        pinned = [each.address for each in self._declared.values() if each.address not in (None, own)]
        request = swarm.request("lease", owner=owner, network=where.network, runs=spans, pinned=pinned)
        options = self._after(swarm.networks[where.network])
        address = ControllerStep(
            f"{owner}:address",
            key,
            swarm.managers,
            request,
            triggers=[swarm.id, *spans],
            meaning=_LEASE.about(key),
            opts=options,
        ).stdout
        request = swarm.request("end-lease", workloads=self._name, owner=owner, address=address)
        return address, ControllerDeleteStep(
            f"{owner}:lease",
            key,
            swarm.managers,
            request,
            triggers=[address],
            meaning=Meaning(key, delete="frees the address of {}"),
            opts=options,
        )

    def _write_hosts_files(self, text: Input[str]) -> dict[str, Resource]:
        """Declare the steps that write the hosts file, and return them by node name."""
        name, hosts = f"{self._name}:hosts", [member.host for member in self._members.values()]
        request = Request("swarm.remove-hosts-file", {"nodes": list(self._members), "file": self.hosts_file})
        meaning = Meaning(again="updates the nodes' hosts file")
        ControllerDeleteStep(
            f"{name}:removal", self._name, hosts, request, meaning=meaning, opts=self._after()
        )
        script = Script.packaged(
            "addons/swarm/scripts/write-hosts.sh", settings=text, FILE=self.hosts_file, TEXT=text
        )
        return {
            host.name: Step(f"{name}:{host.name}", host, script, meaning=meaning, opts=self._after())
            for host in hosts
        }

    def _run(self, key: str, network: str, address: Output[str], lease: Resource, written: Resource) -> None:
        """Declare the steps that run a container and remove it. `written` writes its node's hosts file."""
        container, swarm, owner = self._declared[key], self._swarm, f"{self._name}:{key}"
        member, fqdn = self._members[container.host], f"{key}.{self._domain}"
        values = {"name": key, "owner": owner, "node": container.host}
        # An address can be on only one host, so the old container is removed before the new one is created.
        removal = ControllerDeleteStep(
            f"{owner}:removal",
            key,
            [member.host],
            Request("swarm.remove-container", values),
            triggers=[member.host.id],
            meaning=destroys("removes the container {}", key),
            opts=self._after(lease, member.joined, delete_before_replace=True),
        )
        body = now_or_later(
            [address, container.variables],
            lambda known: container.request(owner, fqdn, network, known[0], self.hosts_file, known[1]),
        )
        request = swarm.request(
            "run-container",
            **values,
            node_id=member.id,
            address=address,
            request=body,
            hidden=container.hidden,
        )
        settings = {name: value for name, value in container.chosen().items() if name not in _PLACEMENT}
        ControllerStep(
            f"{owner}:container",
            key,
            [*swarm.managers, member.host],
            request,
            triggers=[member.host.id, address, fqdn, network, Output.secret(digest(settings))],
            meaning=_CONTAINER.about(key),
            opts=self._after(removal, written, swarm.networks[network], member.settled),
        )

    def _keep_running(self, node: str) -> None:
        """Declare the step that has a node start its containers after a boot without the swarm's managers."""
        script = Script.packaged(TIMERS, "addons/swarm/scripts/keep-running.sh")
        meaning = runs("has {} start its containers again after an outage", node)
        host = self._members[node].host
        Step(f"{self._name}:keep-running:{node}", host, script, meaning=meaning, opts=self._after())

    def _deploy(self, key: str, stack: ComposeStack, written: Sequence[Resource]) -> None:
        """Declare the steps that deploy and remove a stack. The steps in `written` write the hosts files."""
        swarm, name = self._swarm, f"{self._name}:stack:{key}"
        if file := stack.unread_dot_env:
            pulumi.log.warn(
                f"{self._name}.stacks.{key}: {file} is not read, as by docker stack deploy, so the compose "
                f"file's defaults apply. To use it, set environment to {{file: {file}}}.",
                self,
            )
        after = [*swarm.networks.values(), *written, *(member.settled for member in self._members.values())]
        request = swarm.request("remove-stack", workloads=self._name, stack=key)
        removal = ControllerDeleteStep(
            f"{name}:removal",
            key,
            swarm.managers,
            request,
            meaning=destroys("removes the stack {}", key),
            opts=self._after(*after),
        )
        variables, files = stack.variables, stack.attachments
        request = swarm.request(
            "deploy",
            stack=key,
            compose=stack.compose,
            override=now_or_later(swarm.mtu, stack.mtu_override),
            files=files,
            # One secret makes the whole argument secret. As NAME=value strings, the plain values are not
            # masked wherever they appear alone.
            variables=now_or_later(variables, lambda known: [f"{n}={value}" for n, value in known.items()]),
            hidden=stack.hidden,
            timeout_seconds=stack.timeout_seconds,
        )
        triggers: list[Output[str]] = [swarm.id, Output.secret(digest([stack.compose, variables, files]))]
        ControllerStep(
            name,
            key,
            swarm.managers,
            request,
            triggers=triggers,
            meaning=runs("deploys the stack {}", key),
            opts=self._after(removal),
        )
