"""The annotated types that settings are declared with, and their validators."""

import ipaddress
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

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

from rackwright.config.documents import load_yaml
from rackwright.config.errors import refuse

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


Many = Annotated[tuple[T, ...], BeforeValidator(listed)]
"""A list. A single item may be given without the list around it."""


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


Line = Annotated[Text, matching(r"[^\x00-\x1f]+", "Give one line of text")]
Name = Annotated[Text, matching(_LABEL, "Use up to 63 lower-case letters, digits and inner hyphens")]
Domain = Annotated[Text, matching(DOMAIN, "Give a DNS name or an IPv4 address", _plain_domain)]
User = Annotated[Text, matching(r"\w[\w.@-]*", "Give a login name, such as debian")]
Url = Annotated[
    Text,
    matching(
        r"https?://[\w.~:/?@!&()*+,;=%\[\]-]+", "Give an http:// or https:// URL", lambda v: v.rstrip("/")
    ),
]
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


def read_file(path: Path) -> str:
    """Read a UTF-8 text file, or raise a ValueError that a validator can report."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8") from None


def inline(value: Any) -> Any:
    """Replace a `Path` or `{file: path}` with the file's text, and turn CRLF in a string into LF."""
    if isinstance(value, Mapping) and list(value) == ["file"]:
        value = Path(str(value["file"])).expanduser()
    if isinstance(value, Path):
        return read_file(value)
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


Document = Annotated[str, BeforeValidator(inline)]
"""Text, given as a string, as a `Path` or as `{file: path}`."""


def _yaml_mapping(value: Any) -> Any:
    if not isinstance(value := inline(value), str):
        return value
    if len(documents := load_yaml(value) or [{}]) > 1:
        raise ValueError("Give one YAML document")
    return documents[0]


YamlMapping = Annotated[dict[str, Any], BeforeValidator(_yaml_mapping)]
"""A mapping, or a `Document` that contains one in YAML."""
