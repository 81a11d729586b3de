"""Translates the change to each resource into a sentence that says what it means to an operator."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rackwright.cli.review.preview import Change, Preview
from rackwright_controller.guards import FORCE_RECORD, RISKS


@dataclass(frozen=True)
class Effect:
    """One consequence of a preview, such as "drains and removes general-3"."""

    component: Change | None
    sentence: str
    """What happens, with `{}` as the placeholder for `subject`."""
    subject: str
    is_destructive: bool


def _ops(create: str = "", again: str = "", delete: str = "", replace: str | None = None) -> dict[str, str]:
    """Return the sentence for each Pulumi operation on one kind of resource.

    `again` is for an update, and by default also for a replacement. A sentence that starts with `!` marks a
    destructive change. An empty sentence leaves the change out of the comment.
    """
    return {
        "create": create,
        "update": again,
        "delete": delete,
        "replace": again if replace is None else replace,
    }


def _usual_ops(noun: str, loss: str = "!") -> dict[str, str]:
    """Return the usual sentences for a resource. An empty `loss` makes deleting it not destructive."""
    return _ops(
        f"adds {noun}", f"changes {noun}", f"{loss}deletes {noun}", f"{loss}deletes and remakes {noun}"
    )


def _always(sentence: str, delete: str = "") -> dict[str, str]:
    """Return the sentences for a step that does the same whether it is created, updated or replaced."""
    return _ops(sentence, sentence, delete)


_WIPES, _DELETES = "!wipes the disk of {}", "!deletes the machine and the disk of {}"
_RECORD = _ops("adds the record {}", "changes the record {}", "!removes the record {}")
_QUIET = _ops()

# These two tables map patterns to sentences. A pattern is matched against a resource's component kind, own
# kind and name, as in `WorkerPool Command dev-general-1:join`. The first pattern that matches is used, and
# its group is the subject. _MACHINES has the resources that represent a whole machine.
_MACHINES = {
    r"\w+ (?:Instance|Device) (.+)": _ops(
        "creates {}", "changes the tags or metadata of {}", _DELETES, _WIPES
    ),
    r"\w+ Command ([^:]+):domain": _ops("creates {}", "", _DELETES, _WIPES),
    r"\w+ Command ([^:]+):identity": _ops("!wipes and installs {}", "", "!gives up {}", _WIPES),
    r"\w+ Command ([^:]+):claim": _ops("takes {}", "", "!resets and gives back {}", "!resets {}"),
}
_OTHERS = {
    r"DnsZone Command [^:]+:zone": _QUIET,
    r"DnsZone Command ([^:]+):zone:removal": _ops(
        "creates the zone {}, if it is missing", "", "!deletes the zone {}"
    ),
    r"DnsZone Command [^:]+:dynamic:([^:]+)": _always("has {} keep its dynamic records"),
    r"DnsZone (?:Command|DnsRecord) [^:]+:([^:]+:[A-Z]+)(?::.+)?": _RECORD,
    r"SaltMaster Command [^:]+:([^:]+):leave": _ops(delete="!removes the minion {}"),
    r"SaltMaster Command [^:]+:([^:]+):join": _always("enrols {}"),
    r"SaltMaster Command [^:]+:([^:]+):minion": _ops(again="applies Salt's settings on {}"),
    r"SaltMaster Command [^:]+:master": _always("sets up the master"),
    r"SaltMaster Command [^:]+:tree": _always("uploads the states and the pillar"),
    r"SaltMaster Command [^:]+:highstate": _always("applies the highstate on all minions"),
    r"SaltMaster Command [^:]+:removal": _ops(delete="!stops the master"),
    r"CertBot Command [^:]+:install": _always("sets up certbot"),
    r"CertBot Command [^:]+:certificate:([^:]+)": _always("issues the certificate {}", "!stops renewing {}"),
    r"SwarmWorkloads Command [^:]+:stack:([^:]+)": _always("deploys the stack {}", "!removes the stack {}"),
    r"SwarmWorkloads Command [^:]+:([^:]+):container": _ops(
        "starts the container {}", "!replaces the container {}", "!removes the container {}"
    ),
    r"SwarmWorkloads Command [^:]+:([^:]+):address": _always(
        "gives {} an address", "frees the address of {}"
    ),
    r"SwarmWorkloads Command [^:]+:hosts:[^:]+": _ops(again="updates the nodes' hosts file"),
    r"SwarmWorkloads Command .+": _QUIET,
    r"NfsStorage Command [^:]+:provisioner": _always("applies the StorageClass", "!removes the StorageClass"),
    r"NfsStorage Command [^:]+:server": _always("sets up the NFS server", "!stops the NFS server"),
    r"NfsStorage Command [^:]+:exports:([^:]+)": _always("exports to the nodes of {}"),
    r"NfsStorage Command [^:]+:(?:export|client):[^:]+": _QUIET,
    r"\w+ Command ([^:]+):leave": _ops(
        delete="!drains and removes {}", replace="!drains {}, to join it anew"
    ),
    r"\w+ Command ([^:]+):join": _always("joins {}"),
    r"\w+ Command [^:]+:found": _ops(
        "bootstraps the cluster",
        "!restores the cluster from a snapshot, and loses every change made since",
        "!ends the cluster",
    ),
    r"\w+ Command [^:]+:ignition": _ops("installs OpenShift", delete="!ends the cluster"),
    r"\w+ Command [^:]+:network:([^:]+)": _ops(
        "adds the overlay {}", "!remakes the overlay {}", "!removes the overlay {}"
    ),
    r"\w+ Command [^:]+:ingress": _ops(again="!remakes the ingress network"),
    r"\w+ Command [^:]+:([^:]+):settings": _ops(
        again="updates the nodes of {} in turn, and drains those that need it"
    ),
    r"\w+ Command [^:]+:([^:]+):docker": _ops(
        again="restarts Docker on those nodes of {} that need it, in turn"
    ),
    r"\w+ Command [^:]+:([^:]+):(?:labels|nodes)": _ops(again="applies the labels and scheduling of {}"),
    r"\w+ Command [^:]+:([^:]+):run": _always("runs Kubespray on {}"),
    r"\w+ Command [^:]+:addons": _ops(again="applies the CNI and the cloud controller"),
    r"\w+ Command [^:]+:kubeconfig": _ops(again="renews the kubeconfig"),
    r"\w+ Command ([^:]+):(?:hypervisor-)?keys": _ops(again="changes the SSH keys of {}"),
    r"\w+ Command ([^:]+):keepalived.*": _ops(again="applies keepalived's settings on {}"),
    r"\w+ Command ([^:]+):prepare": _ops(again="applies the host settings on {}"),
    r"\w+ Command ([^:]+):before-join:.+": _always("runs your before_join steps on {}"),
    r"\w+ Command ([^:]+):firewall(?::.+)?": _always("changes the firewall of {}"),
    r"\w+ Command ([^:]+):haproxy(?::standby)?": _always("updates the load balancer for {}"),
    r"\w+ Command ([^:]+):backup": _always("takes a snapshot, and schedules more", "!stops the backups"),
    r"\w+ Command .+:(?:removal|notice|release|teardown|first-contact|power-off|reset|awx|preflight)": _QUIET,
    r"\w+ Volume (.+)": _usual_ops("the volume {}") | {"delete": "!deletes the volume {} and its data"},
    r"\w+ VolumeAttach (.+):attachment:.+": _ops(
        "", "", "!detaches a volume from {}", "!detaches a volume from {}"
    ),
    r"\w+ SecGroupRule (.+)": _ops("allows {}", "", "no longer allows {}", "allows {}"),
    r"\w+ FloatingIp(?:Associate)? ([^:]+).*": _usual_ops("the floating IP of {}"),
    r"\w+ Member (.+):member:.+": _ops("balances to {}", "", "no longer balances to {}"),
    r"\w+ LoadBalancer .+": _usual_ops("the load balancer"),
    r"\w+ Network .+": _usual_ops("the network"),
    r"\w+ Subnet .+": _usual_ops("the subnet"),
    r"\w+ Router .+": _usual_ops("the router"),
    r"\w+ Port ([^:]+):.+": _usual_ops("a port of {}"),
    r"\w+ SecGroup (.+):firewall": _usual_ops("the security group {}", ""),
    r"\w+ ApplicationCredential (.+)": _ops("makes the credential {}", "", "revokes the credential {}"),
    r"\w+ PrivateKey [^:]+:ssh-key.*": _ops("generates an SSH key"),
    r"\w+ (?:Stash|ServerGroup|RouterInterface) .+|\w+ PrivateKey .+:throwaway-key": _QUIET,
    r"\w+ Command (.+)": _always("runs the step {}"),
}
_FALLBACK = _usual_ops("{}")
"""The sentences for a resource that no pattern matches, such as one that the user has declared."""


def _find(table: dict[str, dict[str, str]], text: str) -> tuple[dict[str, str], str] | None:
    """Return the sentences and the subject of the first pattern that matches, or None."""
    for pattern, sentences in table.items():
        if found := re.fullmatch(pattern, text, re.DOTALL):
            return sentences, found[1] if found.groups() else ""
    return None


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


def _describe_upgrade(change: Change) -> tuple[str, str] | None:
    """Return the sentence and subject for a change of a cluster's recorded version, or else None."""
    was, now = ((state.get("inputs") or {}).get("input") for state in (change.old, change.new))
    is_edit = change.kind == "Stash" and change.name.endswith(":version") and was and now and was != now
    return ("upgrades Kubernetes: {}", f"{was} to {now}") if is_edit else None


