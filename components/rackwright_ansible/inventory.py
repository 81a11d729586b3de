"""Builds an Ansible inventory for Kubespray, without any I/O.

The inventory is self-contained: it needs no ssh_config or known_hosts file, so AWX can use it too.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

SECRETS = "RACKWRIGHT_SECRETS"
"""The environment variable that gives a playbook the secret variables, as a JSON object."""
CA_FILE = "RACKWRIGHT_CA_FILE"
"""The environment variable that gives a playbook the path of the file of CA certificates."""
FLATCAR = "flatcar"


def secret_lookup(name: str) -> str:
    """Return a Jinja expression that reads a secret from the environment when the playbook runs."""
    return f"{{{{ (lookup('env', '{SECRETS}') | from_json)['{name}'] }}}}"


@dataclass(frozen=True)
class Node:
    """One host of the inventory."""

    name: str
    address: str
    system: str
    is_control: bool
    login: Mapping[str, Any]
    """How to reach the host over SSH.

    The keys are `alias`, `address`, `port`, `user`, `host_key`, `key_files` and `via`. `via` is the login of
    the jump host in the same form, or None.
    """
    marks: Mapping[str, Any]
    """The host variables that set the node's labels and taints."""


def _ssh_options(login: Mapping[str, Any]) -> list[str]:
    """Return the ssh options that pin a host's key and go through its jump host, if it has one."""
    options = {
        # An inventory source in AWX may overwrite ansible_host, so the address is repeated here.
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
    """Return the inventory, in the structure of Ansible's YAML format.

    The control nodes keep their order in `nodes`, because that order matters to Kubespray.
    """
    control = [node.name for node in nodes if node.is_control]
    groups = {
        "kube_control_plane": control,
        "etcd": control,
        "kube_node": [node.name for node in nodes if run_workloads or not node.is_control],
        "calico_rr": [],
    }
    # Host variables take precedence, so leave out those that the user has set for all hosts. A node's labels
    # and taints stay.
    hosts = {
        node.name: {k: v for k, v in _host_variables(node).items() if k not in variables or k in node.marks}
        for node in nodes
    }
    children: dict[str, Any] = {name: {"hosts": dict.fromkeys(members)} for name, members in groups.items()}
    children["k8s_cluster"] = {"children": dict.fromkeys(("kube_control_plane", "kube_node", "calico_rr"))}
    return {"all": {"hosts": hosts, "children": children, "vars": dict(variables)}}
