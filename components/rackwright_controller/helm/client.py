"""Runs the operator's helm on one release."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.helm.tunnel import kubeconfig_through_ssh
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.kubernetes.objects import Object
from rackwright_controller.process import run_process
from rackwright_controller.progress import reporting
from rackwright_controller.step import Step

_OWNER_LABEL = "rackwright/addon"
_UNFINISHED_INSTALL = "pending-install", "uninstalling"
_UNFINISHED_UPGRADE = "pending-upgrade", "pending-rollback"


@dataclass(frozen=True, kw_only=True)
class Release:
    """The arguments that every operation on a Helm release has."""

    control_plane: str
    control_nodes: list[str]
    owner: str
    """The name of the component, which the release carries as a label."""
    release: str
    namespace: str
    timeout_seconds: int
    waits: bool = True
    """Whether an install or upgrade waits until the release is ready, and is rolled back if it is not."""

    @contextmanager
    def helm(self, step: Step) -> Iterator["Helm"]:
        kubectl = KubectlOverSsh(step, self.control_plane, self.control_nodes)
        kubectl.connect(60)
        with kubeconfig_through_ssh(step, kubectl) as kubeconfig:
            yield Helm(step, kubectl, kubeconfig, self)


class Helm:
    """Helm, logged in to a cluster. It uses the operator's own logins to registries."""

    def __init__(self, step: Step, kubectl: KubectlOverSsh, kubeconfig: Path, release: Release) -> None:
        self._step, self.kubectl, self._release = step, kubectl, release
        self._waiting = "--wait", f"--timeout={release.timeout_seconds}s"
        overrides = "APISERVER", "ASGROUPS", "ASUSER", "CAFILE", "CONTEXT", "TLS_SERVER_NAME", "TOKEN"
        self._variables = {
            # Any of these in the operator's environment would point Helm at another cluster.
            **{f"HELM_KUBE{name}": "" for name in overrides},
            "KUBECONFIG": str(kubeconfig),
            "KUBECACHEDIR": str(step.hosts.folder / "kubectl"),
            "HELM_DRIVER": "secret",
            "HELM_NAMESPACE": release.namespace,
            "HELM_REPOSITORY_CONFIG": str(step.hosts.folder / "repositories.yaml"),
            "HELM_REPOSITORY_CACHE": str(step.hosts.folder / "repositories"),
        }
        if self.run("version", "--template={{.Version}}").startswith(("v2.", "v3.")):
            raise Failure("this machine's helm is too old", "Install Helm 4")

    def run(self, *arguments: str, stdin: str = "") -> str:
        """Run helm, and return what it prints. Pass secrets as `stdin`."""
        what, seconds = f"helm {arguments[0]}", 3 * self._release.timeout_seconds + 120
        with reporting(f"running {what} for {self._release.release}"):
            outcome = run_process(
                ["helm", *arguments],
                what,
                folder=self._step.hosts.folder,
                stdin=stdin,
                seconds=seconds,
                variables=self._variables,
            )
        if outcome.status:
            self._step.log.keep(outcome.stderr)
            raise outcome.error(what)
        return outcome.stdout

    def _latest_labels(self) -> dict[str, str] | None:
        """Return the labels of the release's latest revision, or None if it is not installed."""
        selector = f"owner=helm,name={self._release.release}"
        revisions = self.kubectl.get_all(Object, "secrets", "-n", self._release.namespace, "-l", selector)
        labels = (each.metadata.labels for each in revisions)
        return max(labels, key=lambda each: int(each["version"]), default=None)

    def prepare(self) -> None:
        """Refuse a release that someone else has installed, and undo what an interrupted run has left."""
        name, labels = self._release.release, self._latest_labels()
        if labels is None:
            return
        if _OWNER_LABEL not in labels:
            raise Failure(
                f"Rackwright did not install the release {name} in the namespace {self._release.namespace}",
                "Choose another release. To hand this one over, upgrade it with "
                f"--labels {_OWNER_LABEL}={self._release.owner}",
            )
        if labels["status"] in _UNFINISHED_INSTALL:
            self.run("uninstall", name, *self._waiting)
        elif labels["status"] in _UNFINISHED_UPGRADE:
            self.run("rollback", name, *self._waiting)

    def upgrade(self, chart: str, *options: str, values: str = "{}") -> None:
        """Install or upgrade the release."""
        release = self._release
        flags = "--install", "--create-namespace", "--reset-values", "--values=-"
        waiting = ["--rollback-on-failure", *self._waiting] if release.waits else []
        label = f"--labels={_OWNER_LABEL}={release.owner}"
        try:
            self.run("upgrade", *flags, *waiting, label, *options, release.release, chart, stdin=values)
        except CommandFailed as failed:
            raise Failure(failed.cause, "Correct the add-on, or raise its timeout_seconds") from None

    def uninstall(self) -> None:
        """Uninstall the release, unless it is another component's, as it is after a renaming."""
        labels = self._latest_labels()
        if labels and labels.get(_OWNER_LABEL) == self._release.owner:
            self.run("uninstall", self._release.release, *self._waiting)
