"""The lab's two CAs, which are generated each time a lab starts."""

from dataclasses import dataclass
from pathlib import Path

from rackwright_lab import addresses
from rackwright_lab.paths import RUN


@dataclass(frozen=True)
class CertificateAuthority:
    """A CA, with the one server certificate that it issues."""

    name: str
    server_names: tuple[str, ...]

    @property
    def certificate(self) -> Path:
        return RUN / f"{self.name}-ca.pem"

    @property
    def server(self) -> Path:
        """The PEM file with the private key and the certificate for all of `server_names`."""
        return RUN / f"{self.name}-server.pem"

    def create(self) -> None:
        import trustme

        authority = trustme.CA(organization_name=f"Rackwright lab, {self.name}")
        authority.cert_pem.write_to_path(self.certificate)
        authority.issue_cert(*self.server_names).private_key_and_cert_chain_pem.write_to_path(self.server)


PUBLIC = CertificateAuthority("public", addresses.PUBLIC_NAMES)
"""The CA that every host trusts, as it would a public CA."""

PRIVATE = CertificateAuthority("private", (addresses.PRIVATE_MIRROR, addresses.SERVICES))
"""The CA that represents an organisation's own. It signs for OpenStack and the private mirror."""
