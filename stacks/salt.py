"""The `salt` program: a fleet of machines without a cluster. The user's own states decide what it runs."""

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
    """The config of the `salt` program."""

    salt_master: Master
    """The Salt master, a component named `salt`. The `salt` program requires it, and it is optional in the
    others.
    """
    pillar_files: Many[Path] = ()
    """The paths of `hover:` and `certbot:` pillar files of salt-openstack, from which the `salt` program
    takes zones and certificates. Each file must be named after its host, and the stack's own keys override
    the files.
    """


class _Files(Model):
    """The one key that has to be read before the rest of the config can be validated."""

    pillar_files: Many[Path] = ()
    """The paths of the pillar files."""


class _Domain(Model):
    """The key of a zone's section that matches it to a domain in the pillar files."""

    domain: names.ZoneName
    """The name of the zone."""


def _section(settings: Any, name: str) -> dict[str, Any]:
    """Return a mapping with only the key `name` of `settings`, in any spelling, or an empty mapping.

    Settings of the wrong type are ignored here. They are reported when the whole config is validated.
    """
    given = settings.items() if isinstance(settings, Mapping) else ()
    return {key: config.from_file(value) for key, value in given if spelling(key) == spelling(name) and value}


def _zone_names(settings: Mapping[str, Any]) -> dict[str, str]:
    """Map the domain of each zone in the config to that zone's key under `dns`."""
    return {
        parse(_Domain, _section(config.from_file(zone), "domain"), f"{config.root()}dns.{name}").domain: name
        for zones in _section(settings, "dns").values()
        if isinstance(zones, Mapping)
        for name, zone in zones.items()
    }


def _with_files(settings: Mapping[str, Any], pillar: pillar_files.Pillar) -> Any:
    """Return the config merged over the zones and certificates that its pillar files describe."""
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
        "certbot": {
            host.replace(".", "-"): {"host": host, "certificates": each}
            for host, each in pillar.certificates.items()
        },
    }
    return config.overlay(loaded, settings)


def run(settings: Mapping[str, Any]) -> None:
    pillar = pillar_files.load(parse(_Files, _section(settings, "pillar_files"), config.root()).pillar_files)
    stack = checked(Salt, _with_files(settings, pillar))
    services = Services(stack)
    # The stack's own keys may have given a file's certificates to another host.
    used = {each.host for each in stack.certbot.values()}.union(
        *(zone.dynamic for zone in stack.dns.values())
    )
    for host, file in pillar.files.items():
        if host in used:
            services.resolve(host, f"{file}, which is named after its host")
    services.finish()
