"""The `DnsZone` component: a stack's records in a zone at one of the supported DNS services."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict, Unpack

import pulumi
from pulumi import Alias, ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.config import Model, extras, parse, refuse, report
from rackwright.config.types import Many, is_address
from rackwright.model.node_plan import checked_name
from rackwright.model.outputs import now_or_later
from rackwright.remote import Host
from rackwright.remote.host import HasHost, host_of
from rackwright.remote.meaning import QUIET
from rackwright.services.dns import dynamic, names
from rackwright.services.dns.backends import Backend, Cloudflare
from rackwright.services.dns.command import RECORD, ZONE, DnsCommand, hand_over_access
from rackwright.services.dns.delegations import Delegations
from rackwright.services.dns.records import DynamicRecord, Record, RecordSet, Ttl, plan_records

Records = Sequence[Record | Mapping[str, Any]]

_NEED_ADDRESSES = ("MX", "NS")
_ALIASED_TYPES = {"A": "CNAME", "CNAME": "A"}


class DnsZoneSettings(Model):
    """The settings of a `DnsZone`."""

    domain: names.ZoneName
    """The name of the zone, such as `example.org`."""
    subdomain: names.ZoneName | None = None
    """Keeps all of this stack's names below this subdomain, so that several stacks can share the zone. Short
    names and `@` are then relative to the subdomain.
    """
    create: bool = False
    """Whether to create the zone if the DNS service does not have it. A zone that the stack has created is
    deleted with the component, unless it holds someone else's records.
    """
    ttl: Ttl = 300
    """The TTL of records that set none of their own, in seconds or as a time such as `1h`."""
    records: Many[Record] = ()
    """The records to keep in the zone. All other records there are left as they are."""


class DnsZoneArgs(TypedDict, total=False):
    """The keyword arguments of `DnsZone`. `DnsZoneSettings` describes them."""

    domain: str
    subdomain: str
    create: bool
    ttl: int | str
    records: Records


class _Added(Model):
    """The argument of `DnsZone.add`, as a model that validates it."""

    records: Many[Record]
    """The records to add to the zone."""


def _address_record(name: str, address: Input[str]) -> dict[str, Any]:
    """Return an A record for an address, or a CNAME record if the address is a DNS name.

    An existing host or an external endpoint can be given by name.
    """
    if isinstance(address, str) and not is_address(address):
        return {"name": name, "type": "CNAME", "values": f"{address}."}
    return {"name": name, "type": "A", "values": address}


class DnsZone(ComponentResource):
    """The records that this stack keeps in a DNS zone. All other records there are left as they are.

    `backend` names the DNS service and holds the credentials for it: a `Cloudflare`, `Route53`, `NS1`,
    `Hover` or `Rfc2136` from `rackwright.dns`. The other keyword arguments, apart from Pulumi's `opts`, are
    the fields of `DnsZoneSettings`. Pass the zone to another component as `dns` to have that component add
    its own records.
    """

    domain: str
    """The domain that short names are relative to: the zone's name, or the full name of `subdomain`."""
    name_servers: Output[list[str]]
    """The zone's name servers, to give to your registrar."""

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
        # `whole_name` reads `domain`, so the subdomain is resolved against the zone's own name.
        self.domain = self._zone
        self.domain = self.whole_name(settings.subdomain or "@", f"{name}.subdomain")
        self._check_backend(create=settings.create, on_host=False)
        planned = self._plan(settings.records, f"{name}.records")
        super().__init__("rackwright:index:DnsZone", name, None, opts)
        self._access = backend.access(self._zone)
        hand_over_access(name, self._access)
        self._declared: dict[str, dict[str, str]] = {}
        self._delegations = Delegations()
        self._addresses: dict[str, list[Resource]] = {}
        self._dynamic_hosts: set[str] = set()
        self._cloudflare: Any = None

        zone = self._open_zone(settings.create)
        self._id = zone.apply(lambda found: found["id"])
        self.name_servers = zone.apply(lambda found: found["name_servers"])
        self._declare_all(planned, f"{name}.records")
        self.register_outputs({"domain": self.domain, "name_servers": self.name_servers})

    def _check_backend(self, *, create: bool, on_host: bool) -> None:
        """Refuse a backend whose SDK is missing, or which lacks a setting or an ability that this use
        needs.
        """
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
            self._refuse_outside_subdomain(record.name, path)
        planned = plan_records(records, self.domain, self._ttl, path)
        for each in planned:
            if (each.name, each.type) == (self._zone, "NS"):
                report(path, "the DNS service sets the zone's own NS records. Leave them out")
            elif cause := self._backend.refuses(each.type, each.ttl):
                report(path, f"{each.name} {each.type}: {cause}")
        return planned

    def _refuse_outside_subdomain(self, name: str, path: str) -> None:
        """Refuse a full name that is in the zone but outside the subdomain.

        It would otherwise be taken for a short name, and have the subdomain appended.
        """
        with suppress(ValueError):
            if names.is_within(whole := names.normal(name), self._zone) and not self.holds(whole):
                refuse(path, f"{whole} is not below {self.domain}. Give it a DnsZone with no subdomain")

    def _open_zone(self, create: bool) -> Output[dict[str, Any]]:
        """Look up or create the zone, and return its id and name servers. Records wait for `ready`.

        The lookup does not run again for new credentials, so its answer stays known in a preview.
        """
        triggers: list[Input[Any]] = [self._backend.kind, self._zone]
        ignored = ["environment", "interpreter", "stdin"]
        opened = DnsCommand(
            f"{self._name}:zone",
            self._access,
            {"create": create},
            create="open-zone",
            triggers=triggers,
            meaning=QUIET,
            opts=ResourceOptions(parent=self, ignore_changes=ignored),
        )
        self.ready: list[Resource] = [opened]
        if create:
            wanted = {key: opened.answer[key] for key in ("id", "created")}
            options = ResourceOptions(parent=self)
            name = f"{self._name}:zone:removal"
            self.ready.append(
                DnsCommand(
                    name,
                    self._access,
                    wanted,
                    delete="close-zone",
                    triggers=triggers,
                    meaning=ZONE.about(self._name),
                    opts=options,
                )
            )
        return opened.answer

    def _reserve_name(self, name: str, kind: str, path: str) -> str:
        """Reserve a name and record type, refuse a conflict, and return the name for the record's resource.

        The resource is a child of the zone, whichever component asks for the record.
        """
        others = self._declared.setdefault(name, {})
        for other, source in others.items():
            if other == kind:
                refuse(path, f"{name} {kind} is in {source} already. Give all of its values in one place")
            if "CNAME" in (other, kind):
                refuse(path, f"{name} has a {other} record in {source}, and a CNAME must stand alone")
        others[kind] = path
        return f"{self._name}:{name}:{kind}"

    def _declare_all(self, planned: Sequence[RecordSet], path: str) -> list[Resource]:
        """Declare record sets, and make each MX and NS record wait for the address records of its servers.

        BIND refuses an MX record whose mail server has no address yet.
        """
        made: list[Resource] = []
        for records in sorted(planned, key=lambda records: records.type in _NEED_ADDRESSES):
            servers = [
                each.split()[-1]
                for each in records.values
                if records.type in _NEED_ADDRESSES and isinstance(each, str)
            ]
            after = [resource for server in servers for resource in self._addresses.get(server, [])]
            own = self._declare(records, path, after)
            made += own
            if records.type in ("A", "AAAA"):
                self._addresses.setdefault(f"{records.name}.", []).extend(own)
        return made

    def _declare(self, records: RecordSet, path: str, after: Sequence[Resource]) -> list[Resource]:
        """Declare one record set: through Cloudflare's Pulumi provider, or else with a `DnsCommand`."""
        name = self._reserve_name(records.name, records.type, path)
        self._delegations.check(records, path)
        options = ResourceOptions(parent=self, depends_on=[*self.ready, *after])
        if isinstance(self._backend, Cloudflare):
            from rackwright.services.dns.cloudflare import CloudflareRecords

            self._cloudflare = self._cloudflare or CloudflareRecords(
                self._name, self, self._id, self._backend
            )
            return list(self._cloudflare.declare(name, records, options))
        if records.type in _ALIASED_TYPES:
            # The alias turns a change between A and CNAME into an update of one resource. Otherwise Pulumi
            # would create the new record before it deletes the old one, and no zone allows both at once.
            options.aliases = [Alias(name=f"{self._name}:{records.name}:{_ALIASED_TYPES[records.type]}")]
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
            meaning=RECORD.about(f"{records.name} {records.type}"),
            opts=options,
        )

        def warn(answer: Mapping[str, Any]) -> None:
            if answer["others"]:
                pulumi.log.warn(f"{records.name} also has addresses that this stack did not make.", self)

        if records.type in ("A", "AAAA"):
            command.answer.apply(warn)
        return [command]

    def add(self, records: Records, path: str | None = None) -> list[Resource]:
        """Add records to the zone, and return their resources.

        Each record is a `Record`, or a mapping with its keys. `path` is the config path that errors name.
        """
        path = path or f"{self._name}.add"
        return self._declare_all(self._plan(parse(_Added, {"records": records}, path).records, path), path)

    def add_addresses(self, addresses: Sequence[tuple[str, Input[str]]], path: str) -> list[Resource]:
        """Add an A record for each pair of a name and an address, and return the records' resources.

        An address that is itself a DNS name gets a CNAME record. Components call this to publish their
        machines. `path` is the config path that errors name.
        """
        return self.add([_address_record(name, address) for name, address in addresses], path)

    def add_dynamic(
        self,
        host: Host | HasHost,
        records: Sequence[DynamicRecord | Mapping[str, Any]],
        schedule: str | None = None,
    ) -> Resource:
        """Make a host keep records pointed at its own addresses, and return the step that sets this up.

        `host` is a `Host`, or a component with one machine. It stores the zone's credentials, and checks the
        records at once, at each boot and on `schedule`. That is a systemd calendar expression, `*:01` by
        default. Give all of a host's dynamic records in this zone in one call.
        """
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
                    if cause := self._backend.refuses(kind, record.ttl or self._ttl):
                        refuse(path, f"{name} {kind}: {cause}")
                    claims.append(self._claim_dynamic(name, kind, record.take_over, path))
                    own = {"interface": record.interface, "private": record.private}
                    jobs.append({"name": name, "type": kind, "ttl": record.ttl or self._ttl, **own})
        return dynamic.keep_current(self._name, host, access, jobs, settings.schedule, claims, self)

    def _claim_dynamic(self, name: str, kind: str, take_over: bool, path: str) -> Resource:
        """Reserve a record set for dynamic DNS. Deleting the returned resource deletes the records."""
        return DnsCommand(
            f"{self._reserve_name(name, kind, path)}:dynamic",
            self._access,
            {"name": name, "type": kind, "take_over": take_over},
            create="claim",
            delete="release",
            triggers=[self._backend.kind, self._zone],
            meaning=RECORD.about(f"{name} {kind}"),
            opts=ResourceOptions(parent=self, depends_on=self.ready),
        )

    def whole_name(self, name: str, path: str) -> str:
        """Return the fully qualified form of a record's name, without the final dot.

        A name that is invalid, or lies outside `domain`, is refused with an error that names `path`.
        """
        self._refuse_outside_subdomain(name, path)
        try:
            return names.owner(name, self.domain)
        except ValueError as error:
            refuse(path, f"got {name!r}. {error}")

    def holds(self, name: str) -> bool:
        """Return whether a full name, in lower case and without the final dot, is `domain` or below it."""
        return names.is_within(name, self.domain)

    def access_for_host(self) -> dict[str, Any]:
        """Return the settings and credentials with which a host edits the zone.

        They include credentials that come from environment variables, since the host does not have those
        variables. A backend that has no credentials to give to a host is refused.
        """
        self._check_backend(create=False, on_host=True)
        return self._backend.access(self._zone, on_host=True)
