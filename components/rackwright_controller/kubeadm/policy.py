"""The operation that starts or stops the enforcement of NetworkPolicy."""

from dataclasses import dataclass
from string import Template

from rackwright_controller.errors import Failure
from rackwright_controller.facts import look, retry, wait_until
from rackwright_controller.kubeadm.cluster import OnCluster
from rackwright_controller.kubernetes.objects import Pod
from rackwright_controller.step import Step


@dataclass(frozen=True, kw_only=True)
class Policy(OnCluster):
    """Runs kube-router on every node, or removes it.

    Its rules would outlive it and block new pods, so before it is removed its pods take them out.
    """

    enforces: bool
    manifest: str
    """The objects, with `$enforces` in the place of `true` or `false`."""
    timeout_seconds: int

    def run(self, step: Step) -> None:
        cluster, enforces = self.cluster(step), str(self.enforces).lower()
        kubectl, manifest = cluster.kubectl, Template(self.manifest).safe_substitute(enforces=enforces)
        pods = (
            "pods",
            "-n",
            "kube-system",
            "-l",
            f"k8s-app=rackwright-network-policy,rackwright/enforces={enforces}",
        )
        kubectl.connect(60)
        kubectl.apply(manifest)

        def is_everywhere() -> bool:
            done = {pod.spec.node_name for pod in kubectl.get_all(Pod, *pods) if pod.is_ready}
            return bool(done) and all(node.name in done for node in cluster.nodes() if node.is_ready)

        if not wait_until(is_everywhere, self.timeout_seconds, "kube-router on every node"):
            look(lambda: step.log.keep(kubectl.run("get", *pods, "-o", "wide")))
            raise Failure("kube-router has not become ready on every node", "See the logs of the pods below")
        if not self.enforces:
            retry(lambda: kubectl.run("delete", "--ignore-not-found", "-f", "-", stdin=manifest), 60)
