"""A private CA, made with pulumi-tls. All private keys are secrets in the stack's state."""

from collections.abc import Sequence

import pulumi_tls as tls
from pulumi import Output, Resource, ResourceOptions

_CA_HOURS = 20 * 365 * 24
_LONGEST_COMMON_NAME = 64


class PrivateCa:
    """A private CA that is valid for 20 years. Its `certificate` attribute is its own certificate in PEM.

    `key_type`, which is `ecdsa` or `rsa`, and `validity_days` apply to the certificates that it issues.
    """

    def __init__(self, name: str, key_type: str, validity_days: int, parent: Resource) -> None:
        self._name, self._key_type, self._validity_days = name, key_type, validity_days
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

    def issue(
        self,
        certificate: str,
        domains: Sequence[str] | Output[list[str]] = (),
        addresses: Output[list[str]] | None = None,
        purposes: Sequence[str] = ("server_auth", "client_auth"),
    ) -> list[Output[str]]:
        """Issue a certificate, and return it, the CA's certificate and the private key, each in PEM form.

        `certificate` is its name within this CA. A `pulumi up` in the last third of its life renews it.
        """
        name, rsa = f"{self._name}:certificate:{certificate}", self._key_type == "rsa"
        hours = self._validity_days * 24
        # Renewing is a replacement, which a protected parent would otherwise forbid.
        options = ResourceOptions.merge(self._options, ResourceOptions(protect=False))
        key = tls.PrivateKey(name, algorithm="RSA" if rsa else "ECDSA", ecdsa_curve="P256", opts=options)
        first = certificate if isinstance(domains, Output) or not domains else domains[0]
        request = tls.CertRequest(
            name,
            private_key_pem=key.private_key_pem,
            subject={"common_name": first if len(first) <= _LONGEST_COMMON_NAME else certificate},
            dns_names=domains,
            ip_addresses=addresses,
            opts=options,
        )
        key_uses = ["digital_signature", "key_encipherment"] if rsa else ["digital_signature"]
        signed = tls.LocallySignedCert(
            name,
            cert_request_pem=request.cert_request_pem,
            ca_private_key_pem=self._key.private_key_pem,
            ca_cert_pem=self.certificate,
            allowed_uses=[*key_uses, *purposes],
            validity_period_hours=hours,
            early_renewal_hours=hours // 3,
            opts=options,
        )
        return [signed.cert_pem, self.certificate, key.private_key_pem]
