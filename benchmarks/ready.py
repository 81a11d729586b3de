"""From booted hosts to a Ready cluster: ours, a shell script, and an Ansible playbook."""

import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import yaml

from benchmarks.rig import OPERATORS, ROOT, RUNS, Figure, project, run
from rackwright.distributions.kubeadm import addons, containerd
from rackwright_lab import access, control, metal
from rackwright_lab.build.conda import KUBERNETES_VERSION

Hosts = dict[str, dict[str, str]]
Way = Callable[[str, Hosts, Path], float]

_BY_HAND = ROOT / "benchmarks/by_hand"
_PODS = "10.244.0.0/16"
_WORKERS = ["general-1", "general-2"]
_CONTROL = {"kubeadm": ["control-1"], "swarm": ["control-1", "control-2", "control-3"]}
_COUNT_READY = {
    "kubeadm": "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes | grep -cw Ready",
    "swarm": "docker node ls | grep -cw Ready",
}


def _await(host: str, script: str, expected: str) -> None:
    deadline, command = time.monotonic() + 300, access.on_host(host, ["bash", "-c", script])
    while subprocess.run(command, capture_output=True, text=True).stdout.strip() != expected:
        if time.monotonic() > deadline:
            raise SystemExit(f"`{script}` on {host} does not print {expected}.")
        time.sleep(0.2)


@contextmanager
def fresh_hosts(names: Sequence[str], folder: Path) -> Iterator[Hosts]:
    hosts: Hosts = {}
    try:
        for name in names:
            hosts[name] = metal.add(name, folder / "key.pub")
        for name in names:
            _await(name, "test -e /run/cloud-init/result.json && systemctl is-active ssh", "active")
        (folder / "known_hosts").write_text(
            "".join(f"{h['address']} {h['host_key']}\n" for h in hosts.values())
        )
        options = "User root", "IdentityFile key", "UserKnownHostsFile known_hosts", "BatchMode yes"
        sharing = "ControlMaster auto", "ControlPersist 30", f"ControlPath {time.monotonic_ns()}-%n"
        sections = [f"Host {name}\nHostName {each['address']}" for name, each in hosts.items()]
        (folder / "ssh_config").write_text("\n".join([*options, *sharing, *sections]))
        yield hosts
    finally:
        for name in hosts:
            control.call("remove_host", name=name)


def _write_files(folder: Path) -> None:
    """The others get our containerd settings and CNI, so that all three build the same cluster."""
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
    (folder / "containerd.toml").write_text(containerd.config_toml({}))
    (folder / "flannel.yaml").write_text("---\n".join(addons.flannel(_PODS)))
    cluster = {"kubernetesVersion": KUBERNETES_VERSION, "networking": {"podSubnet": _PODS}}
    documents = [
        {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration", **cluster},
        {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "failSwapOn": False},
    ]
    (folder / "kubeadm.yaml").write_text(yaml.safe_dump_all(documents))


def _until_ready(kind: str, hosts: Hosts, action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    _await("control-1", _COUNT_READY[kind], str(len(hosts)))
    return time.monotonic() - started


def _ours(kind: str, hosts: Hosts, folder: Path) -> float:
    plane = {"nodes": _CONTROL[kind], "allow_from": OPERATORS}
    endpoint = {"kind": "external", "address": hosts["control-1"]["address"]}
    own: dict[str, dict[str, object]] = {
        "kubeadm": {
            "kubeadm": {"version": KUBERNETES_VERSION},
            "control_plane": plane | {"endpoint": endpoint},
        },
        "swarm": {"program": "swarm", "control_plane": plane},
    }
    inventory = {"hosts": hosts, "ssh": {"private_key": {"file": str(folder / "key")}}}
    with project(folder, kind) as stack:
        stack.configure(
            {"name": kind, "existing_hosts": inventory, "pools": {"general": {"count": 2}}, **own[kind]}
        )
        return _until_ready(kind, hosts, stack.up)


def _script(kind: str, hosts: Hosts, folder: Path) -> float:
    return _until_ready(
        kind, hosts, lambda: run("bash", _BY_HAND / f"{kind}.sh", KUBERNETES_VERSION, cwd=folder)
    )


def _playbook(kind: str, hosts: Hosts, folder: Path) -> float:
    variables = f"--extra-vars=version={KUBERNETES_VERSION} folder={folder}"
    command = "ansible-playbook", f"--inventory={','.join(hosts)}", variables, _BY_HAND / f"{kind}.yml"
    settings = {
        "ANSIBLE_CONFIG": str(_BY_HAND / "ansible.cfg"),
        "ANSIBLE_HOME": str(folder),
        "LC_ALL": "C.UTF-8",
    }
    return _until_ready(kind, hosts, lambda: run(*command, cwd=folder, env=settings))


def measure(folder: Path) -> Iterator[Figure]:
    _write_files(folder)
    for kind, managers in _CONTROL.items():
        seconds: dict[Way, list[float]] = {_ours: [], _script: [], _playbook: []}
        for way in [*seconds] * RUNS:
            with fresh_hosts([*managers, *_WORKERS], folder) as hosts:
                seconds[way].append(way(kind, hosts, folder))
        ours, script, playbook = map(median, seconds.values())
        yield Figure(f"{kind}, {len(managers)}+{len(_WORKERS)} nodes, to Ready, s", ours)
        yield Figure("  by the script, s", script)
        yield Figure("  by the playbook, s", playbook)
        yield Figure("  ours over the script", ours / script, at_most=1.25)
        yield Figure("  ours over the playbook", ours / playbook, below=1)
