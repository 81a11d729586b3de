"""Docker on each node: its package, its configuration, and the certificates of its API."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Input, Output

from rackwright.clouds.base import Machine
from rackwright.config.documents import without_nulls
from rackwright.config.types import is_address, listed
from rackwright.distributions.base import Cluster
from rackwright.distributions.swarm.settings import SwarmSettings
from rackwright.model.outputs import gather, now_or_later
from rackwright.model.traffic import CONTROL
from rackwright.remote import Script, staged
from rackwright.remote.meaning import Risk, announce_risks
from rackwright.remote.site import PACKAGES, SOURCES
from rackwright.state.history import digest
from rackwright.state.migrations import variable_digests_of_0_2
from rackwright.state.previous import LOCAL_COMMAND

API_PORT = 2376
_SETTING_OF_VARIABLE = {"CONFIG": "daemon_configuration", "MTU": "mtu", "UPDATES": "updates"}
"""The settings behind the variables of configure.sh."""


def _daemon_json(own: Mapping[str, Any], hub_mirror: str | None) -> str:
    """Return the user's keys for daemon.json, with the site's mirror of Docker Hub after any of their own."""
    config = without_nulls(own)
    if hub_mirror:
        # Docker adds /v2 itself.
        mirrors = [*listed(config.get("registry-mirrors", [])), hub_mirror.removesuffix("/v2")]
        config["registry-mirrors"] = list(dict.fromkeys(mirrors))
    return json.dumps(config)


class Daemons:
    """Builds the scripts that install and configure Docker on a swarm's nodes, and the CA for `tls_api`."""

    credentials: Output[dict[str, str]] | None = None
    """The files, by name, that a client needs in its DOCKER_CERT_PATH. None without `tls_api`."""

    def __init__(self, settings: SwarmSettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        self._tls: dict[str, list[Output[str]]] = {}
        hub = cluster.site.registry_mirrors.get("docker.io")
        self._config = now_or_later([settings.daemon_configuration, hub], lambda known: _daemon_json(*known))
        if others := sorted(cluster.site.registry_mirrors.keys() - {"docker.io"}):
            pulumi.log.warn(
                f"site.registry_mirrors: Docker has mirrors only for docker.io, so the swarm pulls from "
                f"{', '.join(others)} directly. Put the mirror's host in those images' names.",
                cluster.component,
            )
        if settings.tls_api:
            from rackwright.services.certificates.private_ca import PrivateCa

            days = settings.tls_api.validity_days
            self._ca = PrivateCa(f"{cluster.name}:docker", "ecdsa", days, cluster.component)
            certificate, _, key = self._ca.issue("client", purposes=["client_auth"])
            files = {"ca.pem": self._ca.certificate, "cert.pem": certificate, "key.pem": key}
            self.credentials = gather(files, secret=True)

    @property
    def version_pattern(self) -> str:
        """The `version` setting as a wildcard for the package manager, or "" for the newest."""
        version = self._settings.version
        if version is None:
            return ""
        is_full_version = version.count(".") == 2
        return f"{version}-*" if is_full_version else f"{version}.*"

    def installation(self) -> Script:
        """Return the script that installs Docker on a host that lacks it."""
        settings = self._settings
        return Script.packaged(
            PACKAGES,
            SOURCES,
            "distributions/swarm/scripts/install.sh",
            PACKAGE=settings.package,
            VERSION=self.version_pattern,
            REPOSITORY=settings.repository,
        )

    def _server_files(self, machine: Machine) -> list[Output[str]]:
        """Issue a manager's certificate, and return the CA certificate, that certificate and its key.

        It is valid only for a server, so it cannot be used to log in to another manager.
        """
        endpoint = self._cluster.endpoint
        known = [machine.address, machine.public_address, endpoint.internal, endpoint.public]
        names = gather([machine.name, *known, *self._cluster.names]).apply(lambda each: sorted(set(each)))
        certificate, _, key = self._ca.issue(
            f"manager-{machine.name}",
            domains=names.apply(lambda each: [name for name in each if not is_address(name)]),
            addresses=names.apply(lambda each: [name for name in each if is_address(name)]),
            purposes=["server_auth"],
        )
        return [self._ca.certificate, certificate, key]

    def _shared(self) -> dict[str, Any]:
        """Return the daemon settings that all nodes share, except those left at their defaults."""
        return self._settings.chosen("daemon_configuration", "mtu")

    def configuration(self, role: str, machine: Machine) -> Script:
        """Return the script that stages Docker's settings on a node."""
        settings = self._settings
        if role == CONTROL and settings.tls_api:
            self._tls[machine.name] = self._server_files(machine)
        tls = self._tls.get(machine.name, [])
        return Script.packaged(
            "distributions/swarm/scripts/api.sh",
            "distributions/swarm/scripts/member.sh",
            "distributions/swarm/scripts/staging.sh",
            "distributions/swarm/scripts/configure.sh",
            settings=[self._shared(), tls[:2], settings.end_adopted_on_destroy],
            CONFIG=self._config,
            ADDRESS=machine.address,
            MTU=settings.mtu or "",
            TLS=tls[:2],
            TLS_KEY=tls[2] if tls else "",
            PORT=API_PORT,
            UPDATES=settings.updates or "",
            ENDS_SWARM=settings.end_adopted_on_destroy,
        )

    def digests(self) -> dict[str, Input[str]]:
        """Return a digest of each setting that makes Docker restart, by its variable in configure.sh."""
        settings = self._settings
        values = {"CONFIG": self._config, "MTU": str(settings.mtu or ""), "UPDATES": settings.updates or ""}
        return {name: digest(value) for name, value in values.items()}

    def announce_risks(self, step: str, machine: Machine) -> None:
        """Tell a review which settings make a step restart Docker, by comparing with those of one machine."""

        def risks(now: Mapping[str, str]) -> list[Risk]:
            prepare = f"{machine.resource_name}:prepare"
            before = staged.notes_of(prepare) or variable_digests_of_0_2(prepare, now)
            changed = [_SETTING_OF_VARIABLE[name] for name in now if before.get(name, now[name]) != now[name]]
            if "daemon_configuration" in changed and "docker.io" in self._cluster.site.registry_mirrors:
                changed[0] = "daemon_configuration or site"
            return [Risk("", settings=changed)]

        announce_risks(LOCAL_COMMAND, step, self.digests(), risks)

    def restart_inputs(self, nodes: Sequence[str]) -> Input[Any]:
        """Return everything that Docker on these nodes reads only when it starts."""
        certificates = [self._tls[node][1] for node in nodes if node in self._tls]
        return [self._shared(), self._cluster.site.script().tracked, certificates]
