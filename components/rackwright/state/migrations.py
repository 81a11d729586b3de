"""Recovers facts from the state that earlier releases wrote. Each entry is named for its release."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from rackwright.state import stored_programs
from rackwright.state.history import digest, plain_digest
from rackwright.state.previous import LOCAL_COMMAND, REMOTE_COMMAND, previous_state

_DESTRUCTIVE: dict[str, Any] = {"destructive": ["delete"]}
_MACHINE = _DESTRUCTIVE | {"is_machine": True}
_DEPARTURE = _DESTRUCTIVE | {"is_departure": True}
_SHARED = _DESTRUCTIVE | {"is_shared": True}

DELETIONS_OF_0_2: dict[str, dict[str, Any]] = {
    r"SaltMaster \S+ [^:]+:(?P<subject>[^:]+):leave": {"delete": "removes the minion {}", **_DEPARTURE},
    r"SaltMaster (\S+) \1:removal": {"delete": "stops the master", **_DESTRUCTIVE},
    r"CertBot \S+ [^:]+:certificate:(?P<subject>[^:]+):removal": {
        "delete": "stops renewing {}",
        **_DESTRUCTIVE,
    },
    r"SwarmWorkloads \S+ [^:]+:stack:(?P<subject>[^:]+):removal": {
        "delete": "removes the stack {}",
        **_DESTRUCTIVE,
    },
    r"SwarmWorkloads \S+ [^:]+:(?!hosts:)(?P<subject>[^:]+):removal": {
        "delete": "removes the container {}",
        **_DESTRUCTIVE,
    },
    r"SwarmWorkloads \S+ [^:]+:(?P<subject>[^:]+):lease": {"delete": "frees the address of {}"},
    r"NfsStorage \S+ [^:]+:provisioner:removal": {"delete": "removes the StorageClass", **_DESTRUCTIVE},
    r"NfsStorage \S+ [^:]+:server:removal": {"delete": "stops the NFS server", **_DESTRUCTIVE},
    r"\w+ \S+ [^:]+:network:(?P<subject>[^:]+):removal": {"delete": "removes the overlay {}", **_DESTRUCTIVE},
    r"\w+ \S+ (?P<subject>[^:]+):backup:[^:]+:removal": {"delete": "stops the backups", **_SHARED},
    r"\w+ \S+ (?P<subject>[^:]+):leave": {"delete": "drains and removes {}", **_DEPARTURE},
    r"\w+ \S+ (?P<subject>[^:]+):release": {"delete": "resets and gives back {}", **_MACHINE},
    r"(?!CertBot )\w+ \S+ (?P<subject>[^:]+):removal": {
        "delete": "deletes the machine and the disk of {}",
        **_MACHINE,
    },
    # These steps run on creation, so they store no meaning in later releases either. A physical server and an
    # OpenShift cluster have no step that ends them, and a cluster lacks one until its control nodes join.
    r"\w+ \S+ (?P<subject>[^:]+):identity": {"delete": "gives up {}", **_MACHINE},
    r"\w+ \S+ [^:]+:(?:found|ignition)": {"delete": "ends the cluster", **_DESTRUCTIVE},
}
"""The fields of the `Meaning` of a dropped step that has stored none, as in release 0.2.0 and earlier.

