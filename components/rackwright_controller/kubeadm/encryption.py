"""The operation that encrypts a cluster's Secrets, changes their key or decrypts them.

The keys exist only on the control nodes and in backups. No API server restarts, and each can read every
Secret at every moment, also after a run that was interrupted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rackwright_controller.errors import Failure
from rackwright_controller.facts import look, retry, wait_until
from rackwright_controller.kubeadm import key_file
from rackwright_controller.kubeadm.cluster import KubeadmCluster, OnCluster
from rackwright_controller.kubeadm.key_file import Key
from rackwright_controller.library import HOST_LIBRARY, kubeadm_scripts
from rackwright_controller.step import Step

_LIBRARY = [*HOST_LIBRARY, *kubeadm_scripts("api", "etcd", "security", "encryption")]
_RELOAD_SECONDS = 300
"""How long an API server may take to read its changed file. It looks once a minute."""


def read_keys(step: Step, node: str) -> list[Key]:
    """Return the keys that a control node has, and keep them out of the step's output."""
    keys = key_file.parse(step.hosts.call(node, _LIBRARY, "read_key_file"), node)
    step.log.hide(*(key.secret for key in keys))
    return keys


def write_keys(step: Step, node: str, keys: Sequence[Key]) -> None:
    step.log.hide(*(key.secret for key in keys))
    step.hosts.call(node, _LIBRARY, "put_private", key_file.NAME, key_file.render(keys))


@dataclass(frozen=True, kw_only=True)
class Encrypt(OnCluster):
    """Brings every Secret to the wanted key, and drops the other keys once etcd shows that none is in use."""

    encrypts: bool
    rotation: str
    """What the key's name must have in it. Without it, any key will do."""

    def run(self, step: Step) -> None:
        files = {node: read_keys(step, node) for node in self.control_nodes}
        wanted = key_file.wanted_key(files, encrypts=self.encrypts, rotation=self.rotation)
        if all(keys == [wanted] for keys in files.values()):
            return
        cluster = self.cluster(step)
        cluster.connect(60)
        self._refuse_other_api_servers(cluster)
        self._await_reload(step)
        step.say("giving the API servers the new key" if self.encrypts else "turning encryption off")
        for stage in key_file.stages(files, wanted):
            self._distribute(step, files, stage)
            files = stage
        step.say("rewriting all Secrets")
        retry(lambda: self._rewrite(step, cluster, wanted), 120)
        self._distribute(step, files, {node: [wanted] for node in files})

    def _refuse_other_api_servers(self, cluster: KubeadmCluster) -> None:
        if others := [
            each.name for each in cluster.nodes() if each.is_control and each.name not in self.control_nodes
        ]:
            raise Failure(
                f"the cluster also has the control node {others[0]}, which would not get the key",
                "Undo the change to the encryption, and make it again once that node has been removed",
            )

    def _distribute(
        self, step: Step, files: Mapping[str, list[Key]], wanted: Mapping[str, list[Key]]
    ) -> None:
        for node, keys in wanted.items():
            if keys != files[node]:
                write_keys(step, node, keys)
        self._await_reload(step)

    def _await_reload(self, step: Step) -> None:
        for node in self.control_nodes:

            def has_loaded(node: str = node) -> bool:
                return step.hosts.succeeds(node, _LIBRARY, "has_loaded_key_file")

            if not wait_until(has_loaded, _RELOAD_SECONDS, f"the API server on {node} to read its keys"):
                raise Failure(
                    f"the API server on {node} has not read its encryption keys",
                    "See its log in /var/log/containers there. All Secrets are still readable",
                )

    def _rewrite(self, step: Step, cluster: KubeadmCluster, wanted: Key) -> None:
        node = cluster.kubectl.api_node
        look(lambda: step.hosts.call(node, _LIBRARY, "rewrite_secrets"))
        in_use = set(step.hosts.call(node, _LIBRARY, "keys_in_use").split())
        if in_use - {wanted.name} != {"end"}:
            raise Failure(
                "etcd does not show that every Secret has been rewritten, so the earlier keys are kept",
                "Correct what the output below reports. An admission webhook may refuse the writes",
            )