def _describe(change: Change, component: Change | None) -> tuple[str, str, bool]:
    """Return a change's sentence, its subject, and whether it creates, replaces or deletes a whole
    machine.
    """
    is_rackwright = component is not None and component.type.startswith("rackwright:")
    text = f"{component.kind} {change.kind} {change.name}" if component and is_rackwright else ""
    machine = _find(_MACHINES, text)
    sentences, subject = machine or _find(_OTHERS, text) or (_FALLBACK, f"{change.name} ({change.kind})")
    sentence = sentences[change.op]
    if is_rackwright and (version := _describe_upgrade(change)):
        sentence, subject = version
    elif is_rackwright and change.kind == "SecGroupRule":
        subject = _describe_rule(change)
    elif change.op == "delete" and change.old.get("retainOnDelete"):
        sentence = "stops managing {}, and keeps it"
    elif sentences is _RECORD:
        subject = subject.replace(":", " ")
    return sentence, subject.replace(":volume:", "-"), bool(machine) and change.op != "update"


def _forced(preview: Preview) -> Iterator[Effect]:
    """Yield a destructive effect for each guard that the change newly forces for a node."""
    for change in preview.changes.values():
        if change.kind == "Stash" and change.name.endswith(FORCE_RECORD) and change.op != "delete":
            was, now = ((state.get("inputs") or {}).get("input") or {} for state in (change.old, change.new))
            for guard, risk in RISKS.items():
                for node in now:
                    if change.op != "same" and guard in now[node] and guard not in was.get(node, ()):
                        sentence = f"forces the guard `{guard}` for {{}}: if it goes, {risk}"
                        yield Effect(preview.component_of(change), sentence, node, is_destructive=True)


def effects(preview: Preview) -> Iterator[Effect]:
    """Yield the effects of a preview: forced guards, then nodes that leave, then machines, then the rest.

    Changes that only follow from creating, replacing or deleting a machine are left out.
    """
    yield from _forced(preview)
    described: list[tuple[Change, Change | None, str, str, bool]] = []
    for change in preview.changes.values():
        if change.op == "same" or not change.state.get("custom"):
            continue
        if not change.type.startswith("pulumi:providers:"):
            component = preview.component_of(change)
            sentence, subject, is_machine = _describe(change, component)
            described.append((change, component, sentence, subject, is_machine))
    # The order of Pulumi's steps differs from run to run, so sort them.
    described.sort(
        key=lambda each: (not each[0].name.endswith(":leave"), not each[-1], each[0].name, each[0].urn)
    )
    machines = {subject for *_, subject, is_machine in described if is_machine}
    for change, component, sentence, subject, is_machine in described:
        is_implied = (
            subject in machines
            and not is_machine
            and not change.name.endswith(":leave")
            and change.kind != "FloatingIp"
        )
        if sentence and not is_implied:
            short = preview.short(subject) if "{}" in sentence else ""
            yield Effect(component, sentence.removeprefix("!"), short, sentence.startswith("!"))
