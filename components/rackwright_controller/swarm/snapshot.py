"""Reads which manager a snapshot is from, and judges whether it can be restored."""

import base64
from collections.abc import Collection
from dataclasses import dataclass

from rackwright_controller.errors import Failure
from rackwright_controller.parsing import parse_json


@dataclass(frozen=True)
class _Description:
    """What `describe_snapshot` prints. The files are in base64."""

    certificate: str
    peers: str
    is_locked: bool


@dataclass(frozen=True)
class _Peer:
    node_id: str
    addr: str


def _common_name(certificate: bytes) -> str:
    # Imported here, since few steps need it.
    from cryptography import x509

    try:
        subject = x509.load_pem_x509_certificate(certificate).subject
        return str(subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)[0].value)
    except (ValueError, IndexError):
        raise Failure("the snapshot's certificate cannot be read", "Set restore to another one") from None


def restorable_address(description: str, addresses: Collection[str]) -> str:
    """Return the address of the manager that a snapshot is from, or refuse to restore the snapshot.

    The address must be one of `addresses`, since Raft keeps it whatever the new manager is told to advertise.
    """
    snapshot = parse_json(_Description, description, "the snapshot")
    if snapshot.is_locked:
        raise Failure("the snapshot is of a locked swarm", "Restore it by hand, with the unlock key")
    node_id = _common_name(base64.b64decode(snapshot.certificate))
    peers = parse_json(list[_Peer], base64.b64decode(snapshot.peers).decode(errors="replace"), "the snapshot")
    address = next((peer.addr.rpartition(":")[0] for peer in peers if peer.node_id == node_id), None)
    if address is None:
        raise Failure("the snapshot does not tell its manager's address", "Set restore to another one")
    if address not in addresses:
        raise Failure(
            f"the snapshot is from the manager at {address}, and only one with that address can replace it",
            "Give one of the managers that address, or set restore to a snapshot of another manager",
        )
    return address
