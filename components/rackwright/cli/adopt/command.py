"""Prints the config, below comments on what is to be confirmed and what cannot be managed."""

import base64
import hashlib
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import yaml

from rackwright.cli.adopt import config
from rackwright.cli.adopt.login import Login
from rackwright.cli.adopt.notes import notes
from rackwright.config import ConfigError, parse
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.node_plan import checked_name
from rackwright_controller.adoption import obstacles
from rackwright_controller.adoption.inspection import Document, Inspection
from rackwright_controller.errors import Failure


def fingerprint(key: str) -> str:
    """Return a public key's fingerprint as `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def _comments(sections: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for head, items in sections.items():
        if items:
            yield f"# {head}"
            for item in items:
                yield textwrap.fill(item, 110, initial_indent="#   - ", subsequent_indent="#     ")


def _invalid(settings: Document) -> list[str]:
    try:
        parse(KubeadmSettings, settings, "kubeadm")
    except ConfigError as error:
        return [str(each).rstrip(".") for each in error.problems]
    return []


def render(login: Login, name: str, identity: Path | None) -> tuple[str, list[str]]:
    """Return the text of the stack's config file, and the reasons why the cluster cannot be adopted."""
    seen = Inspection(login.ask)
    left_out = {each.name: reason for each in seen.nodes if (reason := obstacles.of_node(each))}
    nodes = [each for each in seen.nodes if each.is_control or each.name not in left_out]
    keys = config.host_keys(seen, nodes, login.port)
    ssh = {"user": login.user, **({"private_key": {"file": str(identity)}} if identity else {})}
    settings = config.stack_config(seen, name, nodes, keys, ssh, login.port)
    reasons = list(obstacles.of_cluster(seen)) or _invalid(settings["kubeadm"])
    sections = {
        "This cluster cannot be adopted:": reasons,
        "These nodes cannot be managed, and stay as they are:": [
            f"{n}: {why}" for n, why in left_out.items()
        ],
        "Confirm each host key. On that host, ssh-keygen -lf /etc/ssh/ssh_host_*_key.pub prints it:": [
            f"{node}: {fingerprint(key)}" for node, key in keys.items()
        ],
        "Fill in host_key for these, whose SSH port does not answer the control node:": [
            each.name for each in nodes if each.name not in keys
        ],
        "Good to know:": list(notes(seen, nodes)),
    }
    document = {"config": {f"rackwright:{key}": value for key, value in settings.items()}}
    return "\n".join([*_comments(sections), yaml.safe_dump(document, sort_keys=False, width=200)]), reasons


def adopt(destination: str, name: str, identity: Path | None, option: Sequence[str]) -> None:
    """Print the config for the cluster of one control node. Exit with 1 if it cannot be adopted."""
    identity = identity and identity.expanduser().absolute()
    options = [*(["-i", str(identity)] if identity else []), *(f"-o{each}" for each in option)]
    try:
        text, reasons = render(Login(destination, options), checked_name(name), identity)
    except Failure as failure:
        sys.exit(f"rackwright: {destination}: {failure.cause}. {failure.advice}.")
    print(text, end="")
    if reasons:
        sys.exit("\n  - ".join(["rackwright: this cluster cannot be adopted:", *reasons]))
