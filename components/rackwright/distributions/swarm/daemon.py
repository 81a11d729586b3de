"""Docker on each node: its package, its configuration, and the certificates of its API."""

import json
from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output

from rackwright.clouds.base import Machine
from rackwright.config.types import is_address
from rackwright.distributions.base import Cluster
from rackwright.distributions.swarm.settings import SwarmSettings
from rackwright.model.outputs import gather, now_or_later
from rackwright.model.traffic import CONTROL
from rackwright.remote import Script
from rackwright.remote.site import PACKAGES, SOURCES

API_PORT = 2376


class Daemons:
    credentials: Output[dict[str, str]] | None = None
    """The files of a DOCKER_CERT_PATH."""

    def __init__(self, settings: SwarmSettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        self._tls: dict[str, list[Output[str]]] = {}
        if settings.tls_api:
            from rackwright.services.certificates.private_ca import Authority

            days = settings.tls_api.validity_days
            self._authority = Authority(f"{cluster.name}:docker", "ecdsa", days, cluster.component)
            certificate, _, key = self._authority.issue("client", purposes=["client_auth"])
            files = {"ca.pem": self._authority.certificate, "cert.pem": certificate, "key.pem": key}
            self.credentials = gather(files, secret=True)

    @property
    def version_pattern(self) -> str:
        version = self._settings.version
        return "" if version is None else f"{version}-*" if version.count(".") == 2 else f"{version}.*"

    def installation(self) -> Script:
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
        """A manager's certificate cannot log in to another manager."""
        endpoint = self._cluster.endpoint
        known = [machine.address, machine.public_address, endpoint.internal, endpoint.public]
        names = gather([machine.name, *known, *self._cluster.names]).apply(lambda each: sorted(set(each)))
        certificate, _, key = self._authority.issue(
            f"manager-{machine.name}",
            domains=names.apply(lambda each: [name for name in each if not is_address(name)]),
            addresses=names.apply(lambda each: [name for name in each if is_address(name)]),
            purposes=["server_auth"],
        )
        return [self._authority.certificate, certificate, key]

    def _shared(self) -> dict[str, Any]:
        return self._settings.chosen("daemon_configuration", "mtu")

    def configuration(self, role: str, machine: Machine) -> Script:
        settings = self._settings
        if role == CONTROL and settings.tls_api:
            self._tls[machine.name] = self._server_files(machine)
        tls = self._tls.get(machine.name, [])
        # Docker can mirror no registry but its own.
        hub = self._cluster.site.registry_mirrors.get("docker.io")
        mirrors = {} if hub is None else {"registry-mirrors": [hub]}
        return Script.packaged(
            "distributions/swarm/scripts/api.sh",
            "distributions/swarm/scripts/member.sh",
            "distributions/swarm/scripts/staging.sh",
            "distributions/swarm/scripts/configure.sh",
            settings=[self._shared(), tls[:2], settings.end_adopted_on_destroy],
            CONFIG=now_or_later(mirrors | settings.daemon_configuration, json.dumps),
            ADDRESS=machine.address,
            MTU=settings.mtu or "",
            TLS=tls[:2],
            TLS_KEY=tls[2] if tls else "",
            PORT=API_PORT,
            UPDATES=settings.updates or "",
            ENDS_SWARM=settings.end_adopted_on_destroy,
        )

    def restart_inputs(self, nodes: Sequence[str]) -> Input[Any]:
        """All that Docker reads only when it starts."""
        certificates = [self._tls[node][1] for node in nodes if node in self._tls]
        return [self._shared(), self._cluster.site.script().tracked, certificates]