A pattern is matched against the kind and name of the step's component and the step's name, as in
`WorkerPool general dev-general-1:leave`. The first pattern that matches is used.
"""

PROBE_KINDS_OF_0_2 = {"kubeadm/scripts/probe.sh": "kubeadm", "swarm/scripts/probe.sh": "swarm"}
"""A node's record listed the scripts of a built-in probe. This maps the last of them to the probe's kind."""


def lasting_paths_of_0_2(record: Mapping[str, Any]) -> list[str]:
    """Return the folders of a node whose data outlives its machine, for a record that does not list them.

    Release 0.2.0 stored them only in the node's leave script, and wrongly included volumes that are deleted
    with the node. So if the node has such a volume, no folder counts.
    """
    if record["is_given"]:
        return ["/"]
    if any(volume["deleted"] for volume in record["volumes"].values()):
        return []
    stored = previous_state().program(f"{record['cloud']}-{record['name']}:leave")
    return (stored_programs.variable(stored, "LASTING") or "").split()


def mounts_of_0_2(resource_name: str, volumes: Iterable[str]) -> dict[str, str]:
    """Return the mount point of each of these volumes of a node, for a record that does not list them.

    Release 0.2.0 stored them only in the script that prepared the machine. That script is compressed, except
    in the state of 0.1.0.
    """
    stored = previous_state().outputs(REMOTE_COMMAND, f"{resource_name}:prepare").get("stdin", "")
    program = stored_programs.unpacked(stored)
    arrays = re.search(r"MOUNTS=\((.*)\)\nVOLUME_IDS=\((.*)\)\n", program)
    by_id = dict(zip(arrays[2].split(), arrays[1].split(), strict=True)) if arrays else {}
    kind = "openstack:blockstorage/volume:Volume"
    ids = {
        name: previous_state().outputs(kind, f"{resource_name}:volume:{name}").get("id") for name in volumes
    }
    return {name: by_id.get(volume_id, "") for name, volume_id in ids.items()}


def variable_digests_of_0_2(step: str, names: Iterable[str]) -> dict[str, str]:
    """Return the digests of those of these variables that a `Step` has stored in its last script."""
    stored = previous_state().outputs(REMOTE_COMMAND, step).get("stdin", "")
    values = {name: stored_programs.variable(stored, name) for name in names}
    return {name: plain_digest(value) for name, value in values.items() if value is not None}


def firewall_of_0_2(step: str) -> tuple[str, list[str], bool]:
    """Return the rules and the inventory that a firewall's `Step` has stored, and whether they are secret."""
    stored = previous_state().outputs(REMOTE_COMMAND, step).get("stdin", "")
    is_secret = 'secret "${RULES[@]}"' in stored_programs.last_script(stored)
    return (
        stored_programs.variable(stored, "RULES") or "",
        stored_programs.words(stored, "INVENTORY"),
        is_secret,
    )


def has_doubtful_trigger_of_0_2(resource_name: str, machine_id: str, record: Mapping[str, Any]) -> bool:
    """Return whether a machine's replacement trigger cannot be worked out from the state that 0.2.0 left.

    That happens in three cases. A refused removal deleted the node's record. An interrupted replacement left
    the record of the previous machine. Or a server failed to start, after which its trigger began with either
    `1` or `1.0`, depending on the run.
    """
    if record.get("id") != machine_id:
        return True
    return record["token"] == 1 and previous_state().record(f"{resource_name}:failed") is not None


def is_openstack_of_0_2(cloud: str) -> bool:
    """Return whether an OpenStack cloud was created by 0.2.0 or earlier. Later releases leave a record."""
    state = previous_state()
    return state.has("rackwright:clouds:OpenStack", cloud) and state.record(f"{cloud}:defaults") is None


def is_from_0_1(cloud: str) -> bool:
    """Return whether no release later than 0.1.0 has run on this cloud.

    That release kept no records, and every replacement trigger was 1.
    """
    return previous_state().record(f"{cloud}:login") is None


def is_node_of_0_1(resource_name: str) -> bool:
    """Return whether a node has a machine that no release after 0.1.0 has run on.

    Only that release stored its programs uncompressed, and every later one gives such a node a keys step.
    """
    state = previous_state()
    first = state.program(f"{resource_name}:first-contact") or state.program(f"{resource_name}:claim")
    return first.startswith("{\nfail() {") and not state.has_step(f"{resource_name}:keys")


def has_throwaway_key_of_0_1(name: str) -> bool:
    """Return whether a server's one-time host key is a resource of this name, instead of a derived key."""
    return previous_state().has("tls:index/privateKey:PrivateKey", name)


def config_hashes_of_0_1(
    cluster: str, parts: Mapping[str, Iterable[str]], version_path: str
) -> dict[str, Input[str]]:
    """Return the config hashes that a kubeadm cluster was created with. `parts` lists their settings' paths.

    0.1.0 applied settings only at creation, and left their digests among the fixed settings. It had no
    `dns_name`, so a missing digest counts as that of an empty list.
    """
    fixed = previous_state().first_record(f"{cluster}:fixed") or {}
    hashes: dict[str, Input[str]] = {
        part: Output.concat(*(fixed.get(path) or digest([], 8) for path in paths))
        for part, paths in parts.items()
    }
    return hashes | {"version": fixed.get(version_path, "")}


def pod_firewall_lines_of_0_2(cidrs: Iterable[str]) -> list[str]:
    """Return the lines with which the host firewall of 0.2.0 admitted these CIDRs of pods and services."""
    return [f"trust any - {cidr}" for cidr in cidrs]


def has_run_trigger_of_0_2(step: str, unkeyed_digest: str, nodes: Sequence[str]) -> bool:
    """Return whether a Kubespray run still has the trigger with an unkeyed digest that 0.2.0 gave it.

    It keeps that until an edit runs it again. Any change to a trigger replaces the step, even making it a
    secret, and upgrading the library must replace nothing.
    """
    stored = previous_state().outputs(LOCAL_COMMAND, step).get("triggers")
    return bool(stored == [unkeyed_digest, nodes])
