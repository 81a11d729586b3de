"""Builds the config of a stack from what a control node has said."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rackwright.cli.adopt import pools
from rackwright_controller.adoption.inspection import Document, Inspection
from rackwright_controller.adoption.settings import kubeadm_settings
from rackwright_controller.kubernetes.names import CONTROL_LABEL
from rackwright_controller.kubernetes.objects import Node

_HOSTS_LINE = """getent hosts "$NAME" >/dev/null || printf '%s %s\\n' "$ADDRESS" "$NAME" >>/etc/hosts"""


def host_keys(seen: Inspection, nodes: Sequence[Node], port: int) -> dict[str, str]:
    """Return the SSH host key of each node that answers the control node, by the node's name."""
    listed = seen.ask("host_keys", str(port), *(each.address for each in nodes))
    # The sorting lets ssh-ed25519 win over ecdsa.
    keys = dict(sorted(re.findall(r"^\[?([\d.]+)\S* (\S+ \S+)$", listed, re.MULTILINE)))
    return {each.name: keys[each.address] for each in nodes if each.address in keys}


def _kubeadm(seen: Inspection) -> Document:
    settings: Document = {**kubeadm_settings(seen), "cni": "existing"}
    repository = re.search(r"^[^#\n]*?(https?://\S+?)/core:/stable:", seen.texts["sources"], re.MULTILINE)
    if repository and repository[1] != "https://pkgs.k8s.io":
        settings["kubernetes_repository"] = repository[1]
    if settings.get("kubelet_configuration", {}).get("cgroupDriver") == "cgroupfs":
        runc = {"containerd": {"runtimes": {"runc": {"options": {"SystemdCgroup": False}}}}}
        settings["containerd_configuration"] = {"plugins": {"io.containerd.grpc.v1.cri": runc}}
    return settings


def _before_join(seen: Inspection) -> dict[str, Any]:
    """Return the step that lets a new node find an endpoint whose name is only in /etc/hosts."""
    name = seen.endpoint[0]
    for words in (line.partition("#")[0].split() for line in seen.texts["hosts_file"].splitlines()):
        if name in words[1:]:
            values = {"NAME": name, "ADDRESS": words[0]}
            return {"before_join": [{"name": "endpoint", "script": _HOSTS_LINE, "values": values}]}
    return {}


def stack_config(
    seen: Inspection, name: str, nodes: Sequence[Node], keys: Mapping[str, str], ssh: Document, port: int
) -> Document:
    """Return the config, whose keys lack the project's name. `keys` is the result of `host_keys`."""
    host, api_port = seen.endpoint
    control, before_join = seen.control, _before_join(seen)
    own_port = {} if port == 22 else {"port": port}
    hosts = {
        each.name: {"address": each.address, **own_port, "host_key": keys.get(each.name)} for each in nodes
    }
    is_reserved = all(any(taint.key == CONTROL_LABEL for taint in each.spec.taints) for each in control)
    config = {
        "name": name,
        "existing_hosts": {"adopt": True, "ssh": ssh, "hosts": hosts},
        "control_plane": {
            **pools.group(control),
            **({} if is_reserved else {"run_workloads": True}),
            "endpoint": {"kind": "external", "address": host, "port": api_port},
            "allow_from": [f"{seen.texts['client']}/32"],
            **before_join,
        },
        "pools": {
            pool: settings | before_join
            for pool, settings in pools.pools([each for each in nodes if not each.is_control]).items()
        },
        "kubeadm": _kubeadm(seen),
    }
    return {key: value for key, value in config.items() if value}
