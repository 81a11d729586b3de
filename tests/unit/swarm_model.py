"""A swarm in memory, which answers the controller in place of its hosts. One of its answers can go wrong."""

import json
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from rackwright_controller.errors import Failure, Unreachable
from rackwright_controller.swarm.cluster import machine_label

FAULTS = ("silence", "timeout", "no output", "no body", "cut short", "error")


class Clock:
    """Stands in for the module `time`, so that waiting takes none."""

    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        return self.now

    time = monotonic

    def sleep(self, seconds):
        self.now += max(seconds, 3)


@dataclass
class Host:
    name: str
    is_manager: bool = False
    runs: bool = True
    has_sshd: bool = True
    has_volume: bool = False
    has_task: bool = False
    """Of the one replicated service. It mounts the volume, if there is one."""
    availability: str = "active"
    labels: dict = field(default_factory=dict)
    is_member: bool = True

    def __post_init__(self):
        self.group = "control" if self.is_manager else "work"
        self.labels = {
            "rackwright.node": self.name,
            "rackwright.group": self.group,
            "rackwright.machine": machine_label(f"machine-{self.name}"),
        }

    def as_node(self):
        role = "manager" if self.is_manager else "worker"
        node = {
            "ID": self.name,
            "Version": {"Index": 1},
            "Spec": {"Role": role, "Availability": self.availability, "Labels": self.labels},
            "Status": {"State": "ready" if self.runs else "down", "Addr": self.name},
        }
        if self.is_manager:
            # The leader has not noticed yet if it has crashed.
            node["ManagerStatus"] = {"Addr": self.name, "Reachability": "reachable"}
        return node


class Swarm:
    def __init__(self, hosts, fault=None, at=None):
        self.hosts = {host.name: host for host in hosts}
        self.tasks = [host.name for host in hosts if host.has_task]
        """The node of each slot."""
        self.configs = {}
        self.observations = 0
        self._fault, self._at = fault, at

    @property
    def has_quorum(self):
        managers = [host for host in self.hosts.values() if host.is_manager]
        return 2 * sum(host.runs for host in managers) > len(managers)

    def call(self, host, scripts, function, address):
        assert function == "port_state"
        return self._observed("open\n" if self.hosts[address].runs else "closed\n")

    def run(self, name, *command, stdin="", patient=True):
        host = self.hosts[name]
        if not (host.runs and host.has_sshd):
            raise Unreachable(f"{name} does not answer over SSH")
        method, url = command[command.index("-X") + 1], urlsplit(command[-1])
        body, status = self._answer(host, method, url, json.loads(stdin or "null"))
        reply = f"{json.dumps(body)}{status}"
        return self._observed(reply) if method == "GET" else reply

    def _observed(self, reply):
        self.observations += 1
        if self.observations != self._at:
            return reply
        if self._fault == "silence":
            raise Unreachable("the connection was lost")
        if self._fault == "timeout":
            raise Failure("it has not ended")
        wrong = {"no output": "", "no body": "200", "cut short": f"{reply[:9]}200", "error": "{}500"}
        return wrong[self._fault]

    def _answer(self, host, method, url, body):
        kind, _, rest = url.path[1:].partition("/")
        if kind == "info":
            own = {"LocalNodeState": "active", "NodeID": host.name, "ControlAvailable": host.is_manager}
            return {"Swarm": own, "SystemTime": "1970-01-01T00:00:00.000000001Z"}, 200
        if kind == "volumes":
            volume = {"Name": "ledger", "Driver": "local", "Mountpoint": "/var/lib/docker/volumes/ledger"}
            return {"Volumes": [volume] * host.has_volume}, 200
        if rest == "leave":
            return None, 200
        if not host.is_manager or not self.has_quorum:
            return {"message": "The swarm does not have a leader"}, 503
        if method == "GET":
            return self._read(kind, rest, json.loads(parse_qs(url.query).get("filters", ["{}"])[0])), 200
        if kind == "configs":
            return self._write_config(method, rest, url.query, body)
        return self._write_node(method, self.hosts[rest.partition("/")[0]], body), 200

    def _read(self, kind, name, filters):
        if kind == "swarm":
            keys = {"TLSInfo": {"TrustRoot": "ca"}, "JoinTokens": {"Worker": "token"}}
            return {"ID": "swarm", "Version": {"Index": 1}, "Spec": {}, **keys}
        if kind == "nodes":
            members = [host.as_node() for host in self.hosts.values() if host.is_member]
            return self.hosts[name].as_node() if name else members
        if kind == "services":
            mode = {"Replicated": {"Replicas": len(self.tasks)}}
            return [{"ID": "shop", "Spec": {"Name": "shop", "TaskTemplate": {}, "Mode": mode}}]
        if kind == "configs":
            return list(self.configs.values())
        tasks = [] if "runtime" in filters else [self._task(*each) for each in enumerate(self.tasks, 1)]
        return [task for task in tasks if task["NodeID"] in filters.get("node", [task["NodeID"]])]

    def _task(self, slot, node):
        mounts = [{"Type": "volume", "Source": "ledger"}] if node and self.hosts[node].has_volume else []
        return {
            "ID": f"task-{slot}",
            "ServiceID": "shop",
            "NodeID": node,
            "Slot": slot,
            "CreatedAt": "",
            "DesiredState": "running",
            "Status": {"State": "running"} if node else {"State": "pending", "Err": "no suitable node"},
            "Spec": {"ContainerSpec": {"Mounts": mounts}},
        }

    def _write_config(self, method, rest, query, spec):
        held = self.configs.get("lock")
        version = held["Version"]["Index"] if held else 0
        if method == "DELETE":
            del self.configs["lock"]
        elif rest == "create" and held:
            return {"message": "it already exists"}, 409
        elif rest != "create" and query != f"version={version}":
            return {"message": "update out of sequence"}, 500
        else:
            self.configs["lock"] = {"ID": "lock", "Version": {"Index": version + 1}, "Spec": spec}
        return None, 200

    def _write_node(self, method, host, spec):
        if method == "DELETE":
            host.is_member = False
            return
        host.is_manager = spec["Role"] == "manager"
        host.availability, host.labels = spec["Availability"], spec["Labels"]
        places = [
            each.name
            for each in self.hosts.values()
            if each.runs and each.is_member and each.availability == "active"
        ]
        self.tasks = [
            node if node and self.hosts[node].availability != "drain" else next(iter(places), "")
            for node in self.tasks
        ]
