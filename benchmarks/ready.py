"""From booted hosts to a Ready cluster: by Rackwright, by a shell script, and by an Ansible playbook."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.real_hosts import BASTION, Hosts, await_output, fresh_hosts
from benchmarks.rig import OPERATORS, ROOT, RUNS, Figure, project, run
from rackwright.distributions.kubeadm import addons, containerd
from rackwright_lab.build import kubespray
from rackwright_lab.build.conda import KUBERNETES_VERSION

Times = dict[str, float]
"""The seconds that one way has taken for `ready`, and perhaps for `replace`."""

_BY_HAND = ROOT / "benchmarks/by_hand"
_PODS = "10.244.0.0/16"
_NODES = "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes"


@dataclass(frozen=True)
class Shape:
    """A cluster to build, and how it is reached."""

    kind: str
    control_count: int
    worker_count: int
    over_script: float
    """The target for Rackwright's time, as a multiple of the script's."""
    has_bastion: bool = False
    """Whether the nodes are behind a bastion, and `pulumi up` previews first. No playbook is timed then."""
    replaces_pool: bool = False

    @property
    def control(self) -> list[str]:
        return [f"control-{number + 1}" for number in range(self.control_count)]

    @property
    def workers(self) -> list[str]:
        return [f"general-{number + 1}" for number in range(self.worker_count)]

    @property
    def hosts(self) -> list[str]:
        return [*([BASTION] if self.has_bastion else []), *self.control, *self.workers]

    def __str__(self) -> str:
        route = "through a bastion, with the preview" if self.has_bastion else "direct, with no preview"
        return f"{self.kind} {self.control_count}+{self.worker_count}, {route}"

    def until_ready(self, action: Callable[[], object]) -> float:
        """Return the seconds from the start of an action until it has ended and all nodes are Ready."""
        started = time.monotonic()
        action()
        listing = "docker node ls" if self.kind == "swarm" else _NODES
        await_output("control-1", f"{listing} | grep -cw Ready", str(self.control_count + self.worker_count))
        return time.monotonic() - started

    def config(self, hosts: Hosts, folder: Path, generation: int = 1) -> dict[str, Any]:
        """Return the stack's config."""
        control_plane: dict[str, Any] = {"nodes": self.control, "allow_from": OPERATORS}
        config = {
            "name": self.kind,
            "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(folder / "key")}}},
            "control_plane": control_plane,
            "pools": {"general": {"nodes": self.workers, "generation": generation}},
        }
        if self.has_bastion:
            config["bastion"] = {"node": BASTION, "allow_from": OPERATORS}
        if self.kind == "swarm":
            return config | {"program": "swarm"}
        control_plane["endpoint"] = {"kind": "external", "address": hosts["control-1"]["address"]}
        if self.kind == "kubespray":
            settings = {"version": KUBERNETES_VERSION, "variables": {"file": str(kubespray.VARIABLES)}}
            return config | {"program": "kubespray", "kubespray": settings}
        return config | {"kubeadm": {"version": KUBERNETES_VERSION}}


SHAPES = {
    "kubeadm": Shape("kubeadm", 1, 2, over_script=1),
    "kubeadm-ha": Shape("kubeadm", 3, 3, over_script=1, has_bastion=True, replaces_pool=True),
    "swarm": Shape("swarm", 3, 2, over_script=1.25),
}


def _write_files(hosts: Hosts, folder: Path) -> None:
    """Give the script and the playbook Rackwright's containerd settings and CNI, for a like cluster."""
    (folder / "containerd.toml").write_text(containerd.config_toml({}))
    (folder / "flannel.yaml").write_text("---\n".join(addons.flannel(_PODS)))
    cluster = {
        "kubernetesVersion": KUBERNETES_VERSION,
        "controlPlaneEndpoint": hosts["control-1"]["address"],
        "networking": {"podSubnet": _PODS},
    }
    documents = [
        {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", **cluster},
        {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "failSwapOn": False},
    ]
    (folder / "kubeadm.yaml").write_text(yaml.safe_dump_all(documents))


def by_rackwright(shape: Shape, hosts: Hosts, folder: Path) -> Times:
    with project(folder, shape.kind) as stack:
        up = partial(stack.pulumi, "up", "--yes", *([] if shape.has_bastion else ["--skip-preview"]))
        stack.configure(shape.config(hosts, folder))
        times = {"ready": shape.until_ready(up)}
        if shape.replaces_pool:
            stack.configure(shape.config(hosts, folder, generation=2))
            times["replace"] = shape.until_ready(up)
        return times


def _by_script(shape: Shape, hosts: Hosts, folder: Path) -> Times:
    _write_files(hosts, folder)
    nodes = {"CONTROL": " ".join(shape.control), "WORKERS": " ".join(shape.workers)}

    def script(name: str) -> float:
        command = "bash", _BY_HAND / f"{name}.sh", KUBERNETES_VERSION
        return shape.until_ready(lambda: run(*command, cwd=folder, env=nodes))

    return {"ready": script(shape.kind)} | ({"replace": script("replace")} if shape.replaces_pool else {})


def _by_playbook(shape: Shape, hosts: Hosts, folder: Path) -> Times:
    _write_files(hosts, folder)
    variables = f"--extra-vars=version={KUBERNETES_VERSION} folder={folder}"
    command = "ansible-playbook", f"--inventory={','.join(hosts)}", variables, _BY_HAND / f"{shape.kind}.yml"
    settings = {
        "ANSIBLE_CONFIG": str(_BY_HAND / "ansible.cfg"),
        "ANSIBLE_HOME": str(folder),
        "LC_ALL": "C.UTF-8",
    }
    return {"ready": shape.until_ready(lambda: run(*command, cwd=folder, env=settings))}


def _figures(shape: Shape, seconds: Mapping[tuple[str, str], float]) -> Iterator[Figure]:
    ours, script = seconds["ours", "ready"], seconds["script", "ready"]
    yield Figure(f"{shape}, s", ours)
    yield Figure("  by the script, s", script)
    yield Figure("  ours over the script", ours / script, at_most=shape.over_script)
    if playbook := seconds.get(("playbook", "ready")):
        yield Figure("  by the playbook, s", playbook)
        yield Figure("  ours over the playbook", ours / playbook, below=1)
    if shape.replaces_pool:
        ours, script = seconds["ours", "replace"], seconds["script", "replace"]
        yield Figure("replacing its workers, s", ours)
        yield Figure("  by the script, s", script)
        yield Figure("  ours over the script", ours / script, at_most=1.25)


def measure(shape: Shape, folder: Path) -> Iterator[Figure]:
    """Let the ways take turns, each on new hosts."""
    ways = {"ours": by_rackwright, "script": _by_script}
    if not shape.has_bastion:
        ways["playbook"] = _by_playbook
    seconds = defaultdict(list)
    for name, way in [*ways.items()] * RUNS:
        with fresh_hosts(shape.hosts, folder) as hosts:
            for work, taken in way(shape, hosts, folder).items():
                seconds[name, work].append(taken)
    yield from _figures(shape, {key: median(each) for key, each in seconds.items()})
