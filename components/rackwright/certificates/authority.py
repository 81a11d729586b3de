"""A private CA, whose keys are in the stack's state."""

from collections.abc import Sequence

import pulumi_tls as tls
from pulumi import Output, Resource, ResourceOptions

from rackwright.certificates.settings import CertBotSettings

_CA_HOURS = 20 * 365 * 24
_LONGEST_COMMON_NAME = 64


class Authority:
    def __init__(self, name: str, settings: CertBotSettings, parent: Resource) -> None:
        self._name, self._settings = name, settings
        self._options = ResourceOptions(parent=parent)
        self._key = tls.PrivateKey(f"{name}:ca", algorithm="ECDSA", ecdsa_curve="P384", opts=self._options)
        own = tls.SelfSignedCert(
            f"{name}:ca",
            private_key_pem=self._key.private_key_pem,
            subject={"common_name": name, "organization": "Rackwright private CA"},
            is_ca_certificate=True,
            allowed_uses=["cert_signing", "crl_signing"],
            validity_period_hours=_CA_HOURS,
            opts=self._options,
        )
        self.certificate = Output.unsecret(own.cert_pem)

    def issue(self, certificate: str, domains: Sequence[str]) -> list[Output[str]]:
        """The certificate, the chain and the key. An `up` in the last third of its life renews it."""
        name, rsa = f"{self._name}:certificate:{certificate}", self._settings.key_type == "rsa"
        hours = self._settings.validity_days * 24
        # Renewing is a replacement, which a protected parent would otherwise forbid.
        options = ResourceOptions.merge(self._options, ResourceOptions(protect=False))
        key = tls.PrivateKey(name, algorithm="RSA" if rsa else "ECDSA", ecdsa_curve="P256", opts=options)
        request = tls.CertRequest(
            name,
            private_key_pem=key.private_key_pem,
            subject={"common_name": domains[0] if len(domains[0]) <= _LONGEST_COMMON_NAME else certificate},
            dns_names=domains,
            opts=options,
        )
        signed = tls.LocallySignedCert(
            name,
            cert_request_pem=request.cert_request_pem,
            ca_private_key_pem=self._key.private_key_pem,
            ca_cert_pem=self.certificate,
            allowed_uses=["digital_signature", *["key_encipherment"] * rsa, "server_auth", "client_auth"],
            validity_period_hours=hours,
            early_renewal_hours=hours // 3,
            opts=options,
        )
        return [signed.cert_pem, self.certificate, key.private_key_pem]
