"""The certificate resources of the stand-in for pulumi-tls."""

import hashlib
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID

from rackwright_lab.plugins.protocol import Failure, Properties, ResourceType

_SUBJECT = {"organization": x509.NameOID.ORGANIZATION_NAME, "commonName": x509.NameOID.COMMON_NAME}
_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("cert_signing", "crl_signing", "encipher_only", "decipher_only"),
)
_PURPOSES = {
    "server_auth": ExtendedKeyUsageOID.SERVER_AUTH,
    "client_auth": ExtendedKeyUsageOID.CLIENT_AUTH,
}


def _key(pem: str) -> Any:
    return load_pem_private_key(pem.encode(), None)


def _request(inputs: Properties) -> x509.CertificateSigningRequest:
    """Return a certificate signing request for a resource's subject, names and private key."""
    subject = inputs.get("subject", {})
    name = x509.Name(
        [x509.NameAttribute(oid, subject[key]) for key, oid in _SUBJECT.items() if key in subject]
    )
    builder = x509.CertificateSigningRequestBuilder(name)
    names: list[x509.GeneralName] = [x509.DNSName(each) for each in inputs.get("dnsNames", [])]
    names += [x509.IPAddress(ip_address(each)) for each in inputs.get("ipAddresses", [])]
    if names:
        builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=not subject)
    return builder.sign(_key(inputs["privateKeyPem"]), SHA256())


def _sign(
    request: x509.CertificateSigningRequest, issuer: x509.Name, key: Any, inputs: Properties
) -> tuple[str, Properties]:
    """Issue a certificate for a request, and return the resource's id and outputs."""
    uses, start = inputs["allowedUses"], datetime.now(UTC)
    if unknown := set(uses) - {*_USES, *_PURPOSES}:
        raise Failure(f"allowedUses cannot hold {', '.join(unknown)}")
    end, serial = start + timedelta(hours=inputs["validityPeriodHours"]), x509.random_serial_number()
    builder = x509.CertificateBuilder(issuer, request.subject, request.public_key(), serial, start, end)
    builder = builder.add_extension(x509.KeyUsage(*(use in uses for use in _USES)), critical=True)
    is_ca = inputs.get("isCaCertificate", False)
    builder = builder.add_extension(x509.BasicConstraints(is_ca, None), critical=True)
    if purposes := [oid for use, oid in _PURPOSES.items() if use in uses]:
        builder = builder.add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
    identifier: x509.ExtensionType = x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key())
    if is_ca:
        identifier = x509.SubjectKeyIdentifier.from_public_key(request.public_key())
    builder = builder.add_extension(identifier, critical=False)
    for extension in request.extensions:
        builder = builder.add_extension(extension.value, extension.critical)
    pem = builder.sign(key, SHA256()).public_bytes(Encoding.PEM).decode()
    return str(serial), {"certPem": pem, "validityEndTime": end.isoformat()}


class CertRequest(ResourceType):
    outputs = ("certRequestPem",)

    def replaces(self, name: str) -> bool:
        return True

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        pem = _request(inputs).public_bytes(Encoding.PEM)
        return hashlib.sha1(pem).hexdigest(), {"certRequestPem": pem.decode()}


class _Certificate(ResourceType):
    outputs = ("certPem", "validityEndTime")

    def replaces(self, name: str) -> bool:
        return name != "earlyRenewalHours"

    def outdated(self, state: Properties, inputs: Properties) -> list[str]:
        horizon = datetime.now(UTC) + timedelta(hours=inputs.get("earlyRenewalHours", 0))
        return ["readyForRenewal"] if datetime.fromisoformat(state["validityEndTime"]) <= horizon else []

    async def update(self, state: Properties, inputs: Properties) -> Properties:
        return {name: state[name] for name in self.outputs}


class SelfSignedCert(_Certificate):
    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        request = _request(inputs)
        return _sign(request, request.subject, _key(inputs["privateKeyPem"]), inputs)


class LocallySignedCert(_Certificate):
    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        authority = x509.load_pem_x509_certificate(inputs["caCertPem"].encode())
        if authority.public_key() != (key := _key(inputs["caPrivateKeyPem"])).public_key():
            raise Failure("x509: provided PrivateKey doesn't match parent's PublicKey")
        return _sign(
            x509.load_pem_x509_csr(inputs["certRequestPem"].encode()), authority.subject, key, inputs
        )
