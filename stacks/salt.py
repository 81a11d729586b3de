"""A fleet that Salt manages. What it runs is up to the user's own states."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright.config import Model, parse
from rackwright.config.model import spelling
from rackwright.config.types import Many
from rackwright.services.dns import names
from rackwright.services.salt import pillar_files
from stacks import config
from stacks.environment import checked
from stacks.services import Master, Services, WithServices


class Salt(WithServices):
    salt_master: Master
    pillar_files: Many[Path] = ()
    """Of salt-openstack, to take zones and certificates from."""


class _Files(Model):
    pillar_files: Many[Path] = ()


class _Domain(Model):
    domain: names.ZoneName


def _section(settings: Any, name: str) -> dict[str, Any]:
    """Whatever is wrong with it is reported when the whole is checked."""
    given = settings.items() if isinstance(settings, Mapping) else ()
    return {key: value for key, value in given if spelling(key) == spelling(name) and value}


def _zone_names(settings: Mapping[str, Any]) -> dict[str, str]:
    """The stack's own name for each domain."""
    return {
        parse(_Domain, _section(zone, "domain"), f"{config.root()}dns.{name}").domain: name
        for zones in _section(settings, "dns").values()
        if isinstance(zones, Mapping)
        for name, zone in zones.items()
    }


def _with_files(settings: Mapping[str, Any]) -> Any:
    pillar = pillar_files.load(parse(_Files, _section(settings, "pillar_files"), config.root()).pillar_files)
    named = _zone_names(settings) if pillar.logins else {}
    loaded = {
        "dns": {
            named.get(domain, domain.replace(".", "-")): {
                "domain": domain,
                "hover": login,
                "dynamic": pillar.dynamic.get(domain),
            }
            for domain, login in pillar.logins.items()
        },
        "certbot": {host: {"host": host, "certificates": each} for host, each in pillar.certificates.items()},
    }
    return config.overlay(loaded, settings)


def run(settings: Mapping[str, Any]) -> None:
    Services(checked(Salt, _with_files(settings))).finish()
