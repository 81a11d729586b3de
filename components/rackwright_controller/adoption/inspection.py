"""What one control node says about its cluster. Nothing here changes the cluster."""

import base64
from collections.abc import Mapping
from typing import Any, Protocol

import yaml

from rackwright_controller.errors import Failure
from rackwright_controller.kubernetes.objects import Items, Node
from rackwright_controller.parsing import parse_json

SCRIPTS = (
    "remote/scripts/host.sh",
    "distributions/kubeadm/scripts/api.sh",
    "distributions/kubeadm/scripts/inspect.sh",
)
_CNI_FOLDER = "/etc/cni/net.d"

Document = dict[str, Any]


class Ask(Protocol):
    """Calls a function of `SCRIPTS` on the control node, and returns what it prints."""

    def __call__(self, function: str, *arguments: str) -> str: ...


def cni_daemon_sets(listing: str) -> list[str]:
    """Return the DaemonSets that can configure a CNI, given the JSON of `kubectl get daemonsets`."""
    return [
        f"{each['metadata']['namespace']}/{each['metadata']['name']}"
        for each in parse_json(Items[Document], listing, "kubectl").items
        if any(
            volume.get("hostPath", {}).get("path", "").rstrip("/") == _CNI_FOLDER
            for volume in each["spec"]["template"]["spec"].get("volumes", ())
        )
    ]


class Inspection:
    """The answers of `describe_cluster` in inspect.sh, parsed."""

    def __init__(self, ask: Ask) -> None:
        self.ask = ask
        lines = (line.partition(" :") for line in ask("describe_cluster").splitlines())
        self.texts: Mapping[str, str] = {
            name: base64.b64decode(data).decode(errors="replace") for name, found, data in lines if found
        }
        self.nodes = parse_json(Items[Node], self.texts["nodes"], "kubectl").items
        self.control = [each for each in self.nodes if each.is_control]
        self.cluster, self.proxy = self.document("cluster"), self.document("proxy")
        if not self.cluster:
            raise Failure("the cluster has no ConfigMap kubeadm-config", "Rackwright manages only kubeadm's")
        self.defaults = {each["kind"]: each for each in self.documents("defaults")}
        self.static_pods = {each["metadata"]["name"]: each["spec"] for each in self.documents("static_pods")}
        self.address = self.texts["address"]

    def documents(self, name: str) -> list[Document]:
        """Return the YAML documents of one answer."""
        try:
            return [each for each in yaml.safe_load_all(self.texts[name]) if isinstance(each, dict)]
        except yaml.YAMLError as error:
            cause = " ".join(str(error).split()[:20])
            raise Failure(
                f"the YAML of its {name.replace('_', ' ')} is not valid: {cause}", "Correct it"
            ) from None

    def document(self, name: str) -> Document:
        """Return the first YAML document of one answer, or an empty one."""
        return next(iter(self.documents(name)), {})

    @property
    def version(self) -> str:
        return str(self.cluster["kubernetesVersion"]).removeprefix("v")

    @property
    def endpoint(self) -> tuple[str, int]:
        """The host and port at which the nodes reach the API."""
        host, _, port = str(self.cluster.get("controlPlaneEndpoint") or self.address).partition(":")
        return host, int(port) if port.isdecimal() else 6443

    @property
    def kubelet_flags(self) -> dict[str, str]:
        """The flags of this node's kubelet, by name."""
        flags: dict[str, str] = {}
        for word in self.texts["kubelet_flags"].splitlines()[1:]:
            if word.startswith("-"):
                name, has_value, value = word.lstrip("-").partition("=")
                flags[name] = value if has_value else "true"
            elif flags:
                flags[next(reversed(flags))] = word
        return flags
