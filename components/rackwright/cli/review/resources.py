"""What a change means to a resource that is not a step, such as a server or a volume."""

import re
from dataclasses import replace

from rackwright.cli.review.preview import Change, Preview
from rackwright.clouds.meanings import CREATE_MACHINE, DELETE_MACHINE
from rackwright.remote.meaning import QUIET, Meaning
from rackwright.services.dns.command import RECORD


def _usual(noun: str) -> Meaning:
    """Return the usual sentences for a resource whose loss is destructive."""
    return Meaning(
        create=f"adds {noun}",
        again=f"changes {noun}",
        replace=f"deletes and remakes {noun}",
        delete=f"deletes {noun}",
        destructive=["replace", "delete"],
    )


_MACHINE = replace(
    CREATE_MACHINE,
    again="changes the tags or metadata of {}",
    delete=DELETE_MACHINE.delete,
    destructive=["replace", "delete"],
)
_DETACHES = "detaches a volume from {}"
_ATTACHMENT = Meaning(replace=_DETACHES, delete=_DETACHES, destructive=["replace", "delete"])
_FLOATING_IP = {"([^:]+).*": _usual("the floating IP of {}")}

_BY_KIND: dict[str, dict[str, Meaning]] = {
    "Instance": {"(.+)": _MACHINE},
    "Device": {"(.+)": _MACHINE},
    "Volume": {"(.+)": replace(_usual("the volume {}"), delete="deletes the volume {} and its data")},
    "VolumeAttach": {"(.+):attachment:.+": _ATTACHMENT},
    "SecGroup": {"(.+):firewall": replace(_usual("the security group {}"), destructive=())},
    "SecGroupRule": {"(.+)": Meaning(create="allows {}", replace="allows {}", delete="no longer allows {}")},
    "FloatingIp": _FLOATING_IP,
    "FloatingIpAssociate": _FLOATING_IP,
    "LoadBalancer": {".+": _usual("the load balancer")},
    "Listener": {"(.+):listener": _usual("the listener {}")},
    "Member": {"(.+):member:.+": Meaning(create="balances to {}", delete="no longer balances to {}")},
    "Network": {".+": _usual("the network")},
    "Subnet": {".+": _usual("the subnet")},
    "Router": {".+": _usual("the router")},
    "Port": {"([^:]+):.+": _usual("a port of {}")},
    "ApplicationCredential": {
        "(.+)": Meaning(create="makes the credential {}", delete="revokes the credential {}")
    },
    "PrivateKey": {"[^:]+:ssh-key.*": Meaning(create="generates an SSH key"), ".+:throwaway-key": QUIET},
    "DnsRecord": {"[^:]+:([^:]+):([A-Z]+)(?::.+)?": RECORD},
    "RouterInterface": {".+": QUIET},
    "ServerGroup": {".+": QUIET},
    "Stash": {".+": QUIET},
}
"""The meanings by a resource's kind, and then by a pattern for its name, whose groups are the subject."""


def unknown_resource(change: Change) -> Meaning:
    """Return the meaning of a resource that Rackwright does not know, such as one that the user declared."""
    return _usual("{}").about(f"{change.name} ({change.kind})")


def _describe_rule(change: Change) -> str:
    """Describe a security group rule, as in `bastion: 22/tcp from 192.0.2.0/24`.

    The description comes from the resource's name. A secret CIDR is not in the name, so it is taken from the
    inputs, where Pulumi has hidden it.
    """
    group, _, what = change.name.partition(":")
    traffic, towards, peer = re.split("-(from|to)-", what, maxsplit=1)
    protocol, _, ports = traffic.partition("-")
    peer = change.inputs.get("remoteIpPrefix") if peer.startswith("secret.") else peer
    return f"{group}: {ports}{'/' if ports else ''}{protocol} {towards} {peer}"


def _upgrade(change: Change) -> Meaning | None:
    """Return the meaning of a change to a cluster's recorded version, or None for any other change."""
    was, now = ((state.get("inputs") or {}).get("input") for state in (change.old, change.new))
    is_edit = change.kind == "Stash" and change.name.endswith(":version") and was and now and was != now
    return Meaning(f"{was} to {now}", again="upgrades Kubernetes: {}") if is_edit else None


def _has_volumes(preview: Preview, server: str) -> bool:
    """Return whether a server has data volumes, and the change deletes none of them."""
    volumes = [
        each
        for each in preview.changes.values()
        if each.kind == "Volume" and each.name.startswith(f"{server}:")
    ]
    return bool(volumes) and not any(each.op in ("delete", "replace") for each in volumes)


def resource_meaning(preview: Preview, change: Change) -> Meaning:
    """Return the meaning of a resource that belongs to one of Rackwright's components."""
    if upgrade := _upgrade(change):
        return upgrade
    if change.kind == "Instance" and change.op == "replace" and _has_volumes(preview, change.name):
        return replace(_MACHINE, replace="wipes the root disk of {}, and keeps its data volumes").about(
            change.name
        )
    for pattern, meaning in _BY_KIND.get(change.kind, {}).items():
        if found := re.fullmatch(pattern, change.name, re.DOTALL):
            if change.kind == "SecGroupRule":
                return meaning.about(_describe_rule(change))
            # The volume `dev-1:volume:data` is named `dev-1-data` in the cloud.
            return meaning.about(" ".join(found.groups()).replace(":volume:", "-"))
    return unknown_resource(change)
