"""Reaching OpenShift's API with oc, on the operator's machine."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, retry
from rackwright_controller.kubernetes.kubectl import Kubectl
from rackwright_controller.kubernetes.objects import Node
from rackwright_controller.library import script
from rackwright_controller.process import run_process
from rackwright_controller.step import Step


@dataclass(frozen=True, kw_only=True)
class Release:
    """The OpenShift release from which oc is downloaded."""

    url: str
    version: str
    checksum: str


class Oc(Kubectl):
    """Implements `Kubectl` with the release's oc, which runs on the operator's machine."""

    def __init__(self, step: Step, release: Release, kubeconfig: str) -> None:
        self._step, self._folder = step, step.hosts.folder
        (self._folder / "kubeconfig").write_text(kubeconfig, encoding="utf-8")
        self._program = self._fetch(release)

    def _fetch(self, release: Release) -> str:
        """Download oc unless it is in the cache, and return its path."""
        values = {"RELEASE": release.url, "VERSION": release.version, "PIN": release.checksum}
        lines = [
            *map(script, ("remote/scripts/runtime.sh", "distributions/openshift/scripts/tools.sh")),
            *(f"{name}={shlex.quote(value)}" for name, value in values.items()),
            "strict; say() { :; }; need_tool openshift-client oc; tools",
        ]
        return self._run(["bash", "-s"], "fetching oc", "\n".join(lines), 1800).strip() + "/oc"

    def _run(self, command: Sequence[str], what: str, stdin: str, seconds: float) -> str:
        outcome = run_process(command, what, folder=self._folder, stdin=stdin, seconds=seconds)
        if outcome.status:
            self._step.log.keep(outcome.stderr)
            raise outcome.error(what)
        return outcome.stdout

    def run(self, *arguments: str, stdin: str = "", seconds: float = 120) -> str:
        command = [self._program, "--kubeconfig=kubeconfig", "--cache-dir=oc-cache"]
        group = ["adm"] if arguments[0] == "drain" else []
        return self._run([*command, *group, *arguments], "oc", stdin, seconds)

    def connect(self, seconds: float, last: str | None = None) -> None:
        try:
            retry(lambda: self.run("get", "--raw", "/readyz", "--request-timeout=10s"), seconds)
        except Failure:
            raise Failure(
                "the cluster's API does not answer",
                "Check that the control nodes run, and that allow_from holds your address",
            ) from None

    def answering_kubelets(self, nodes: Sequence[Node]) -> Collection[str]:
        """Return the names of the nodes whose kubelet answers through the API server's proxy.

        That works only once a kubelet has its serving certificate.
        """

        def answers(node: Node) -> bool:
            path = f"/api/v1/nodes/{node.name}/proxy/healthz"
            return not isinstance(
                look(lambda: self.run("get", "--raw", path, "--request-timeout=10s")), Unknown
            )

        return {node.name for node in nodes if answers(node)}
