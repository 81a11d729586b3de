"""`rackwright kubeconfig`: prints a kubeconfig for one person, with one role, that expires."""

import math
import re
from argparse import ArgumentTypeError

import yaml

from rackwright.cli.status import declared
from rackwright.cli.status.declared import Declared, Target
from rackwright.cli.status.logins import logins
from rackwright.config import refuse
from rackwright.model.traffic import CONTROL
from rackwright_controller.errors import Failure
from rackwright_controller.handover import Handover
from rackwright_controller.kubernetes.bindings import bind, has_role
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.log import Log
from rackwright_controller.step import Step

_MOST_HOURS = 365 * 24
_LONGEST_NAME = 64
"""The most characters that a certificate's user or group may have."""


def user_name(text: str) -> str:
    """Parse the value of `--user`. Without a colon, it cannot be one of Kubernetes' own users."""
    if not re.fullmatch(r"\w[\w.@-]*", text, re.ASCII):
        raise ArgumentTypeError("give letters, digits and any of . @ _ -")
    return text


def hours(text: str) -> float:
    """Parse the value of `--hours`."""
    if not (re.fullmatch(r"\d*\.?\d+", text) and 0 < float(text) <= _MOST_HOURS):
        raise ArgumentTypeError(f"give a number above 0 and at most {_MOST_HOURS}, such as 8 or 0.5")
    return float(text)


def _control_nodes(stack: Declared, control_plane: str | None) -> list[Target]:
    """Return the control nodes of the named cluster, or of the stack's only one."""
    nodes = [
        each
        for each in stack.targets
        if each.node.role == CONTROL and each.node.probe in ("kubeadm", "kubespray")
    ]
    names = sorted({each.node.group for each in nodes} & stack.kubeconfigs.keys())
    if not names:
        refuse("this stack", "it has no cluster of Kubeadm or Kubespray")
    if control_plane not in names and (control_plane or len(names) > 1):
        refuse("--control-plane", f"give one of: {', '.join(names)}")
    return [each for each in nodes if each.node.group == (control_plane or names[0])]


def kubeconfig(stack: str | None, user: str, role: str, hours: float, control_plane: str | None) -> None:
    """Have a control node issue a client certificate, give it the role, and print a kubeconfig with it."""
    # A certificate cannot be revoked, so it gets its role through a binding that can be deleted.
    group = f"rackwright:{user}:{role}"
    if len(group) > _LONGEST_NAME:
        refuse("--user", f"a certificate cannot hold the group {group}. Use a shorter name")
    state, log = declared.read(stack), Log()
    targets = _control_nodes(state, control_plane)
    first = targets[0].node
    server = yaml.safe_load(state.kubeconfigs[first.group])["clusters"][0]["cluster"]["server"]
    with logins(targets, log) as hosts:
        kubectl = KubectlOverSsh(
            Step(hosts, Handover.read(""), log), first.group, [each.node.name for each in targets]
        )
        try:
            kubectl.connect(0)
            if not has_role(kubectl, role):
                refuse("--role", f"the cluster has no ClusterRole {role}. Use view, edit, admin or another")
            arguments = (
                first.cluster,
                server.removeprefix("https://"),
                user,
                group,
                str(math.ceil(hours * 3600)),
            )
            issued = kubectl.call(["cli/scripts/kubeconfig.sh"], "issue_kubeconfig", *arguments)
            bind(kubectl, group, role, [group], "kubeconfig")
        except Failure as failure:
            raise SystemExit(
                "\n".join([f"rackwright: {failure.cause}. {failure.advice}.", *log.tail()])
            ) from None
    print(issued, end="")
