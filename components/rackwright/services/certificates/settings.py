"""The settings of the `CertBot` component."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.types import (
    Domain,
    Keyed,
    Many,
    NodeName,
    Positive,
    Text,
    Word,
    as_word,
    is_address,
    matching,
)
from rackwright.services.backup import Backup
from rackwright.services.dns import names

PRIVATE = "private"
DELIVERY = "services/certificates/scripts/delivery.sh"
"""The script that sets a host up to hand its certificates to a cluster."""
_DIRECTORIES = {
    "letsencrypt": "https://acme-v02.api.letsencrypt.org/directory",
    "staging": "https://acme-staging-v02.api.letsencrypt.org/directory",
    PRIVATE: PRIVATE,
}
LETS_ENCRYPT = (_DIRECTORIES["letsencrypt"], _DIRECTORIES["staging"])
_PRIVATE_TOP_LEVEL = (
    "arpa",
    "corp",
    "home",
    "internal",
    "intranet",
    "lan",
    "local",
    "localdomain",
    "localhost",
)


def _subject(typed: str) -> str:
    """Return a certificate's domain in normal form. It must be a host name or a wildcard."""
    name = names.normal(typed)
    if is_address(name) or "_" in name or "*" in name.removeprefix("*."):
        raise ValueError("Give a host name, or *. and a domain")
    return name


def _known_directory(value: Any) -> Any:
    return _DIRECTORIES.get(as_word(value), value) if isinstance(value, str) else value


Domains = Annotated[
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


def for_lets_encrypt(domains: Sequence[str]) -> tuple[str, ...]:
    """Return the names to order from Let's Encrypt. Raise `ValueError` for one that it does not certify.

    It rejects a name that a wildcard of the same order covers, so those are left out.
    """
    for domain in domains:
        _, dot, top = domain.removeprefix("*.").rpartition(".")
        if not dot or top in _PRIVATE_TOP_LEVEL:
            raise ValueError(
                f"Let's Encrypt certifies only names below a public domain, and {domain} is not one. "
                "Set directory to private, or to the URL of your own ACME server"
            )
    return tuple(each for each in domains if each[0] == "*" or f"*.{each.partition('.')[2]}" not in domains)


class Certificate(Model):
    """One certificate of a `CertBot`. A domain, or a list of them, is short for its `domains`."""

    domains: Annotated[Domains, Field(min_length=1, max_length=100)]
    """The fully qualified names that the certificate is valid for, at most 100. A name may start with
    `*.`.
    """
    reload: Many[_Unit] = ()
    """The systemd units to reload when the certificate changes. The default is the `CertBot`'s `reload`."""
    email: _Email | None = None
    """The email address of the ACME account for this certificate. The default is the `CertBot`'s `email`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"domains": data} if isinstance(data, str | list | tuple) else data


class IssuerSettings(Model):
    """The settings that say how certificates are issued, whichever domains they are for."""

    email: _Email | None = None
    """The email address of the ACME account. By default the account is registered without one."""
    directory: _Directory = _DIRECTORIES["letsencrypt"]
    """The CA: `letsencrypt`, its `staging` server, the URL of another ACME directory, or `private` for a CA
    that Rackwright creates. By using an ACME directory you accept its terms.
    """
    key_type: Word[Literal["ecdsa", "rsa"]] = "ecdsa"
    """The type of the certificates' private keys."""
    name_servers: Many[Domain] = ()
    """The name servers that must all serve a DNS-01 challenge before the CA is asked to check it. The default
    is the zone's name servers. If the host cannot reach those on port 53, name a resolver that it can reach.
    """
    propagation_delay_seconds: Annotated[int, Field(ge=0)] | None = None
    """How long to give a challenge to reach the servers that the host cannot ask, in seconds. The default is
    0 for RFC 2136, and 60 for the DNS services, whose servers share each address among many places.
    """
    propagation_seconds: Positive = 900
    """The longest time to wait for the name servers to serve a challenge, in seconds."""
    validity_days: Annotated[int, Field(ge=1, le=3650)] = 365
    """How many days the certificates of a private CA are valid. It needs `directory: private`."""
    backup: Backup | None = None
    """Scheduled backups of certbot's accounts and certificates. A new machine restores the latest snapshot
    automatically.
    """

    def issuer_arguments(self) -> dict[str, Any]:
        """Return those of these settings that are set, as keyword arguments for a `CertBot`."""
        return {key: getattr(self, key) for key in self.model_fields_set & set(IssuerSettings.model_fields)}

    @model_validator(mode="after")
    def _can_choose_validity(self) -> Self:
        if self.chosen("validity_days") and self.directory != PRIVATE:
            raise ValueError("An ACME server decides how long its certificates last. Leave out validity_days")
        return self


class CertBotSettings(IssuerSettings):
    """The settings of a `CertBot`. Exactly one of `certificates` and `domains` must be set."""

    certificates: Keyed[NodeName, Certificate] = Field(default_factory=dict)
    """The certificates by name, instead of `domains`. On a Salt master, each must have the name of the minion
    that gets it.
    """
    domains: Domains = ()
    """The fully qualified names of a single certificate, which is named after the host. Give either this or
    `certificates`.
    """
    reload: Many[_Unit] = ()
    """The systemd units to reload when a certificate changes, for each certificate that names none of its
    own. A unit that is not running is skipped.
    """

    @model_validator(mode="after")
    def _domains_or_certificates(self) -> Self:
        if bool(self.domains) == bool(self.certificates):
            raise ValueError("Give domains or certificates, and not both")
        return self


class IssuerArgs(TypedDict, total=False):
    """The keyword arguments that `IssuerSettings` describes."""

    email: str
    directory: str
    key_type: Literal["ecdsa", "rsa"]
    name_servers: Sequence[str]
    propagation_delay_seconds: int
    propagation_seconds: int
    validity_days: int
    backup: Backup | Mapping[str, Any]


class CertBotArgs(IssuerArgs, total=False):
    """The keyword arguments of `CertBot`. `CertBotSettings` describes them."""

    certificates: Mapping[str, Certificate | Mapping[str, Any] | Sequence[str]]
    domains: Sequence[str]
    reload: Sequence[str]
