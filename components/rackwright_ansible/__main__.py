"""The command line: `python -m rackwright_ansible WORK ACTION [PLAYBOOK]`.

WORK is a folder that the calling step has prepared (see rackwright_controller/kubespray). It holds
`ssh_config`, `known_hosts`, the cluster's settings in `job.json`, the variables for labels and taints in
`marks.json`, and each node's name, address and operating system in `seen/ALIAS`.

The action `play` runs a playbook, `forget` deletes the cluster's objects in AWX, and `lock` takes the lock
for a step that Rackwright 0.2.0 stored.
"""

import argparse
import fcntl
import json
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright_ansible import inventory
from rackwright_ansible.play import Failure, Play

_LOCK_FD = 8
"""The file descriptor that the `lock` action locks.

A step that Rackwright 0.2.0 stored holds the file open, and so keeps the lock after this process ends.
"""


def _split_at_first_space(line: str) -> tuple[str, str]:
    key, _, value = line.partition(" ")
    return key, value


def _login(work: Path, alias: str, with_keys: bool) -> dict[str, Any]:
    """Return how to log in to a host, in the form of `inventory.Node.login`.

    The values come from the step's own SSH config, so they include any keys and addresses that were handed
    over to the step in place of its stored ones.
    """
    resolved = subprocess.check_output(["ssh", "-G", "-F", "ssh_config", alias], cwd=work, text=True)
    pairs = [_split_at_first_space(line) for line in resolved.splitlines()]
    options = dict(pairs)
    known_hosts = (work / "known_hosts").read_text(encoding="utf-8")
    host_keys = dict(_split_at_first_space(line) for line in known_hosts.splitlines())
    keys = [str(work / file) for name, file in pairs if name == "identityfile" and file.startswith("./")]
    return {
        "alias": alias,
        "address": options["hostname"],
        "port": int(options["port"]),
        "user": options["user"],
        "host_key": host_keys[alias],
        "key_files": keys if with_keys else [],
        "via": _login(work, options["proxyjump"], with_keys) if "proxyjump" in options else None,
    }


def _extra_variables(
    arguments: argparse.Namespace, nodes: Mapping[str, inventory.Node], configured: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the variables that tell a playbook what to do, and that get it past its known faults."""
    # Kubespray waits until as many control nodes are Ready as the inventory lists. That never happens before
    # there is a network plugin, or while a node is yet to be removed. With no retries it does not compare.
    extra: dict[str, Any] = {"control_plane_node_become_ready_tries": 0}
    # Kubespray asserts an odd number of etcd members, which a cluster does not have while one is replaced.
    if len(arguments.control) % 2 == 0:
        extra["ignore_assert_errors"] = True
    if arguments.remove:
        node = nodes[arguments.remove]
        extra |= {"node": node.name, "skip_confirmation": True}
        if arguments.ungraceful:
            # Without a reset Kubespray gathers no facts, but it still finds the etcd member by this one.
            extra |= {"reset_nodes": False, "allow_ungraceful_removal": True, "main_access_ip": node.address}
        if arguments.lost and "drain_timeout" not in configured:
            # A lost node never reports that its pods have stopped. Kubespray would wait six minutes for that,
            # and then go on all the same.
            extra["drain_timeout"] = "30s"
    if arguments.playbook == "reset.yml":
        extra["reset_confirmation"] = True
    if arguments.playbook == "upgrade-cluster.yml" and arguments.workers:
        # With flannel, a worker's config names the key with which it has already fetched its certificates.
        # Only a play on the control plane would set it, so this one, which opens nothing, takes its place.
        extra["kubeadm_certificate_key"] = "f" * 64
    return extra


def _build_play(work: Path, job: dict[str, Any], arguments: argparse.Namespace) -> Play:
    """Build the playbook run that the command line asks for, with its inventory and extra variables."""
    marks = json.loads((work / "marks.json").read_text(encoding="utf-8"))
    nodes = {}
    for alias in (*arguments.control, *arguments.workers):
        name, address, system = (work / "seen" / alias).read_text(encoding="utf-8").split()[:3]
        is_control = alias in arguments.control
        node_marks = {} if is_control and arguments.workers else marks
        nodes[alias] = inventory.Node(
            name, address, system, is_control, _login(work, alias, not job["awx"]), node_marks
        )
    upstream = {"upstream_dns_servers": arguments.resolvers} if arguments.resolvers else {}
    full_inventory = inventory.build(
        list(nodes.values()), upstream | job["variables"], run_workloads=job["run_workloads"]
    )
    return Play(
        arguments.playbook,
        full_inventory,
        [nodes[alias].name for alias in arguments.limit],
        arguments.tags,
        _extra_variables(arguments, nodes, job["variables"]),
    )


def _run_action(work: Path, job: dict[str, Any], arguments: argparse.Namespace) -> None:
    if arguments.action == "lock":
        fcntl.flock(_LOCK_FD, fcntl.LOCK_EX)
    elif job["awx"]:
        from rackwright_ansible.awx import Awx

        awx = Awx(job, work)
        if arguments.action == "forget":
            awx.forget()
        else:
            awx.run(_build_play(work, job, arguments))
    else:
        from rackwright_ansible import direct

        direct.run(job, _build_play(work, job, arguments), work)


def main() -> None:
    parser = argparse.ArgumentParser("rackwright_ansible")
    parser.add_argument("work", type=Path)
    parser.add_argument("action", choices=("lock", "play", "forget"))
    parser.add_argument("playbook", nargs="?")
    for name in "control", "workers", "limit", "resolvers":
        parser.add_argument(f"--{name}", type=str.split)
    parser.add_argument("--tags", default="")
    parser.add_argument("--remove")
    parser.add_argument("--ungraceful", action="store_true")
    parser.add_argument("--lost", action="store_true")
    arguments = parser.parse_args()
    job = json.loads((arguments.work / "job.json").read_text(encoding="utf-8"))
    # Turn SIGTERM into an exception, so that the AWX token is still revoked on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        _run_action(arguments.work, job, arguments)
    except Failure as failure:
        cause = str(failure)
        for secret in filter(None, job["secrets"].values()):
            cause = cause.replace(secret, "[secret]")
        advice = failure.advice + (
            ". To leave it all there, set RACKWRIGHT_FORCE_REMOVE=awx" if arguments.action == "forget" else ""
        )
        sys.exit(f"rackwright-cause: {' '.join(cause.split())}\nrackwright-advice: {advice}")


main()
