"""The annotated types that settings are declared with, and their validators."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar, get_args
from urllib.parse import quote, urlsplit

from pulumi import Output
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import CoreSchema, core_schema

from rackwright.config.errors import refuse
from rackwright.config.files import inline as inline
from rackwright.config.files import mapping_or_file, yaml_document
from rackwright.config.files import read_file as read_file
from rackwright.config.model import is_empty

K = TypeVar("K")
T = TypeVar("T")


class _OrOutput:
    """Makes pydantic validate a plain value at once, and an Output when it resolves."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        plain = get_args(source)[0]

        def validate(value: Any, validate_now: Any, info: core_schema.ValidationInfo) -> Any:
            def validate_later(known: Any) -> Any:
                try:
                    return TypeAdapter(plain).validate_python(known)
                except ValidationError as error:
                    refuse(
                        info.field_name or "an Output", error.errors()[0]["msg"].removeprefix("Value error, ")
                    )

            return value.apply(validate_later) if isinstance(value, Output) else validate_now(value)

        return core_schema.with_info_wrap_validator_function(validate, handler.generate_schema(plain))


Deferred = Annotated[T | Output[T], _OrOutput()]
"""A plain value, or an Output that is validated when it resolves."""


def listed(value: Any) -> Any:
    """Wrap a single value in a list, and return a list, tuple or set unchanged."""
    return value if isinstance(value, list | tuple | set | frozenset) else [value]


def given_items(value: Any) -> list[Any]:
    """Return the items of a list, or a single value as a list, without those that are empty."""
    return [item for item in listed(value) if not is_empty(item)]


Many = Annotated[tuple[T, ...], BeforeValidator(given_items)]
"""A list. A single item may be given without the list around it, and an empty item counts as left out."""


def _entries(value: Any, is_left_out: Callable[[Any], bool]) -> Any:
    if not isinstance(value := mapping_or_file(value), Mapping):
        return value
    return {key: item for key, item in value.items() if not is_left_out(item)}


Keyed = Annotated[dict[K, T], BeforeValidator(lambda value: _entries(value, is_empty))]
"""A mapping whose keys the user chooses, or a YAML file with one. An empty value counts as left out."""
KeyedText = Annotated[dict[K, T], BeforeValidator(lambda value: _entries(value, lambda item: item is None))]
"""A `Keyed` mapping in which an empty string is a real value, such as that of a variable."""


def with_empty_text(value: Any) -> Any:
    """Give "" to each key that has no value, for a mapping in which the key alone means something."""
    if not isinstance(value := mapping_or_file(value), Mapping):
        return value
    return {key: "" if item is None else item for key, item in value.items()}


def as_text(value: Any) -> Any:
    """Turn an integer or a boolean into a string. Refuse a float, which may have lost digits."""
    if isinstance(value, float):
        raise ValueError("Put it in quotes: as a number, 1.30 and 1.3 cannot be told apart")
    return str(value).lower() if isinstance(value, int) else value


Text = Annotated[str, BeforeValidator(as_text)]
"""A string, which may also be given as an integer or a boolean."""


def as_word(value: Any) -> Any:
    """Normalise a keyword to lower case with hyphens. Strings such as `true` and `off` become booleans."""
    if not isinstance(value, str):
        return value
    word = value.strip().lower().replace("_", "-")
    return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}.get(word, word)


Word = Annotated[T, BeforeValidator(as_word)]
"""A keyword, such as a `Literal`, in which case does not matter and `_` is the same as `-`."""


def unless_off(value: Any) -> Any:
    """Turn `false`, in any spelling, into None."""
    return None if as_word(value) is False else value


def _switched(value: Any) -> Any:
    word = as_word(value)
    return ({} if word else None) if isinstance(word, bool) else value


Feature = Annotated[T | None, BeforeValidator(_switched)]
"""The settings of an optional feature. `true` enables it with its defaults, and `false` disables it."""


def matching(pattern: str, advice: str, tidy: Callable[[str], str] = str) -> AfterValidator:
    """Return a validator that requires a whole string to match `pattern`, and otherwise fails with `advice`.

    The string is first stripped and passed through `tidy`, and the result becomes the value.
    """

    def check(value: str) -> str:
        if not re.fullmatch(pattern, value := tidy(value.strip()), re.ASCII):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
