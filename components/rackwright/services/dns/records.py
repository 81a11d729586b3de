"""DNS records as users write them, and their normal form. Nothing here declares a resource or does I/O."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import dns.name
import dns.rdata
import dns.ttl
from dns.exception import DNSException
from pulumi import Input, Output
from pydantic import BeforeValidator, Field

from rackwright.config import ConfigError, Model, Problem, refuse
from rackwright.config.types import Deferred, Interface, Line, Many, Text, is_address
from rackwright.services.dns import names
from rackwright_dns import values


def _seconds(ttl: Any) -> Any:
    try:
        return dns.ttl.from_text(ttl.strip()) if isinstance(ttl, str) else ttl
    except DNSException:
        raise ValueError("Give a number of seconds, or a time such as 5m, 1h or 1d") from None


Ttl = Annotated[int, Field(ge=1, le=2**31 - 1), BeforeValidator(_seconds)]
_Upper = BeforeValidator(lambda text: text.strip().upper() if isinstance(text, str) else text)

_EXAMPLES = {
    "A": "192.0.2.1",
    "AAAA": "2001:db8::1",
    "CAA": '0 issue "letsencrypt.org"',
    "CNAME": "www.example.org",
    "MX": "10 mail.example.org",
    "NS": "ns1.example.net",
    "SRV": "0 5 5060 sip.example.org",
    "TXT": "v=spf1 -all",
}
_NAME_FIELDS = {"CNAME": "target", "MX": "exchange", "NS": "target", "SRV": "target"}
"""For each type whose value leads to a name, dnspython's field for that name."""
_IDNA = dns.name.IDNA2008Codec(uts_46=True, allow_pure_ascii=True)


class Record(Model):
    """A DNS record with one or more values, for a `DnsZone`'s `records` or its `add` method."""

    other_keys: ClassVar[Mapping[str, str]] = {"value": "values"}
    """Makes `value` another name for `values`."""

    name: Line
    """The record's name. It is relative to the zone's domain unless it ends with that domain, and `@` is the
    domain itself.
    """
    type: Annotated[Literal["A", "AAAA", "CNAME", "TXT", "SRV", "MX", "CAA", "NS"], _Upper]
    """The record's type, in upper or lower case. `NS` delegates a name to other name servers."""
    values: Annotated[Many[Deferred[Text]], Field(min_length=1)]
    """The record's values, written as in a zone file. A TXT value can be unquoted text of any length. The
    target of a CNAME, MX, NS or SRV record is relative to the domain only if it has no dot.
    """
    ttl: Ttl | None = None
    """The record's TTL, in seconds or as a time such as `1h`. The default is the zone's `ttl`."""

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
    """The records' TTL, in seconds or as a time such as `1h`. The default is the zone's `ttl`."""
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


def _refuse_several_lines(typed: str) -> None:
    """Refuse a line break, unless it is within parentheses, as a zone file allows."""
    if "\n" in re.sub(r"\(.*\)", "", typed, flags=re.DOTALL):
        raise ValueError("Give each value as an item of a list")


def _text(typed: str) -> str:
    """Return the text of a TXT value, which is either quoted as in a zone file or plain.

    In plain text, a backslash is an ordinary character except before a semicolon.
    """
    is_quoted = re.match(r'(\(\s*)?"', typed)
    if is_quoted:
        _refuse_several_lines(typed)
    text = values.from_zone_file("TXT", typed) if is_quoted else typed.replace("\\;", ";")
    if not (typed.isascii() and (is_quoted or typed.isprintable())):
        raise ValueError("Give one line of ASCII text")
    if text:
        return text
    raise ValueError("Give some text")


def _with_full_name(kind: str, parsed: Any, domain: str) -> Any:
    """Return parsed record data in which the name that it leads to is fully qualified."""
    field = _NAME_FIELDS[kind]
    name = getattr(parsed, field).to_text()
    if is_address(name):
        raise ValueError(f"A {kind} record leads to a name. Give that name an A record")
    whole = name if name == "." else names.target(name, domain)
    return parsed.replace(**{field: dns.name.from_text(whole)})


def normal_value(kind: str, typed: str, domain: str) -> str:
    """Return a record's value in normal form. Raise `ValueError` with advice if it is not valid."""
    typed = typed.strip()
    try:
        if kind == "TXT":
            return _text(typed)
        _refuse_several_lines(typed)
        parsed = dns.rdata.from_text("IN", kind, typed, relativize=False, idna_codec=_IDNA)
        if kind == "CAA" and ";" in typed and '"' not in typed.partition(";")[0]:
            raise ValueError("Put the part with the semicolon in double quotes")  # or it starts a comment
        if kind in _NAME_FIELDS:
            parsed = _with_full_name(kind, parsed, domain)
        return values.from_zone_file(kind, parsed.to_text())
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
