"""Compares a host's files, services, firewall and disks with the way that Rackwright has left them."""

from collections.abc import Iterator

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright.state.previous import LOCAL_COMMAND, REMOTE_COMMAND
from rackwright_controller.facts import Unknown
from rackwright_controller.status.model import Node, Observation

FUNCTIONS = "changed_files", "stopped_units", "firewall_change"
"""The functions of drift.sh whose replies this module reads."""
_KUBEADM = "kubeadm "
"""What an owner starts with if it is a part of kubeadm's settings, and not a step."""


def _triples(text: str) -> list[tuple[str, str, str]]:
    lines = text.splitlines()
    return list(zip(lines[::3], lines[1::3], lines[2::3], strict=True))


def _kubeadm_remedy(stack: Declared, node: Node, part: str) -> Remedy:
    """Have the group's step apply one part of the settings again, as it would after an edit."""
    name = f"{node.cluster}:{node.group}:settings"
    forget = "distributions/kubeadm/scripts/member.sh", "note_applied", f"{part}=edited"
    effect = (
        "drain {}, and set its kubelet up again" if part == "kubelet" else "rewrite the control plane on {}"
    )
    return Remedy(
        effect.format(node.name),
        act=lambda hosts: hosts.call(node.name, forget[:1], *forget[1:]),
        rerun=[each.urn for each in stack.of_type(LOCAL_COMMAND) if each.name == name],
    )


def _files(stack: Declared, node: Node, seen: Observation) -> Iterator[Result]:
    changed = seen.replies.read("changed_files", _triples)
    if isinstance(changed, Unknown):
        yield Unchecked("file", node.name, changed.reason)
        return
    for how, owner, path in changed:
        if owner.startswith(_KUBEADM):
            remedy = _kubeadm_remedy(stack, node, owner.removeprefix(_KUBEADM))
        else:
            steps = [*stack.of_type(REMOTE_COMMAND), *stack.of_type(LOCAL_COMMAND)]
            urns = [each.urn for each in steps if each.name == owner]
            remedy = Remedy(f"run the step {owner} again", rerun=urns)
        # A file whose step has left the stack is no longer declared.
        if remedy.rerun:
            yield Difference("file", node.name, f"{path} has been {how}", remedy)


def _systemctl(text: str, node: Node, *arguments: str) -> Remedy:
    return Remedy(f"{text} on {node.name}", lambda hosts: hosts.run(node.name, "systemctl", *arguments))


def _services(node: Node, seen: Observation) -> Iterator[Result]:
    for stopped in seen.stopped_services, seen.replies.read("stopped_units", str.split):
        if isinstance(stopped, Unknown):
            yield Unchecked("service", node.name, stopped.reason)
            continue
        for unit in stopped:
            remedy = _systemctl(f"start {unit}", node, "enable", "--now", unit)
            yield Difference("service", node.name, f"{unit} is not running", remedy)


def _firewall(node: Node, seen: Observation) -> Iterator[Result]:
    how = seen.replies.read("firewall_change", str.strip)
    if isinstance(how, Unknown):
        yield Unchecked("firewall", node.name, how.reason)
    elif how:
        remedy = _systemctl("load the firewall again", node, "reload-or-restart", "rackwright-firewall")
        yield Difference("firewall", node.name, f"the firewall's nftables table has been {how}", remedy)


def _docker(stack: Declared, node: Node, seen: Observation) -> Iterator[Result]:
    how = seen.replies.read("docker_change", str.strip)
    if isinstance(how, Unknown):
        yield Unchecked("file", node.name, how.reason)
    elif how == "invalid":
        yield Difference("file", node.name, "/etc/docker/daemon.json is not valid JSON")
    elif how:
        name = f"{node.cluster}:{node.group}:docker"
        steps = [each.urn for each in stack.of_type(LOCAL_COMMAND) if each.name == name]
        remedy = Remedy(f"restart Docker on {node.name} with the stack's settings", rerun=steps)
        yield Difference("file", node.name, "Docker's settings differ from the stack's", remedy)


def compare(stack: Declared, node: Node, seen: Observation) -> Iterator[Result]:
    """Yield how a host that has answered differs."""
    yield from _files(stack, node, seen)
    if node.probe == "swarm":
        yield from _docker(stack, node, seen)
    yield from _services(node, seen)
    yield from _firewall(node, seen)
    if not isinstance(seen.full_disks, Unknown):
        for path in seen.full_disks:
            yield Difference("disk", node.name, f"the disk at {path} is nearly full")
