"""The `CertBot` component: TLS certificates that a host gets and renews by itself."""

from collections.abc import Sequence
from typing import Any, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.config import parse, refuse
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import checked_name
from rackwright.remote import Cleanup, Host, Script, Step
from rackwright.remote.host import HasHost, host_of
from rackwright.remote.meaning import destroys, runs
from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES
from rackwright.remote.timers import TIMERS, removal
from rackwright.salt_master import SaltMaster
from rackwright.services.backup import Backups
from rackwright.services.certificates.private_ca import PrivateCa
from rackwright.services.certificates.settings import (
    LETS_ENCRYPT,
    PRIVATE,
    CertBotArgs,
    CertBotSettings,
    Certificate,
    for_lets_encrypt,
)
from rackwright.services.dns.on_host import CLIENT, client_values


class CertBot(ComponentResource):
    """TLS certificates from an ACME server or a private CA, delivered as files to the hosts that use them.

    `host` is where certbot runs: a `Host`, or a component with one machine, such as a `Bastion`. If it is a
    `SaltMaster`, each certificate is delivered to the minion of the same name. Otherwise the certificates
    stay on `host`.

    `dns` is the zone, or the zones, in which certbot answers DNS-01 challenges. The host gets the credentials
    of only those zones that its domains need. A private CA needs no zone. The other keyword arguments, apart
    from Pulumi's `opts`, are the fields of `CertBotSettings`.

    A timer on the host renews the certificates of an ACME server. Those of a private CA are renewed only by a
    `pulumi up` in the last third of their life.
    """

    folders: dict[str, str]
    """Maps each certificate's name to the folder with its files, on the host that uses the certificate."""
    ca_certificate: Output[str] | None
    """The private CA's certificate in PEM form, or None unless `directory` is `private`."""

    def __init__(
        self,
        name: str,
        *,
        host: Host | HasHost,
        dns: DnsZone | Sequence[DnsZone] = (),
        opts: ResourceOptions | None = None,
        **arguments: Unpack[CertBotArgs],
    ) -> None:
        settings = parse(CertBotSettings, arguments, checked_name(name))
        self._name, self._settings, self._unit = name, settings, f"certbot-{name}"
        self._master = host if isinstance(host, SaltMaster) else None
        wanted = settings.certificates or {host_of(host).name: Certificate(domains=settings.domains)}
        if settings.directory in LETS_ENCRYPT:
            wanted = {each: self._for_lets_encrypt(each, certificate) for each, certificate in wanted.items()}
        private = settings.directory == PRIVATE
        zones = [] if private else self._zones_for([dns] if isinstance(dns, DnsZone) else dns, wanted)
        super().__init__("rackwright:index:CertBot", name, None, opts)
        self._private_ca = (
            PrivateCa(name, settings.key_type, settings.validity_days, self) if private else None
        )

        installed = self._install(host_of(host), zones)
        backups = settings.backup and Backups(f"{installed.name}-{self._unit}", self, settings.backup)
        if backups:
            folder = f"/var/lib/rackwright/{self._unit}"
            installed = backups.install(installed, ["services/certificates/scripts/backup.sh"], folder)
        issued = [self._certify(installed, each, certificate) for each, certificate in wanted.items()]
        if backups:
            backups.begin([installed], issued, {key: each.domains for key, each in wanted.items()})
        self.folders = {
            each: "/etc/ssl/minion" if self._master else f"/etc/ssl/rackwright/{each}" for each in wanted
        }
        self.ca_certificate = self._private_ca.certificate if self._private_ca else None
        self.register_outputs({"folders": self.folders, "ca_certificate": self.ca_certificate})

    def _config_path(self, certificate: str) -> str:
        """Return the config path that an error about this certificate names."""
        if self._settings.certificates:
            return f"{self._name}.certificates.{certificate}"
        return f"{self._name}.domains"

    def _for_lets_encrypt(self, name: str, certificate: Certificate) -> Certificate:
        try:
            return certificate.model_copy(update={"domains": for_lets_encrypt(certificate.domains)})
        except ValueError as error:
            refuse(self._config_path(name), str(error))

    def _zones_for(self, zones: Sequence[DnsZone], wanted: dict[str, Certificate]) -> list[DnsZone]:
        """Return the most specific zone of each domain, and refuse a domain that is in no zone.

        The host gets the credentials of these zones only.
        """
        needed = {}
        for name, certificate in wanted.items():
            for domain in certificate.domains:
                if not (holding := [zone for zone in zones if zone.holds(domain)]):
                    known = (
                        f"{', '.join(zone.domain for zone in zones)} does not"
                        if zones
                        else "no zone is given to"
                    )
                    refuse(
                        self._config_path(name),
                        f"{known} hold {domain}. Write the whole name, or add its zone",
                    )
                nearest = max(holding, key=lambda zone: len(zone.domain))
                needed[nearest.domain] = nearest
        return [needed[domain] for domain in sorted(needed)]

    def _install(self, host: Host, zones: Sequence[DnsZone]) -> Host:
        """Install the renewal program and its timer. Return the host, with that step to wait for."""
        access = [zone.access_for_host() for zone in zones]
        job: dict[str, Any] = {
            "journal": f"/var/lib/rackwright/{self._unit}/challenges",
            "zones": access,
            "name_servers": self._settings.name_servers,
            "propagation_seconds": self._settings.propagation_seconds,
            **self._settings.chosen("propagation_delay_seconds"),
        }
        script = Script.packaged(
            *(PACKAGES, TIMERS, *([CLIENT] if zones else []), "services/certificates/scripts/install.sh"),
            settings=job,
            UNIT=self._unit,
            ACME=bool(zones),
            PROGRAM=source("services/certificates/scripts/renew.sh"),
            **(client_values([each["kind"] for each in access], job) if zones else {}),
        )
        options = ResourceOptions(parent=self, depends_on=[each for zone in zones for each in zone.ready])
        host = host.after(removal(self._name, host, self._unit, options))
        meaning = runs("sets up certbot")
        return host.after(Step(f"{self._name}:install", host, script, meaning=meaning, opts=options))

    def _certify(self, host: Host, name: str, certificate: Certificate) -> Resource:
        """Declare the step that gets and delivers one certificate, and the cleanup that ends its renewal."""
        settings = self._settings
        step = f"{self._name}:certificate:{name}"
        options = ResourceOptions(parent=self)
        script = Script.packaged(
            "services/certificates/scripts/forget.sh", NODE=host.name, UNIT=self._unit, NAME=name
        )
        meaning = destroys("stops renewing {}", name)
        host = host.after(Cleanup(f"{step}:removal", host, script, options, meaning=meaning))
        recipient: Input[str] = host.id
        if self._master:
            minion = self._master.claim_certificate(name, self._name, self._config_path(name))
            host, recipient = host.after(minion.joined), minion.host.id
        values: dict[str, Any] = {
            "DIRECTORY": settings.directory,
            "EMAIL": certificate.email or settings.email or "",
            "KEY_TYPE": settings.key_type,
            "DOMAINS": certificate.domains,
            "RELOAD": certificate.reload or settings.reload,
            "TO_MINION": bool(self._master),
            "GIVEN": self._private_ca.issue(name, certificate.domains) if self._private_ca else [],
        }
        script = Script.packaged(
            "services/certificates/scripts/certificate.sh",
            settings=[values, recipient],
            UNIT=self._unit,
            NAME=name,
            **values,
        )
        issued = Step(step, host, script, meaning=runs("issues the certificate {}", name), opts=options)
        if self._master:
            self._master.before_highstate(issued)
        return issued