DOMAIN = rf"{_LABEL}(\.{_LABEL})*"


def _plain_domain(value: str) -> str:
    return value.lower().removesuffix(".")


def _node_name(text: str) -> str:
    name = _plain_domain(text.strip())
    if len(name) <= 63 and re.fullmatch(DOMAIN, name, re.ASCII):
        return name
    raise ValueError(
        "Use up to 63 letters, digits, dots and inner hyphens, as Kubernetes demands. A node's name is your "
        "own choice: the name by which a host is reached goes in its address"
    )


def _url(text: str) -> str:
    """Check an HTTP URL, and percent-encode the characters of a password that a URL cannot hold."""
    scheme, _, rest = text.strip().rstrip("/").partition("://")
    location, slash, path = rest.partition("/")
    login, at, host = location.rpartition("@")
    url = f"{scheme.lower()}://{quote(login, safe=':@!&()*+,;=%')}{at}{host}{slash}{path}"
    if not re.fullmatch(r"https?://[\w.~:/?@!&()*+,;=%\[\]-]+", url, re.ASCII):
        raise ValueError("Give an http:// or https:// URL")
    try:
        parts = urlsplit(url)
        is_valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("Its host or port is not valid. In a password, write %2F for a slash")
    return url


Line = Annotated[Text, matching(r"[^\x00-\x1f]+", "Give one line of text")]
Name = Annotated[Text, matching(_LABEL, "Use up to 63 lower-case letters, digits and inner hyphens")]
NodeName = Annotated[Text, AfterValidator(_node_name)]
"""The name of a node. That of an existing host may be its fully qualified name."""
Domain = Annotated[Text, matching(DOMAIN, "Give a DNS name or an IPv4 address", _plain_domain)]
User = Annotated[Text, matching(r"\w[\w.@-]*", "Give a login name, such as debian")]
ChartVersion = Annotated[Text, matching(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?", "Give one version, such as 1.2.3")]
Image = Annotated[Text, matching(r"\w[\w./:@-]*", "Give an image's name")]
Url = Annotated[Text, AfterValidator(_url)]
Schedule = Annotated[
    Text,
    matching(r"[A-Za-z0-9*][\w *:/,.~+-]*", "Give a systemd calendar expression, such as *:01 or daily"),
]
Interface = Annotated[Text, matching(r"\w[\w.-]{0,14}", "Give an interface's name, such as eth0")]
Port = Annotated[int, Field(ge=1, le=65535)]
Positive = Annotated[int, Field(ge=1)]


def _address(value: str) -> str:
    try:
        return str(ipaddress.IPv4Address(value.strip()))
    except ValueError:
        raise ValueError("Give an IPv4 address, such as 192.0.2.10") from None


def cidr(value: str) -> str:
    """Normalise an IPv4 CIDR. A bare address becomes a /32, and a CIDR with host bits set is refused."""
    try:
        interface = ipaddress.IPv4Interface(value.strip())
    except ValueError:
        raise ValueError("Give an IPv4 CIDR, such as 192.0.2.0/24") from None
    if interface.ip != interface.network.network_address:
        raise ValueError(
            f"Write {interface.network} for the whole network, or {interface.ip}/32 for the address"
        )
    return str(interface.network)


Address = Annotated[Text, AfterValidator(_address)]
Cidr = Annotated[Text, AfterValidator(cidr)]


def is_address(value: str) -> bool:
    """Return whether a string is an IPv4 address."""
    try:
        return bool(_address(value))
    except ValueError:
        return False


def overlap(one: str, other: str) -> bool:
    """Return whether two CIDRs overlap."""
    return ipaddress.ip_network(one).overlaps(ipaddress.ip_network(other))


def subnets_in(network: str, prefix_length: int) -> int:
    """Return how many subnets with this prefix length a CIDR has."""
    return ipaddress.ip_network(network).num_addresses >> (32 - prefix_length)


Document = Annotated[str, BeforeValidator(inline)]
"""Text, given as a string, as a `Path` or as `{file: path}`."""


YamlMapping = Annotated[dict[str, Any], BeforeValidator(yaml_document)]
"""A mapping, or a `Document` that contains one in YAML."""
