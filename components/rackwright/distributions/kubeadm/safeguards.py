"""Decides whether a cluster encrypts its Secrets and enforces NetworkPolicy, and remembers it.

Both are on for a new cluster. A cluster that exists keeps what it has until its config says otherwise, so
neither an upgrade of the library nor a deleted line changes them.
"""

from pulumi import Resource

from rackwright.config import report
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.flags import flags_of
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.state.previous import keep, previous_state


def _first_given(*choices: bool | None) -> bool:
    return next((each for each in choices if each is not None), False)


class Safeguards:
    """What a cluster is to have after this run."""

    encrypts: bool
    """Whether Secrets are encrypted."""
    has_key_file: bool
    """Whether the API servers read a file of encryption keys.

    Once they do, they always do, because a snapshot from before encryption was turned off needs it.
    """
    enforces_policy: bool
    """Whether Rackwright enforces NetworkPolicy."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._name, self._parent = f"{cluster.name}:safeguards", cluster.component
        self.is_new = not previous_state().has_step(f"{cluster.name}:found")
        stored = previous_state().record(self._name) or {}
        has_own_keys = "encryption-provider-config" in flags_of(
            settings.cluster_configuration.get("apiServer")
        )
        is_implied = not has_own_keys and (self.is_new or bool(settings.hardening))
        self.encrypts = _first_given(settings.secrets_encryption, is_implied or stored.get("encrypts"))
        self.has_key_file = self.encrypts or stored.get("has_key_file", False)
        self.enforces_policy = settings.cni.kind == "flannel" and _first_given(
            settings.network_policy, self.is_new or stored.get("enforces_policy")
        )
        path = f"{cluster.path}.distribution"
        if self.has_key_file and has_own_keys:
            report(
                f"{path}.cluster_configuration.apiServer.extraArgs.encryption-provider-config",
                "the keys of secrets_encryption are in this place. Use only one of the two",
            )
        if settings.rotate_encryption_key and not self.has_key_file:
            report(
                f"{path}.rotate_encryption_key", "there is no key to rotate. Set secrets_encryption to true"
            )

    def remember(self, *after: Resource) -> list[Resource]:
        """Store the decisions once `after` is done, unless there is nothing to store."""
        decisions = {
            "encrypts": self.encrypts,
            "has_key_file": self.has_key_file,
            "enforces_policy": self.enforces_policy,
        }
        return [keep(self._name, decisions, self._parent, *after)] if any(decisions.values()) else []
