"""A kubeadm cluster in memory, behind the controller's SSH calls, of which any one can be made to go wrong.

It tests the controller's decisions. Only the lab tests show that a real cluster answers like this.
"""

import json
import math
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from unittest.mock import patch

from rackwright_controller.errors import CommandFailed, Failure, Unreachable
from rackwright_controller.kubernetes.names import CONTROL_LABEL, MACHINE_LABEL, POOL_LABEL, label_of_machine

FAULTS = ("failed", "unreachable", "timed out", "empty", "cut")


@dataclass
class Node:
    name: str
    is_control: bool = False
    is_alive: bool = True
    volume: str | None = None
    """The path of a bound local volume."""
    pod: str | None = None
    """bare, managed, pinned (to this node) or guarded (by a disruption budget)."""
    unmount_seconds: float | None = None
    """How long the kubelet takes to unmount the pod's CSI volume after a drain. None means no such volume."""
    drained_at: float = math.inf
    annotations: dict = field(default_factory=dict)
    unschedulable: bool = False

    @property
    def group(self):
        return "control" if self.is_control else "general"

    @property
    def address(self):
        return f"{self.name}.test"

    @property
    def has_mounted(self):
        return self.unmount_seconds is not None and time.monotonic() < self.drained_at + self.unmount_seconds

    def json(self):
        labels = {
            POOL_LABEL: self.group,
            MACHINE_LABEL: label_of_machine(f"id-{self.name}"),
            "own": self.name,
        }
        taints = [{"key": CONTROL_LABEL, "effect": "NoSchedule"}] if self.is_control else []
        return {
            "metadata": {
                "name": self.name,
                "labels": labels | ({CONTROL_LABEL: ""} if self.is_control else {}),
                "annotations": self.annotations,
            },
            "spec": {"unschedulable": self.unschedulable, "taints": taints},
            "status": {
                "conditions": [{"type": "Ready", "status": "True" if self.is_alive else "Unknown"}],
                "addresses": [{"type": "InternalIP", "address": self.address}],
                "volumesInUse": [f"kubernetes.io/csi/disks^{self.name}"] if self.has_mounted else [],
            },
        }

    def pod_json(self):
        owners = [] if self.pod == "bare" else [{"kind": "ReplicaSet", "uid": self.name, "controller": True}]
        return {
            "metadata": {"name": f"on-{self.name}", "namespace": "default", "ownerReferences": owners},
            "spec": {
                "nodeName": self.name,
                "nodeSelector": {"own": self.name} if self.pod == "pinned" else {},
            },
            "status": {"phase": "Running"},
        }

    def volume_json(self):
        term = {
            "matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [self.name]}]
        }
        return {
            "metadata": {"name": f"of-{self.name}"},
            "spec": {
                "local": {"path": self.volume},
                "claimRef": {"namespace": "default", "name": f"of-{self.name}"},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
            },
            "status": {"phase": "Bound"},
        }

    def csi_volume_json(self):
        return {
            "metadata": {"name": f"disk-{self.name}"},
            "spec": {
                "csi": {"driver": "disks", "volumeHandle": self.name},
                "claimRef": {"namespace": "default", "name": f"disk-{self.name}"},
            },
            "status": {"phase": "Bound"},
        }


def _error(text):
    return CommandFailed(text, "", status=1, stderr=text)


