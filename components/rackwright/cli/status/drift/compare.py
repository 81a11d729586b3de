"""Runs every comparison of a stack with what is live."""

from collections.abc import Iterator, Mapping

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift import dns, hosts, members, openshift
from rackwright.cli.status.drift.model import Result, Unchecked
from rackwright.remote.script import source
from rackwright_controller.status.model import CONTROL, Node, Observation

_DOCKER_STAGING = "distributions/swarm/scripts/staging.sh"
_SECURITY_GROUP = "openstack:networking/secGroup:SecGroup"


def commands_for(node: Node) -> dict[str, str]:
    """Return the commands that a node's probe must also run. Most are functions of drift.sh."""
    names = [*hosts.FUNCTIONS, "salt_keys", "latest_backups"]
    if node.role == CONTROL and node.probe == "kubeadm":
        names.append("etcd_members")
    functions = source("cli/status/scripts/drift.sh")
    commands = {name: functions + name for name in names}
    if node.role == CONTROL and node.probe == "kubespray":
        commands["etcd_members"] = "etcdctl.sh member list -w json"
    if node.probe == "swarm":
        commands["docker_change"] = f"{functions}{source(_DOCKER_STAGING)}docker_change"
    return commands


def _security_groups(stack: Declared) -> Iterator[Result]:
    ours = [each for each in stack.of_type(_SECURITY_GROUP) if "rackwright:" in each.urn]
    for group in ours:
        try:
            from rackwright.cli.status.drift import security_groups
        except ImportError:
            yield Unchecked("security-group", group.name, "the extra rackwright[openstack] is not installed")
        else:
            yield from security_groups.compare(stack, group)


def compare(stack: Declared, seen: Mapping[Node, Observation]) -> list[Result]:
    """Return every difference, and every comparison that could not be made."""
    found = [*_security_groups(stack), *dns.compare(stack)]
    for node, each in seen.items():
        if each.login == "works":
            found += [*hosts.compare(stack, node, each), *members.compare_salt_keys(stack, node, each)]
        else:
            found.append(Unchecked("host", node.name, "it accepts no login"))
    for cluster in sorted({node.cluster for node in seen if node.probe}):
        found += members.compare_cluster(stack, cluster, seen)
    for cluster in sorted({node.cluster for node in stack.without_login}):
        found += openshift.compare(stack, [node for node in stack.without_login if node.cluster == cluster])
    return found
