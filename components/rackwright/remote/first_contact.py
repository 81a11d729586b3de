"""Pinning the host key of a new machine, with no lasting secret in its user data.

The user data holds a throwaway ECDSA key that only the first step trusts. That step has the machine
make its own ed25519 key, which every later step pins, and the next step removes the throwaway.
"""

from dataclasses import replace
from typing import Any

import pulumi_tls as tls
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from pulumi import Input, ResourceOptions

from rackwright.outputs import gather
from rackwright.past import past
from rackwright.remote.cluster_step import ClusterStep
from rackwright.remote.host import Host
from rackwright.remote.script import Script
from rackwright.seed import Seed

RETIRE_THROWAWAY = Script.packaged("remote/scripts/sshd.sh", "remote/scripts/retire-throwaway.sh")


class ThrowawayKey:
    """With a seed it is no resource, unless it is one already."""

    def __init__(self, name: str, opts: ResourceOptions, seed: Seed | None = None) -> None:
        self.public: Input[str]
        if seed and not past().has("tls:index/privateKey:PrivateKey", name):
            # 255 bits lie below the order of the curve.
            own = ec.derive_private_key(int.from_bytes(seed.derive(name)) >> 1, ec.SECP256R1())
            self.public = own.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
            text = own.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
            self.private = gather(text.decode(), secret=True)
        else:
            key = tls.PrivateKey(name, algorithm="ECDSA", ecdsa_curve="P256", opts=opts)
            self.public = key.public_key_openssh.apply(str.strip)
            self.private = key.private_key_openssh
        self.cloud_config: dict[str, Any] = {
            "ssh_deletekeys": True,
            "ssh_keys": {"ecdsa_private": self.private, "ecdsa_public": self.public},
        }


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
