"""Decides whether a cluster encrypts its Secrets and enforces NetworkPolicy, and remembers it.

Both are on for a new cluster. A cluster that exists keeps what it has until its config says otherwise, so
neither an upgrade of the library nor a deleted line changes them.
"""

import pulumi
from pulumi import Resource

from rackwright.config import report
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.flags import flags_of
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.state.previous import keep, previous_state


def is_new(cluster: Cluster) -> bool:
    """Return whether this run is to bootstrap the cluster."""
    return not cluster.adoption.is_adopted and not previous_state().has_step(f"{cluster.name}:found")


def _first_given(*choices: bool | None) -> bool:
    return next((each for each in choices if each is not None), False)


def _enforces_by_default(settings: KubeadmSettings, cluster: Cluster) -> bool:
    """Return whether a new cluster gets the policy controller, and warn if its site keeps it from that."""
    mirrors = cluster.site.registry_mirrors
    # Such a site may have no route to Docker Hub, and its config must still build a cluster.
    lacks_image = bool(mirrors) and "docker.io" not in mirrors
    if lacks_image and settings.network_policy is None:
        pulumi.log.warn(
            f"{cluster.path}.distribution.network_policy is off, because the site has no mirror of "
            "docker.io, where its image is. Add one, or set it to true or false.",
            cluster.component,
        )
    return not lacks_image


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
        self._is_new = is_new(cluster)
        # A run that took a cluster for a new one, and was then refused, may have left this record.
        first = None if cluster.adoption.is_adopted else previous_state().record(f"{self._name}:first")
        self._first: dict[str, bool] = first or {}
        stored = previous_state().record(self._name) or self._first
        path = f"{cluster.path}.distribution"
        has_own_keys = "encryption-provider-config" in flags_of(
            settings.cluster_configuration.get("apiServer")
        )
        is_implied = not has_own_keys and (self._is_new or bool(settings.hardening))
        self.encrypts = _first_given(settings.secrets_encryption, is_implied or stored.get("encrypts"))
        self.has_key_file = self.encrypts or stored.get("has_key_file", False)
        self.enforces_policy = settings.cni.kind == "flannel" and _first_given(
            settings.network_policy,
            _enforces_by_default(settings, cluster) if self._is_new else stored.get("enforces_policy"),
        )
        if self.has_key_file and has_own_keys:
            report(
                f"{path}.cluster_configuration.apiServer.extraArgs.encryption-provider-config",
                "the keys of secrets_encryption are in this place. Use only one of the two",
            )
        if settings.rotate_encryption_key and not self.has_key_file:
            report(
                f"{path}.rotate_encryption_key", "there is no key to rotate. Set secrets_encryption to true"
            )

    @property
    def _decisions(self) -> dict[str, bool]:
        return {
            "encrypts": self.encrypts,
            "has_key_file": self.has_key_file,
            "enforces_policy": self.enforces_policy,
        }

    def remember_first(self) -> list[Resource]:
        """Store what a new cluster starts with. Its bootstrap waits for this, so that no key is forgotten."""
        first = self._decisions if self._is_new else self._first
        return [keep(f"{self._name}:first", first, self._parent)] if any(first.values()) else []

    def remember(self, after: Resource) -> list[Resource]:
        """Store the decisions once `after` has applied them, unless nothing has ever been on."""
        is_needed = any(self._decisions.values()) or any(self._first.values())
        return [keep(self._name, self._decisions, self._parent, after)] if is_needed else []
