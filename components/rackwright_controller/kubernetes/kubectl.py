"""Reaching the Kubernetes API with kubectl."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.facts import retry, wait_until
from rackwright_controller.kubernetes.objects import Items, Node, Object
from rackwright_controller.parsing import parse_json
from rackwright_controller.step import Step

T = TypeVar("T", bound=Object)

API = "distributions/kubeadm/scripts/api.sh"
KUBELET_PORT = 10250


class Kubectl(ABC):
    """A client for the Kubernetes API. A subclass decides where kubectl runs."""

    @abstractmethod
    def connect(self, seconds: float, last: str | None = None) -> None:
        """Wait up to `seconds` for the API. The node `last` is used only if no other serves it."""

    @abstractmethod
    def run(self, *arguments: str, stdin: str = "", seconds: float = 120) -> str:
        """Run kubectl with these arguments, and return what it prints."""

    @abstractmethod
    def answering_kubelets(self, nodes: Sequence[Node]) -> Collection[str]:
        """Return the names of the nodes whose kubelet answers at this moment.

        The Ready condition does not show that, since it lasts for most of a minute after a node has died.
        """

    def serves_at(self, address: str) -> bool:
        """Whether the API server at this address is ready, which includes its etcd."""
        try:
            self.run("--server", f"https://{address}:6443", "get", "--raw", "/readyz", "--request-timeout=5s")
        except CommandFailed:
            return False
        return True

    def get_all(self, kind: type[T], *arguments: str) -> Sequence[T]:
        """Run `kubectl get` with these arguments, and parse each item as a `kind`."""
        items: Any = Items
        answer: Items[T] = parse_json(items[kind], self._get(*arguments), "kubectl")
        return answer.items

    def find(self, kind: type[T], resource: str, name: str, *arguments: str) -> T | None:
        """Return the object of this name, or None if the API says that there is none."""
        found = self.get_all(kind, resource, "--field-selector", f"metadata.name={name}", *arguments)
        return found[0] if found else None

    def patch(self, resource: str, name: str, patch: object, *arguments: str) -> None:
        self.run("patch", resource, name, "--type", "merge", "--patch", json.dumps(patch), *arguments)

    def apply(self, manifest: str) -> None:
        """Apply a manifest server-side.

        It retries, since an object may come right after the CustomResourceDefinition of its kind, which takes
        a moment to be served.
        """
        flags = "--server-side", "--force-conflicts", "--field-manager", "rackwright"
        try:
            retry(lambda: self.run("apply", *flags, "-f", "-", stdin=manifest), 30)
        except CommandFailed:
            raise Failure("the cluster refuses a manifest") from None

    def _get(self, *arguments: str) -> str:
        """Return the JSON of `kubectl get`. After a failure, reconnect and try once more."""
        command = "get", *arguments, "-o", "json", "--request-timeout=60s"
        try:
            return self.run(*command)
        except Failure:
            self.connect(15)
            return self.run(*command)


class KubectlOverSsh(Kubectl):
    """Runs kubectl on a control node, against that node's own API server.

    So the cluster's endpoint need not be up. `connect` picks the node, and stores its name in `api_node`.
    """

    def __init__(self, step: Step, control_plane: str, stored_nodes: Sequence[str]) -> None:
        self._hosts = step.hosts
        self.control_nodes = step.handover.nodes(control_plane) or list(stored_nodes)
        self._others = [node for node in stored_nodes if node not in self.control_nodes]
        self._last: str | None = None
        self.api_node = ""
        self.server = ""
        """If set, the address of an API server to use instead of the one on `api_node`."""

    def serves(self, node: str) -> bool:
        """Whether this control node's own API server works."""
        return self._hosts.succeeds(node, [API], "serves_api", patient=False)

    def connect(self, seconds: float, last: str | None = None) -> None:
        self._last = last or self._last
        known = [node for node in (*self.control_nodes, *self._others) if node in self._hosts.names]
        candidates = sorted(known, key=lambda node: node == self._last)
        failures: dict[str, Failure] = {}

        def find() -> bool:
            failures.clear()
            for node in candidates:
                try:
                    if self.serves(node):
                        self.api_node = node
                        return True
                except Failure as failure:
                    failures[node] = failure
            return False

        if wait_until(find, seconds, "a control node to serve the API"):
            return
        if candidates and len(failures) == len(candidates):
            raise failures[candidates[0]]
        raise Failure(
            "no control node serves the Kubernetes API",
            "Start the control nodes. rackwright status shows what is wrong with them",
        )

    def call(self, scripts: Sequence[str], function: str, *arguments: str, seconds: float = 120) -> str:
        """Call a shell function on `api_node`. The function can use `kube`, the wrapper for kubectl."""
        return self._hosts.call(self.api_node, [API, *scripts], function, *arguments, seconds=seconds)

    def run(self, *arguments: str, stdin: str = "", seconds: float = 120) -> str:
        server = ["--server", f"https://{self.server}:6443"] if self.server else []
        return self.call([], "run_kubectl", stdin, *server, *arguments, seconds=seconds)

    def answering_kubelets(self, nodes: Sequence[Node]) -> Collection[str]:
        addresses = self.call([], "listening", str(KUBELET_PORT), *(node.address for node in nodes)).split()
        return {node.name for node in nodes if node.address in addresses}
