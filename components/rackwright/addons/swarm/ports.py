"""The ports that a container publishes, in the short and long syntax of a compose file."""

import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator

from rackwright.config import Model
from rackwright.config.model import spelling
from rackwright.config.types import Port, Text, given_items, matching

_PORTS = r"\d+(?:-\d+)?"
_SHORT = re.compile(
    rf"(?:(?:(?P<address>[\d.]+|\[?[\da-f:]*:[\da-f:]*\]?):)?(?P<host>{_PORTS})?:)?"
    rf"(?P<container>{_PORTS})(?:/(?P<protocol>\w+))?",
    re.IGNORECASE,
)
_LONG_KEYS = {"host_ip": "address", "published": "host", "target": "container"}
_NOTES = ("name", "appprotocol", "mode")
"""The keys of the long syntax that mean nothing for a single container, as `spelling` returns them."""


def _address(text: str) -> str:
    try:
        return str(ip_address(text.strip().strip("[]")))
    except ValueError:
        raise ValueError("Give an IP address, such as 192.0.2.10") from None


def _fields(port: Any) -> Any:
    """Turn either syntax into a mapping with the fields of `Published`, in which ports may be ranges."""
    if isinstance(port, str | int):
        # Some YAML parsers read 22:22 without quotes as the number 1342, so a number is ambiguous.
        if isinstance(port, int) or not (found := _SHORT.fullmatch(port.strip())):
            raise ValueError('Give the port of the host, if any, and the container\'s, in quotes: "8080:80"')
        return found.groupdict()
    if not isinstance(port, Mapping):
        return port
    fields = {spelling(other): field for other, field in _LONG_KEYS.items() if field not in port}
    return {
        fields.get(spelling(key), key): value for key, value in port.items() if spelling(key) not in _NOTES
    }


class Published(Model):
    """A port that a container publishes. Its short form is `[[address:]host:]container[/protocol]`."""

    other_keys: ClassVar[Mapping[str, str]] = _LONG_KEYS

    address: Annotated[Text, AfterValidator(_address)] | None = None
    """The host address on which the port is published. By default it is published on all of them."""
    host: Port | None = None
    """The port on the host. By default Docker picks a free one."""
    last_host: Port | None = None
    """The end of a range that starts at `host`, from which Docker picks a free port."""
    container: Port
    """The port in the container."""
    protocol: Annotated[Text, matching("tcp|udp|sctp", "Use tcp, udp or sctp", str.lower)] = "tcp"
    """The protocol: `tcp`, `udp` or `sctp`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return _fields(data)

    @property
    def binding(self) -> dict[str, str]:
        """The port's entry among the `PortBindings` of Docker's API."""
        ports = [str(port) for port in (self.host, self.last_host) if port]
        return {"HostIp": self.address or "", "HostPort": "-".join(ports)}


def _range(ports: Any) -> range | None:
    """Return the ports that a text such as `8000-8010` means, or None if it is not a range."""
    if not (found := re.fullmatch(r"(\d+)-(\d+)", str(ports).strip())):
        return None
    first, last = map(int, found.groups())
    if not 0 < first <= last <= 65535:
        raise ValueError(f"{ports} is not a range of ports")
    return range(first, last + 1)


def _one_by_one(port: Any) -> list[Any]:
    """Split an item with a range of container ports into one item for each port."""
    if not isinstance(fields := _fields(port), Mapping):
        return [port]
    inside, outside = _range(fields.get("container")), _range(fields.get("host"))
    if inside is None:
        return [{**fields, "host": outside[0], "last_host": outside[-1]} if outside else port]
    if not fields.get("host"):
        return [{**fields, "container": each} for each in inside]
    if outside is None or len(outside) != len(inside):
        raise ValueError(f"Give the host as many ports as the container's {fields['container']}")
    return [{**fields, "host": one, "container": other} for one, other in zip(outside, inside, strict=True)]


Ports = Annotated[
    tuple[Published, ...],
    BeforeValidator(lambda ports: [each for port in given_items(ports) for each in _one_by_one(port)]),
]
