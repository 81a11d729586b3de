"""DNS records as users write them, and their normal form. Nothing here declares a resource or does I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from dns.exception import DNSException
from pulumi import Input, Output
from pydantic import BeforeValidator, Field

from rackwright.config import ConfigError, Model, Problem, refuse
from rackwright.config.types import Deferred, Interface, Line, Many, Text, is_address
from rackwright.services.dns import names
from rackwright_dns import values

Ttl = Annotated[int, Field(ge=60, le=86400)]
_Upper = BeforeValidator(lambda text: text.strip().upper() if isinstance(text, str) else text)

_EXAMPLES = {
    "A": "192.0.2.1",
    "AAAA": "2001:db8::1",
    "CAA": '0 issue "letsencrypt.org"',
    "CNAME": "www.example.org",
    "MX": "10 mail.example.org",
    "SRV": "0 5 5060 sip.example.org",
    "TXT": "v=spf1 -all",
}


class Record(Model):
    """A DNS record with one or more values, for a `DnsZone`'s `records` or its `add` method."""

    other_keys: ClassVar[Mapping[str, str]] = {"value": "values"}
    """Makes `value` another name for `values`."""

    name: Line
    """The record's name. It is relative to the zone's domain unless it ends with that domain, and `@` is the
    domain itself.
    """
    type: Annotated[Literal["A", "AAAA", "CNAME", "TXT", "SRV", "MX", "CAA"], _Upper]
    """The record's type, in upper or lower case."""
    values: Annotated[Many[Deferred[Text]], Field(min_length=1)]
    """The record's values, written as in a zone file. A TXT value can be unquoted text of any length. The
    target of a CNAME, MX or SRV record is relative to the domain only if it has no dot.
    """
    ttl: Ttl | None = None
    """The record's TTL, in seconds from 60 to 86400. The default is the zone's `ttl`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Accept the key `value` in place of `values`."""
        if isinstance(data, Mapping) and "value" in data and "values" not in data:
            return {"values" if key == "value" else key: item for key, item in data.items()}
        return data


class DynamicRecord(Model):
    """Records that a host keeps pointed at the address of one of its interfaces, for
    `DnsZone.add_dynamic`.
    """

    names: Annotated[Many[Line], Field(min_length=1)]
    """The names of the records. Each is relative to the zone's domain unless it ends with that domain."""
    interface: Interface
    """The host's network interface whose address the records get, such as `eth0`."""
    types: Annotated[Many[Annotated[Literal["A", "AAAA"], _Upper]], Field(min_length=1)] = ("A",)
    """The record types to keep: `A` for IPv4, `AAAA` for IPv6, or both. The default is `A`."""
    ttl: Ttl | None = None
    """The records' TTL, in seconds from 60 to 86400. The default is the zone's `ttl`."""
    private: bool = False
    """Whether the interface's private addresses are published too, and not only its public ones."""
    take_over: bool = False
    """Whether to replace records that already exist under these names. Otherwise such names are refused."""


@dataclass(frozen=True)
class RecordSet:
    """All values that a stack declares for one name and type, in normal form."""

    name: str
    type: str
    values: tuple[Input[str], ...]
    ttl: int


def _text(typed: str) -> str:
    """Return the text of a TXT value, which is either quoted as in a zone file or plain."""
    if not (typed.isascii() and typed.isprintable()):
        raise ValueError("Give one line of ASCII text")
    text = values.from_zone_file("TXT", typed) if typed.startswith('"') else typed
    if text:
        return text
    raise ValueError("Give some text")


def normal_value(kind: str, typed: str, domain: str) -> str:
    """Return a record's value in normal form. Raise `ValueError` with advice if it is not valid."""
    typed = typed.strip()
    try:
        if kind == "TXT":
            return _text(typed)
        if kind in ("CNAME", "MX", "SRV"):
            *numbers, name = typed.split() or [""]
            if is_address(name):
                raise ValueError(f"A {kind} record leads to a name. Give that name an A record")
            typed = " ".join([*numbers, name if name == "." else f"{names.target(name, domain)}."])
        elif ";" in typed and not typed.endswith('"'):
            raise ValueError("Put the part with the semicolon in double quotes")  # or it starts a comment
        if not typed.isprintable():
            raise ValueError("Give each value as an item of a list")
        return values.from_zone_file(kind, typed)
    except DNSException:
        raise ValueError(f"Write a {kind} value like this: {_EXAMPLES[kind]}") from None


def _checked(kind: str, value: Input[str], domain: str, path: str) -> Input[str]:
    """Return a value in normal form. An Output is checked when it resolves."""
    if isinstance(value, str):
        return normal_value(kind, value, domain)

    def later(known: str) -> str:
        try:
            return normal_value(kind, known, domain)
        except ValueError as error:
            refuse(path, str(error))

    return Output.concat(value).apply(later)


def _merged_set(
    record: Record, domain: str, default_ttl: int, sets: Mapping[Any, RecordSet], path: str
) -> RecordSet:
    """Return the record set that results from adding a record to the set of its name and type in `sets`."""
    name, ttl = names.owner(record.name, domain), record.ttl or default_ttl
    earlier = sets.get((name, record.type), RecordSet(name, record.type, (), ttl))
    fresh = [_checked(record.type, value, domain, path) for value in record.values]
    every = tuple(dict.fromkeys([*earlier.values, *fresh]))
    if earlier.ttl != ttl:
        raise ValueError(f"All {record.type} values of {name} need the same ttl")
    if record.type == "CNAME" and name == domain:
        raise ValueError("The zone's own name cannot be a CNAME. Use A and AAAA records")
    if record.type == "CNAME" and len(every) > 1:
        raise ValueError("A name has only one CNAME")
    return RecordSet(name, record.type, every, ttl)


def plan_records(records: Sequence[Record], domain: str, ttl: int, path: str) -> list[RecordSet]:
    """Merge the records of each name and type into one set, and report all invalid records together."""
    sets: dict[tuple[str, str], RecordSet] = {}
    problems = []
    for index, record in enumerate(records):
        try:
            joined = _merged_set(record, domain, ttl, sets, f"{path}[{index}]")
            sets[joined.name, joined.type] = joined
        except ValueError as error:
            problems.append(Problem(f"{path}[{index}]", f"{record.name} {record.type}: {error}"))
    if problems:
        raise ConfigError(problems)
    return list(sets.values())
