"""A DNS zone, on any of several services."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict, Unpack

import pulumi
from pulumi import Alias, ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.config import Model, extras, parse, refuse
from rackwright.config.types import Many, is_address
from rackwright.model.node_plan import checked_name
from rackwright.model.outputs import now_or_later
from rackwright.remote import Host
from rackwright.remote.host import HasHost, host_of
from rackwright.services.dns import dynamic, names
from rackwright.services.dns.backends import Backend, Cloudflare
from rackwright.services.dns.command import DnsCommand, hand_over_access
from rackwright.services.dns.records import DynamicRecord, Record, RecordSet, Ttl, plan_records

Records = Sequence[Record | Mapping[str, Any]]

_SUCCESSORS = {"A": "CNAME", "CNAME": "A"}


class DnsZoneSettings(Model):
    domain: names.ZoneName
    """The zone's name."""
    subdomain: names.ZoneName | None = None
    """Keeps all of this stack's names below it, so that stacks can share the zone."""
    create: bool = False
    """Whether to create the zone if the service does not have it."""
    ttl: Ttl = 300
    """In seconds."""
    records: Many[Record] = ()


class DnsZoneArgs(TypedDict, total=False):
    domain: str
    subdomain: str
    create: bool
    ttl: int
    records: Records


class _Added(Model):
    records: Many[Record]


def _address_record(name: str, address: Input[str]) -> dict[str, Any]:
    """The address of an existing host, or of an external endpoint, may itself be a name."""
    if isinstance(address, str) and not is_address(address):
        return {"name": name, "type": "CNAME", "values": f"{address}."}
    return {"name": name, "type": "A", "values": address}


