"""An inventory for Kubespray. It needs no file beside it, so AWX can use it too. Pure."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

SECRETS = "RACKWRIGHT_SECRETS"
CA_FILE = "RACKWRIGHT_CA_FILE"
FLATCAR = "flatcar"


def secret_lookup(name: str) -> str:
    return f"{{{{ (lookup('env', '{SECRETS}') | from_json)['{name}'] }}}}"


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    system: str
    is_control: bool
    login: Mapping[str, Any]
    """`alias`, `address`, `port`, `user`, `host_key`, `key_files`, and `via` with the same of a jump host."""
    marks: Mapping[str, Any]


def _ssh_options(login: Mapping[str, Any]) -> list[str]:
    options = {
        # An inventory source may overwrite ansible_host.
        "HostName": login["address"],
        "HostKeyAlias": login["alias"],
        "HostKeyAlgorithms": login["host_key"].split()[0],
        "KnownHostsCommand": f"/bin/echo {login['alias']} {login['host_key']}",
        "StrictHostKeyChecking": "yes",
        "UpdateHostKeys": "no",
        "UserKnownHostsFile": "/dev/null",
        "GlobalKnownHostsFile": "/dev/null",
    }
    if login["key_files"]:
        options["IdentitiesOnly"] = "yes"
    if via := login["via"]:
        jump = ["ssh", *_ssh_options(via), "-oBatchMode=yes", "-p", str(via["port"]), "-l", via["user"]]
        options["ProxyCommand"] = shlex.join([*jump, "-W", "%h:%p", via["address"]])
    return [
        *(f"-o{name}={value}" for name, value in options.items()),
        *(f"-i{file}" for file in login["key_files"]),
    ]


def _host_variables(node: Node) -> dict[str, Any]:
    own = {
        "ansible_host": node.login["address"],
        "ansible_port": node.login["port"],
        "ansible_user": node.login["user"],
        "ansible_ssh_common_args": shlex.join(_ssh_options(node.login)),
        # Kubespray's ansible.cfg and AWX both turn this off.
        "ansible_ssh_host_key_checking": True,
        "ip": node.address,
    }
    flatcar = {"bin_dir": "/opt/bin", "ansible_python_interpreter": "/opt/bin/python"}
    return own | (flatcar if node.system == FLATCAR else {}) | dict(node.marks)


def build(nodes: Sequence[Node], variables: Mapping[str, Any], *, run_workloads: bool) -> dict[str, Any]:
    """The order of the control nodes matters to Kubespray."""
    control = [node.name for node in nodes if node.is_control]
    groups = {
        "kube_control_plane": control,
        "etcd": control,
        "kube_node": [node.name for node in nodes if run_workloads or not node.is_control],
        "calico_rr": [],
    }
    # What the user has set for all must not be hidden by what we set for one host.
    hosts = {
        node.name: {k: v for k, v in _host_variables(node).items() if k not in variables or k in node.marks}
        for node in nodes
    }
    children: dict[str, Any] = {name: {"hosts": dict.fromkeys(members)} for name, members in groups.items()}
    children["k8s_cluster"] = {"children": dict.fromkeys(("kube_control_plane", "kube_node", "calico_rr"))}
    return {"all": {"hosts": hosts, "children": children, "vars": dict(variables)}}