class Simulation:
    """Stands in for `Hosts`. `irreversible` lists what has been done that cannot be undone."""

    def __init__(self, nodes, fault=None, at=0):
        self.nodes = {node.name: node for node in nodes}
        self.names = set(self.nodes)
        self.etcd = dict(enumerate((node.name for node in nodes if node.is_control), 1))
        self._all, self._fault, self._at = dict(self.nodes), fault, at
        self.observations, self.irreversible, self.lease = 0, [], None

    def serves(self, name):
        voting = [each for each in self.etcd.values() if self._all[each].is_alive]
        return name in voting and 2 * len(voting) > len(self.etcd)

    def succeeds(self, host, scripts, function, *arguments, patient=True):
        try:
            self.call(host, scripts, function, *arguments)
        except CommandFailed:
            return False
        return True

    def call(self, host, scripts, function, *arguments, **options):
        if not self._all[host].is_alive:
            raise Unreachable(f"{host} does not answer over SSH")
        if function != "run_kubectl" or {"get", "list"} & set(arguments):
            self.observations += 1
            if self._fault and self.observations == self._at:
                return self._go_wrong(lambda: self._answer(host, function, arguments))
        return self._answer(host, function, arguments)

    def _go_wrong(self, answer):
        errors = {
            "failed": _error("injected"),
            "unreachable": Unreachable("injected"),
            "timed out": Failure("slow"),
        }
        if self._fault in errors:
            raise errors[self._fault]
        whole = answer()
        return whole[: len(whole) // 2] if self._fault == "cut" else ""

    def run(self, host, program, *arguments):
        return self.call(host, [], program, *arguments)

    def _answer(self, host, function, arguments):
        if function == "listening":
            return " ".join(
                node.address for node in self._all.values() if node.is_alive and node.address in arguments
            )
        if function == "etcdctl.sh":
            return self._etcdctl(host, arguments)
        if function == "serves_api":
            arguments = "", "get", "--raw"
        stdin, *words = arguments
        while words[0] == "--server":
            host, words = words[1].removeprefix("https://").removesuffix(".test:6443"), words[2:]
        if not self.serves(host):
            raise _error("the connection was refused")
        return self._kubectl(stdin, *words)

    def _kubectl(self, stdin, verb, *words):
        if verb == "get":
            return "ok" if words[0] == "--raw" else json.dumps({"items": self._items(words)})
        if verb in ("create", "replace"):
            return self._write_lease(verb, json.loads(stdin))
        if verb == "exec":
            return self._etcdctl(words[2].removeprefix("etcd-"), words)
        if verb == "patch":
            node, change = self.nodes[words[1]], json.loads(words[-1])
            merged = node.annotations | change["metadata"]["annotations"]
            node.annotations = {key: value for key, value in merged.items() if value}
            node.unschedulable = bool(change["spec"].get("unschedulable", node.unschedulable))
        elif verb == "drain":
            node = self.nodes[words[0]]
            if node.pod == "guarded" or (node.pod == "bare" and "--force" not in words):
                raise _error("cannot evict")
            if node.pod == "bare":
                self.irreversible.append(f"evict on-{node.name}")
            node.pod, node.drained_at = None, time.monotonic()
        else:
            assert (verb, words[0]) == ("delete", "node")
            self.irreversible.append(f"delete {words[-1]}")
            if (node := self.nodes.pop(words[-1], None)) and node.has_mounted:
                self.irreversible.append(f"tear off disk-{node.name}")
        return ""

    def _items(self, words):
        wanted = dict(pairwise(words)).get("--field-selector", "").partition("=")[2]
        nodes = [node for node in self.nodes.values() if wanted in ("", node.name)]
        return {
            "nodes": [node.json() for node in nodes],
            "pods": [node.pod_json() for node in nodes if node.pod],
            "persistentvolumes": [node.volume_json() for node in nodes if node.volume]
            + [node.csi_volume_json() for node in nodes if node.unmount_seconds is not None],
            "leases.coordination.k8s.io": [self.lease] if self.lease else [],
        }[words[0]]

    def _write_lease(self, verb, lease):
        version = self.lease["metadata"]["resourceVersion"] if self.lease else ""
        if lease["metadata"]["resourceVersion"] != version or (verb == "create") != (version == ""):
            raise _error("the object has been modified")
        lease["metadata"]["resourceVersion"] = str(int(version or 0) + 1)
        self.lease = lease
        return json.dumps(lease)

    def _etcdctl(self, on, words):
        if not self.serves(on):
            raise _error("the pod does not answer")
        if "remove" in words:
            self.irreversible.append(f"unseat {self.etcd.pop(int(words[-1], 16))}")
            return ""
        members = [
            {"ID": id, "name": name, "peerURLs": [f"https://{name}.test:2380"]}
            for id, name in self.etcd.items()
        ]
        return json.dumps({"members": members})


@contextmanager
def instant_time():
    """Makes `sleep` move the clock on, without waiting."""
    now = [0.0]

    def sleep(seconds):
        now[0] += max(seconds, 5)

    with patch("time.sleep", sleep), patch("time.monotonic", lambda: now[0]):
        yield