class DnsZone(ComponentResource):
    """The records that this stack keeps in a zone. It leaves all others as they are."""

    domain: str
    """What short names end with: the zone's name, or its subdomain."""
    name_servers: Output[list[str]]

    def __init__(
        self,
        name: str,
        *,
        backend: Backend,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[DnsZoneArgs],
    ) -> None:
        settings = parse(DnsZoneSettings, arguments, checked_name(name))
        self._name, self._backend, self._ttl, self._zone = name, backend, settings.ttl, settings.domain
        self.domain = self._zone
        self.domain = self.whole_name(settings.subdomain or "@", f"{name}.subdomain")
        self._check_backend(create=settings.create, on_host=False)
        planned = self._plan(settings.records, f"{name}.records")
        super().__init__("rackwright:index:DnsZone", name, None, opts)
        self._access = backend.access(self._zone)
        hand_over_access(name, self._access)
        self._declared: dict[str, dict[str, str]] = {}
        self._addresses: dict[str, list[Resource]] = {}
        self._dynamic_hosts: set[str] = set()
        self._cloudflare: Any = None

        zone = self._open(settings.create)
        self._id = zone.apply(lambda found: found["id"])
        self.name_servers = zone.apply(lambda found: found["name_servers"])
        self._declare_all(planned, f"{name}.records")
        self.register_outputs({"domain": self.domain, "name_servers": self.name_servers})

    def _check_backend(self, *, create: bool, on_host: bool) -> None:
        backend, path = self._backend, f"{self._name}.{self._backend.kind}"
        extras.require(backend.kind, path)
        if create and not backend.creates_zones:
            refuse(
                f"{self._name}.create",
                f"{backend.kind} cannot create a zone. Make it there, and leave this out",
            )
        if missing := backend.lacks(create=create, on_host=on_host):
            refuse(path, missing)

    def _plan(self, records: Sequence[Record], path: str) -> Sequence[RecordSet]:
        for record in records:
            self._refuse_stray(record.name, path)
        return plan_records(records, self.domain, self._ttl, path)

    def _refuse_stray(self, name: str, path: str) -> None:
        """It would pass for a short name."""
        with suppress(ValueError):
            if names.is_within(whole := names.normal(name), self._zone) and not self.holds(whole):
                refuse(path, f"{whole} is not below {self.domain}. Give it a DnsZone with no subdomain")

    def _open(self, create: bool) -> Output[dict[str, Any]]:
        """The lookup runs once, so that new credentials leave its answer known in a preview."""
        triggers: list[Input[Any]] = [self._backend.kind, self._zone]
        once = ["environment", "interpreter", "stdin"]
        opened = DnsCommand(
            f"{self._name}:zone",
            self._access,
            {"create": create},
            create="open-zone",
            triggers=triggers,
            opts=ResourceOptions(parent=self, ignore_changes=once),
        )
        self.ready: list[Resource] = [opened]
        if create:
            wanted = {key: opened.answer[key] for key in ("id", "created")}
            options = ResourceOptions(parent=self)
            name = f"{self._name}:zone:removal"
            self.ready.append(
                DnsCommand(name, self._access, wanted, delete="close-zone", triggers=triggers, opts=options)
            )
        return opened.answer

    def _take(self, name: str, kind: str, path: str) -> str:
        """Returns the name of the resource. It is the zone's child, whichever component asks for it."""
        others = self._declared.setdefault(name, {})
        for other, source in others.items():
            if other == kind:
                refuse(path, f"{name} {kind} is in {source} already. Give all of its values in one place")
            if "CNAME" in (other, kind):
                refuse(path, f"{name} has a {other} record in {source}, and a CNAME must stand alone")
        others[kind] = path
        return f"{self._name}:{name}:{kind}"

    def _declare_all(self, planned: Sequence[RecordSet], path: str) -> list[Resource]:
        """BIND refuses an MX record before its mail server has an address."""
        made: list[Resource] = []
        for records in sorted(planned, key=lambda records: records.type == "MX"):
            servers = [
                each.split()[-1] for each in records.values if records.type == "MX" and isinstance(each, str)
            ]
            after = [resource for server in servers for resource in self._addresses.get(server, [])]
            made += (own := self._declare(records, path, after))
            if records.type in ("A", "AAAA"):
                self._addresses.setdefault(f"{records.name}.", []).extend(own)
        return made

    def _declare(self, records: RecordSet, path: str, after: Sequence[Resource]) -> list[Resource]:
        name = self._take(records.name, records.type, path)
        options = ResourceOptions(parent=self, depends_on=[*self.ready, *after])
        if isinstance(self._backend, Cloudflare):
            from rackwright.services.dns.cloudflare import CloudflareRecords

            self._cloudflare = self._cloudflare or CloudflareRecords(
                self._name, self, self._id, self._backend
            )
            return list(self._cloudflare.declare(name, records, options))
        if records.type in _SUCCESSORS:
            # Pulumi would create the one before it deletes the other, which no zone allows.
            options.aliases = [Alias(name=f"{self._name}:{records.name}:{_SUCCESSORS[records.type]}")]
        command = DnsCommand(
            name,
            self._access,
            {
                "name": records.name,
                "type": records.type,
                "ttl": records.ttl,
                "values": now_or_later(records.values, sorted),
            },
            create="set-record",
            delete="remove-record",
            triggers=[self._backend.kind, self._zone],
            opts=options,
        )

        def warn(answer: Mapping[str, Any]) -> None:
            if answer["others"]:
                pulumi.log.warn(f"{records.name} also has addresses that this stack did not make.", self)

        if records.type in ("A", "AAAA"):
            command.answer.apply(warn)
        return [command]

    def add(self, records: Records, path: str | None = None) -> list[Resource]:
        """Keep more records here. `path` is what errors call them."""
        path = path or f"{self._name}.add"
        return self._declare_all(self._plan(parse(_Added, {"records": records}, path).records, path), path)

    def add_addresses(self, addresses: Sequence[tuple[str, Input[str]]], path: str) -> list[Resource]:
        """For components: an A record for each name and address."""
        return self.add([_address_record(name, address) for name, address in addresses], path)

    def add_dynamic(
        self,
        host: Host | HasHost,
        records: Sequence[DynamicRecord | Mapping[str, Any]],
        schedule: str | None = None,
    ) -> Resource:
        """Have a host keep records equal to its addresses: at once, then on a systemd schedule."""
        host = host_of(host)
        path = f"{self._name}.dynamic.{host.name}"
        settings = parse(dynamic.DynamicSettings, {"records": records, "schedule": schedule}, path)
        if host.name in self._dynamic_hosts:
            refuse(path, "give all dynamic records of a host in one place")
        self._dynamic_hosts.add(host.name)
        access, jobs, claims = self.access_for_host(), [], []
        for record in settings.records:
            for name in dict.fromkeys(self.whole_name(each, path) for each in record.names):
                for kind in dict.fromkeys(record.types):
                    claims.append(self._claim(name, kind, record.take_over, path))
                    own = {"interface": record.interface, "private": record.private}
                    jobs.append({"name": name, "type": kind, "ttl": record.ttl or self._ttl, **own})
        return dynamic.keep_current(self._name, host, access, jobs, settings.schedule, claims, self)

    def _claim(self, name: str, kind: str, take_over: bool, path: str) -> Resource:
        return DnsCommand(
            f"{self._take(name, kind, path)}:dynamic",
            self._access,
            {"name": name, "type": kind, "take_over": take_over},
            create="claim",
            delete="release",
            triggers=[self._backend.kind, self._zone],
            opts=ResourceOptions(parent=self, depends_on=self.ready),
        )

    def whole_name(self, name: str, path: str) -> str:
        self._refuse_stray(name, path)
        try:
            return names.owner(name, self.domain)
        except ValueError as error:
            refuse(path, f"got {name!r}. {error}")

    def holds(self, name: str) -> bool:
        return names.is_within(name, self.domain)

    def access_for_host(self) -> dict[str, Any]:
        self._check_backend(create=False, on_host=True)
        return self._backend.access(self._zone, on_host=True)
