"""Reads the `hover:` and `certbot:` pillar files of salt-openstack as Rackwright's settings.

Each file is named after a host: the one whose addresses go into DNS, or the master that runs certbot.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from rackwright.config import Model, parse, refuse
from rackwright.config.documents import load_yaml
from rackwright.config.types import Interface, Keyed, Line, Many, NodeName, Word, read_file
from rackwright.model.node_plan import checked_node_name
from rackwright.services.certificates.settings import Certificate
from rackwright.services.dns.backends import TotpSecret
from rackwright.services.dns.names import ZoneName, is_within


class _Addresses(Model):
    """The `a_records` or `aaaa_records` of a domain."""

    interface: Interface
    """The network interface whose address the records get."""
    hosts: Annotated[Many[Line], Field(min_length=1)]
    """The names of the records."""


class _Account(Model):
    """One domain's section under `hover:`."""

    username: Line | None = None
    """The user name of the Hover account."""
    password: Line | None = None
    """The password of the Hover account."""
    totp_secret: TotpSecret | None = None
    """The base32 key that Hover shows when you add an authenticator app."""
    a_records: _Addresses | None = None
    """The dynamic A records of the host that the file is named after."""
    aaaa_records: _Addresses | None = None
    """The dynamic AAAA records of the host that the file is named after."""


class _Certificate(Certificate):
    """One minion's section under `certbot.certs`."""

    challenge: Word[Literal["hover-dns"]] = "hover-dns"
    """The kind of ACME challenge. Only `hover-dns` is supported."""
    hover_domain: ZoneName | None = None
    """The zone at Hover that must contain all of the certificate's domains."""


class _Certbot(Model):
    certs: Annotated[dict[NodeName, _Certificate], Field(min_length=1)]
    """The certificates, each under the name of the minion that gets it."""


class _File(Model):
    hover: Keyed[ZoneName, _Account] = Field(default_factory=dict)
    """The Hover login and the dynamic records of each domain."""
    certbot: _Certbot | None = None
    """The certificates that the master which the file is named after gets for its minions."""


@dataclass
class Pillar:
    """The settings from all pillar files together."""

    logins: dict[str, dict[str, str]] = field(default_factory=dict)
    """The arguments of `Hover`, by domain."""
    dynamic: dict[str, dict[str, list[dict[str, Any]]]] = field(default_factory=dict)
    """The records for `DnsZone.add_dynamic`, by domain and host."""
    certificates: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    """The `certificates` of a CertBot, by the master's name."""
    files: dict[str, Path] = field(default_factory=dict)
    """The file that is named after each host that has dynamic records or certificates."""


def _read(path: Path) -> _File:
    """Parse one pillar file. Refuse it if it uses Jinja or GPG, which only Salt can render."""
    try:
        text = read_file(path)
        lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
        if any("{{" in line or "{%" in line for line in lines) or "BEGIN PGP" in text:
            raise ValueError(
                "Salt's renderers do not run here. Write the values out, or move them to the stack"
            )
        documents = load_yaml(text, as_text=True)
        if len(documents) != 1:
            raise ValueError("Give one YAML document, with hover: or certbot: in it")
    except ValueError as error:
        refuse(str(path), str(error))
    return parse(_File, documents[0], f"{path}:")


def _host(path: Path) -> str:
    """Return the name of the host that a file is named after, which may be fully qualified."""
    return checked_node_name(path.stem, f"{path}:")


def _add_account(pillar: Pillar, path: Path, domain: str, account: _Account) -> None:
    login = pillar.logins.setdefault(domain, {})
    for key, value in account.chosen("username", "password", "totp_secret").items():
        if login.setdefault(key, value) != value:
            refuse(f"{path}:hover.{domain}.{key}", "another pillar file sets a different value. Keep one")
    for kind, addresses in ("A", account.a_records), ("AAAA", account.aaaa_records):
        if addresses:
            # salt-openstack has its users create these records by hand, so they exist already.
            record = {
                "names": addresses.hosts,
                "interface": addresses.interface,
                "types": kind,
                "take_over": True,
            }
            pillar.dynamic.setdefault(domain, {}).setdefault(_host(path), []).append(record)


def _add_certificate(pillar: Pillar, path: Path, minion: str, certificate: _Certificate) -> None:
    where, zone = f"{path}:certbot.certs.{minion}", certificate.hover_domain
    for domain in certificate.domains:
        if zone and not is_within(domain, zone):
            refuse(where, f"{domain} is not in its hover_domain, {zone}")
    own = certificate.chosen(*Certificate.model_fields)
    if pillar.certificates.setdefault(_host(path), {}).setdefault(minion, own) != own:
        refuse(where, "another pillar file sets a different value. Keep one")


def load(paths: Sequence[Path]) -> Pillar:
    """Read and merge pillar files. Refuse two that disagree about a login or a certificate."""
    pillar = Pillar()
    for path in dict.fromkeys(path.expanduser() for path in paths):
        file = _read(path)
        for domain, account in file.hover.items():
            _add_account(pillar, path, domain, account)
        for minion, certificate in (file.certbot.certs if file.certbot else {}).items():
            _add_certificate(pillar, path, minion, certificate)
        if file.certbot or any(each.a_records or each.aaaa_records for each in file.hover.values()):
            pillar.files[_host(path)] = path
    return pillar
