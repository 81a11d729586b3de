"""Pins the SSH host key of a new machine, without leaving a lasting secret in its user data.

The user data holds a one-time (throwaway) ECDSA host key, which only the first step trusts. That step has the
machine generate its own ed25519 key, which every later step pins. The next step removes the one-time key.
"""

from dataclasses import replace
from typing import Any

import pulumi_tls as tls
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from pulumi import Input, Output, ResourceOptions

from rackwright.model.outputs import derive
from rackwright.remote import staged
from rackwright.remote.host import Host
from rackwright.remote.meaning import QUIET
from rackwright.remote.script import Script

RETIRE_THROWAWAY = Script.packaged("remote/scripts/sshd.sh", "remote/scripts/retire-throwaway.sh")
"""The script that removes the one-time host key from a machine, once its own key is pinned."""


class FirstKey:
    """A one-time SSH host key, which a machine gets in its user data."""

    public: Output[str]
    private: Output[str]

    @property
    def cloud_config(self) -> dict[str, Any]:
        """The cloud-config keys that install this host key, and delete those of the image."""
        return {
            "ssh_deletekeys": True,
            "ssh_keys": {"ecdsa_private": self.private, "ecdsa_public": self.public},
        }


class ThrowawayKey(FirstKey):
    """A one-time host key that is a `tls.PrivateKey`. It stays the same until that resource is replaced."""

    def __init__(self, name: str, opts: ResourceOptions) -> None:
        key = tls.PrivateKey(name, algorithm="ECDSA", ecdsa_curve="P256", opts=opts)
        self.public = key.public_key_openssh.apply(str.strip)
        self.private = key.private_key_openssh


class DerivedKey(FirstKey):
    """A one-time host key that is derived from 32 secret bytes. Each machine must get different bytes."""

    def __init__(self, secret: Input[bytes]) -> None:
        key = derive(secret, _key_from)
        self.public = Output.unsecret(derive(key, _public_text))
        self.private = derive(key, _private_text, secret=True)


def _key_from(secret: bytes) -> ec.EllipticCurvePrivateKey:
    # Dropping one bit leaves a 255-bit number, which is always below the order of the curve.
    return ec.derive_private_key(int.from_bytes(secret) >> 1, ec.SECP256R1())


def _public_text(key: ec.EllipticCurvePrivateKey) -> str:
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def _private_text(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


def pin(name: str, host: Host, timeout_seconds: int, opts: ResourceOptions) -> Host:
    """Wait for a new machine, and return its host with the machine's own host key pinned.

    `host` has the one-time key as its `host_key`, and its cloud's `handover`.
    """
    script = Script.packaged(
        "remote/scripts/sshd.sh",
        "remote/scripts/first-contact.sh",
        NODE=host.name,
        LOGIN=host.user,
        TIMEOUT=timeout_seconds,
    )
    step = staged.script_step(name, host, script, triggers=[host.id], meaning=QUIET, opts=opts)
    # The user is stored with the key, so that this machine stays reachable if an edit changes the user.
    user = step.stdout.apply(lambda line: line.partition(" ")[0])
    key = step.stdout.apply(lambda line: line.partition(" ")[2])
    return replace(host, user=user, host_key=key, ready=(step,))
