"""Pinning the host key of a new machine, with no lasting secret in its user data.

The user data holds a throwaway ECDSA key that only the first step trusts. That step has the machine
make its own ed25519 key, which every later step pins, and the next step removes the throwaway.
"""

from dataclasses import replace
from typing import Any

import pulumi_tls as tls
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from pulumi import Input, Output, ResourceOptions

from rackwright.model.outputs import derive
from rackwright.remote.cluster_step import ClusterStep
from rackwright.remote.host import Host
from rackwright.remote.script import Script

RETIRE_THROWAWAY = Script.packaged("remote/scripts/sshd.sh", "remote/scripts/retire-throwaway.sh")


class FirstKey:
    """A host key that a machine gets in its user data."""

    public: Output[str]
    private: Output[str]

    @property
    def cloud_config(self) -> dict[str, Any]:
        return {
            "ssh_deletekeys": True,
            "ssh_keys": {"ecdsa_private": self.private, "ecdsa_public": self.public},
        }


class ThrowawayKey(FirstKey):
    """A one-time host key that is a resource. It stays the same until that resource is replaced."""

    def __init__(self, name: str, opts: ResourceOptions) -> None:
        key = tls.PrivateKey(name, algorithm="ECDSA", ecdsa_curve="P256", opts=opts)
        self.public = key.public_key_openssh.apply(str.strip)
        self.private = key.private_key_openssh


class DerivedKey(FirstKey):
    """A one-time host key that follows from 32 secret bytes. No two machines may be given the same."""

    def __init__(self, secret: Input[bytes]) -> None:
        key = derive(secret, _key_from)
        self.public = Output.unsecret(derive(key, _public_text))
        self.private = derive(key, _private_text, secret=True)


def _key_from(secret: bytes) -> ec.EllipticCurvePrivateKey:
    # 255 bits lie below the order of the curve.
    return ec.derive_private_key(int.from_bytes(secret) >> 1, ec.SECP256R1())


def _public_text(key: ec.EllipticCurvePrivateKey) -> str:
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def _private_text(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()


def pin(name: str, host: Host, timeout_seconds: int, opts: ResourceOptions) -> Host:
    """Take a host that is known by its throwaway key, and return it known by its own.

    This goes through OpenSSH because pulumi-command tries the handshake through a bastion only once,
    which fails a machine whose sshd is up before its keys are.
    """
    script = Script.packaged(
        "remote/scripts/sshd.sh",
        "remote/scripts/first-contact.sh",
        NODE=host.name,
        LOGIN=host.user,
        TIMEOUT=timeout_seconds,
    )
    step = ClusterStep(name, host.name, [host], script, triggers=[host.id], opts=opts)
    # The login is kept with the key, so that an edit which changes it leaves this machine reachable.
    user = step.stdout.apply(lambda line: line.partition(" ")[0])
    key = step.stdout.apply(lambda line: line.partition(" ")[2])
    return replace(host, user=user, host_key=key, ready=(step,))
