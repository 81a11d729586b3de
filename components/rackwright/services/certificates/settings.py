"""What a CertBot takes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.types import Domain, Many, Name, Positive, Text, Word, as_word, is_address, matching
from rackwright.services.backup import Backup
from rackwright.services.dns import names

PRIVATE = "private"
_DIRECTORIES = {
    "letsencrypt": "https://acme-v02.api.letsencrypt.org/directory",
    "staging": "https://acme-staging-v02.api.letsencrypt.org/directory",
    PRIVATE: PRIVATE,
}


def _subject(typed: str) -> str:
    name = names.normal(typed)
    if is_address(name) or "_" in name or "*" in name.removeprefix("*."):
        raise ValueError("Give a host name, or *. and a domain")
    return name


def _known_directory(value: Any) -> Any:
    return _DIRECTORIES.get(as_word(value), value) if isinstance(value, str) else value


_Domains = Annotated[
    Many[Annotated[Text, AfterValidator(_subject)]], AfterValidator(lambda given: tuple(dict.fromkeys(given)))
]
_Email = Annotated[Text, matching(r"[^\s@,-][^\s@,]*@[\w.-]+", "Give one email address")]
_Unit = Annotated[Text, matching(r"\w[\w.@:-]*", "Give the name of a systemd unit, such as nginx")]
_Directory = Annotated[
    Text,
    BeforeValidator(_known_directory),
    matching(
        rf"{PRIVATE}|https://[!-~]+", f"Give {', '.join(_DIRECTORIES)} or an ACME directory's https:// URL"
    ),
]


class Certificate(Model):
    domains: Annotated[_Domains, Field(min_length=1, max_length=100)]
    reload: Many[_Unit] = ()
    """The units that use it."""
    email: _Email | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"domains": data} if isinstance(data, str | list | tuple) else data


class IssuerSettings(Model):
    email: _Email | None = None
    """Of the ACME account."""
    directory: _Directory = _DIRECTORIES["letsencrypt"]
    """`letsencrypt`, `staging`, `private` or a URL."""
    key_type: Word[Literal["ecdsa", "rsa"]] = "ecdsa"
    name_servers: Many[Domain] = ()
    """Those that must serve a challenge before the CA is asked. By default the zone's."""
    propagation_seconds: Positive = 900
    """The longest wait for the name servers."""
    validity_days: Annotated[int, Field(ge=1, le=3650)] = 365
    """Of the private CA's certificates."""
    backup: Backup | None = None

    @model_validator(mode="after")
    def _can_choose_validity(self) -> Self:
        if self.chosen("validity_days") and self.directory != PRIVATE:
            raise ValueError("An ACME server decides how long its certificates last. Leave out validity_days")
        return self


class CertBotSettings(IssuerSettings):
    certificates: dict[Name, Certificate] = Field(default_factory=dict)
    """In place of `domains`: several, by name."""
    domains: _Domains = ()
    """Short for one certificate, named after the host."""
    reload: Many[_Unit] = ()
    """For each certificate that names no units."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if bool(self.domains) == bool(self.certificates):
            raise ValueError("Give domains or certificates, and not both")
        return self


class IssuerArgs(TypedDict, total=False):
    email: str
    directory: str
    key_type: Literal["ecdsa", "rsa"]
    name_servers: Sequence[str]
    propagation_seconds: int
    validity_days: int
    backup: Backup | Mapping[str, Any]


class CertBotArgs(IssuerArgs, total=False):
    certificates: Mapping[str, Certificate | Mapping[str, Any] | Sequence[str]]
    domains: Sequence[str]
    reload: Sequence[str]
