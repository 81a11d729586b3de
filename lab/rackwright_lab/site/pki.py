"""The lab's two certificate authorities, made anew for each lab."""

from dataclasses import dataclass
from pathlib import Path

from rackwright_lab import addresses
from rackwright_lab.paths import RUN


@dataclass(frozen=True)
class Authority:
    name: str
    server_names: tuple[str, ...]

    @property
    def certificate(self) -> Path:
        return RUN / f"{self.name}-ca.pem"

    @property
    def server(self) -> Path:
        """A key and a certificate for all of `server_names`."""
        return RUN / f"{self.name}-server.pem"

    def create(self) -> None:
        import trustme

        authority = trustme.CA(organization_name=f"Rackwright lab, {self.name}")
        authority.cert_pem.write_to_path(self.certificate)
        authority.issue_cert(*self.server_names).private_key_and_cert_chain_pem.write_to_path(self.server)


PUBLIC = Authority("public", addresses.PUBLIC_NAMES)
"""Every host trusts it, as it would a public CA."""

PRIVATE = Authority("private", (addresses.PRIVATE_MIRROR, addresses.SERVICES))
"""A site's own CA, which signs for OpenStack and the private mirror."""
