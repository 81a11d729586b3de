"""Reads the nodes that a stack declares from its state and its config."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rackwright.cli.status.settings import Setting, asked_replace, of_group
from rackwright.config import refuse
from rackwright.model.traffic import CONTROL
from rackwright.state import node_records
from rackwright.state.migrations import PROBE_KINDS_OF_0_2
from rackwright.state.previous import STASH
from rackwright_controller.request import Access
from rackwright_controller.status.model import Backup, Node

CUSTOM = "custom"
"""The kind of probe for a distribution that supplies its own `probe_scripts`."""


@dataclass(frozen=True)
class Target:
    """A node, with what is needed to log in to it and probe it."""

    node: Node
    access: Access
    """The SSH config, host keys and private keys for logging in."""
    probe_scripts: Sequence[str]
    """The scripts that the node's record lists. They are run only if its kind of probe is `CUSTOM`."""
    server: Mapping[str, Any] | None
    """The outputs of its OpenStack server, if it has one."""


@dataclass(frozen=True)
class Stored:
    """A resource in the state, with its secrets revealed."""

    urn: str
    type: str
    id: str
    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[3]


@dataclass(frozen=True)
class Declared:
    """What a stack's state and config say about its nodes and clusters."""

    targets: Sequence[Target]
    versions: Mapping[str, str]
    """The recorded version of each cluster, by the cluster's name."""
    backups: Mapping[str, Backup]
    """The last and the requested restore of each cluster that has backups, by the cluster's name."""
    config: Setting
    kubeconfigs: Mapping[str, str] = field(default_factory=dict)
    """The administrator's kubeconfig of each Kubernetes cluster, by the name of its control plane."""
    resources: Sequence[Stored] = ()
    without_login: Sequence[Node] = ()
    """The nodes that Rackwright does not log in to, such as those of OpenShift."""

    def of_type(self, token: str) -> list[Stored]:
        """Return the resources that have this type token."""
        return [each for each in self.resources if each.type == token]


def _pulumi(stack: str | None, *arguments: str) -> Any:
    """Run a Pulumi command and return its JSON output. Exit with 2 if it fails.

    Pulumi keeps stdin and stderr, so that it can ask for a passphrase and explain its own failures.
    """
    command = ["pulumi", *arguments, *([f"--stack={stack}"] if stack else [])]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(2)
    return json.loads(done.stdout)


def _revealed(value: Any) -> Any:
    """Return a value from an exported state with each secret replaced by its plain value."""
    if isinstance(value, dict):
        if "plaintext" in value:
            return _revealed(json.loads(value["plaintext"]))
        return {key: _revealed(item) for key, item in value.items()}
    return [_revealed(item) for item in value] if isinstance(value, list) else value


def read(stack: str | None) -> Declared:
    """Read a stack through the Pulumi CLI."""
    resources = _pulumi(stack, "stack", "export", "--show-secrets")["deployment"].get("resources") or []
    declared = parse(resources, _pulumi(stack, "config", "--json", "--show-secrets"))
    if not declared.targets and not declared.of_type("rackwright:index:DnsZone"):
        refuse(stack or "this stack", "it has no node in service. Run pulumi up")
    return declared


def parse(resources: Sequence[Mapping[str, Any]], listed: Mapping[str, Mapping[str, Any]]) -> Declared:
    """Parse the resources of an exported state, and the output of `pulumi config --json`."""
    config = Setting(
        "",
        {key.partition(":")[2]: each.get("objectValue", each.get("value")) for key, each in listed.items()},
    )
    stored = [_stored(each) for each in resources if not each.get("delete")]
    outputs = {(each.type, each.name): each.outputs for each in stored}
    records = {name: each.get("input") for (kind, name), each in outputs.items() if kind == STASH}
    servers = {
        each.get("id"): each.get("outputs")
        for each in resources
        if each["type"] == "openstack:compute/instance:Instance"
    }
    nodes = node_records.listed(outputs).values()
    targets = [
        Target(_node(each, config), _access(each["access"]), each.get("probe", ()), servers.get(each["id"]))
        for each in nodes
        if "access" in each
    ]
    asked_restore = str(of_group(config, CONTROL, "")["restore"].value or "")
    return Declared(
        targets=sorted(targets, key=lambda each: (each.node.cloud, each.node.group, each.node.name)),
        without_login=[_node(each, config) for each in nodes if "access" not in each],
        versions=_with_suffix(records, ":version"),
        backups={
            cluster: Backup(each["snapshot"], asked_restore)
            for cluster, each in _with_suffix(records, ":restored").items()
        },
        config=config,
        kubeconfigs={
            name: each["kubeconfig"]
            for (kind, name), each in outputs.items()
            if kind == "rackwright:index:ControlPlane" and each.get("kubeconfig")
        },
        resources=stored,
    )


def _stored(resource: Mapping[str, Any]) -> Stored:
    inputs, outputs = (_revealed(resource.get(side) or {}) for side in ("inputs", "outputs"))
    return Stored(resource["urn"], resource["type"], resource.get("id", ""), inputs, outputs)


def _with_suffix(records: Mapping[str, Any], suffix: str) -> dict[str, Any]:
    """Return the records whose names end in `suffix`, by their names without it."""
    return {name.removesuffix(suffix): each for name, each in records.items() if name.endswith(suffix)}


def _access(files: Mapping[str, str]) -> Access:
    keys = {name: text for name, text in files.items() if name not in ("ssh_config", "known_hosts")}
    return Access(ssh_config=files["ssh_config"], known_hosts=files["known_hosts"], keys=keys)


def _probe_kind(record: Mapping[str, Any]) -> str:
    if scripts := record.get("probe"):
        return PROBE_KINDS_OF_0_2.get(scripts[-1], CUSTOM)
    return str(record.get("probe_kind", ""))


def _node(record: Mapping[str, Any], config: Setting) -> Node:
    """Build a `Node` from its record. The config tells whether a replacement is waiting for `pulumi up`."""
    group = of_group(config, record["role"], record["group"])
    generation, replace = int(record["generation"]), int(record["replace"])
    is_pending = group["generation"].number() > generation or asked_replace(group, record["name"]) > replace
    return Node(
        name=record["name"],
        cloud=record["cloud"],
        group=record["group"],
        role=record["role"],
        address=record["address"],
        machine_id=record["id"],
        cluster=record.get("cluster", ""),
        probe=_probe_kind(record),
        via=record.get("via"),
        is_existing_host=record["is_given"],
        has_data_volumes=bool(record.get("volumes")),
        generation=generation,
        replace=replace,
        is_replacement_pending=is_pending,
    )
