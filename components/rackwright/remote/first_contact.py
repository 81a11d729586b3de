"""Pinning the host key of a new machine, with no lasting secret in its user data.

The user data holds a throwaway ECDSA key that only the first step trusts. That step has the machine
make its own ed25519 key, which every later step pins, and the next step removes the throwaway.
"""

from dataclasses import replace
from typing import Any

import pulumi_tls as tls
from pulumi import Output, ResourceOptions

from rackwright.remote.cluster_step import ClusterStep
from rackwright.remote.host import Host
from rackwright.remote.script import Script

RETIRE_THROWAWAY = Script.packaged("remote/scripts/sshd.sh", "remote/scripts/retire-throwaway.sh")


class ThrowawayKey:
    def __init__(self, name: str, opts: ResourceOptions) -> None:
        key = tls.PrivateKey(name, algorithm="ECDSA", ecdsa_curve="P256", opts=opts)
        self.public: Output[str] = key.public_key_openssh.apply(str.strip)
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
    answer = step.stdout.apply(lambda line: line.split(" ", 1))
    return replace(host, user=answer[0], host_key=answer[1], ready=(step,))
