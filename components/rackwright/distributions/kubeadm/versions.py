"""Chooses a kubeadm cluster's Kubernetes version, and refuses changes that are not valid upgrades."""

from pulumi import Input, Resource

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION, checked_step
from rackwright.model.outputs import now_or_later
from rackwright.state.history import first_value
from rackwright.state.previous import keep, previous_state

_RESTORE = ". To return to a snapshot of that version, set restore"


class Versions:
    """The Kubernetes version that a cluster should run, and the one that it started with."""

    wanted: Input[str]
    """The version to run. It is checked against the last one reached, unless this run restores a snapshot."""
    first: Input[str]
    """The version that the cluster was bootstrapped with."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._name, self._parent = f"{cluster.name}:version", cluster.component
        path = f"{cluster.path}.distribution.version"
        # Releases of Rackwright that could not upgrade recorded the version among the fixed settings.
        fixed = (previous_state().first_record(f"{cluster.name}:fixed") or {}).get(path)
        reached = previous_state().record(self._name) or fixed
        wanted: Input[str] | None = settings.version
        if wanted is None:
            # A cluster that was created with the default keeps it when a later release changes the default.
            # As an Output, it would be a dependency of every node in the first run alone.
            default = f"{cluster.name}:default-version"
            first_value(default, DEFAULT_VERSION, cluster.component)
            wanted = reached or previous_state().first_record(default) or DEFAULT_VERSION
        assert wanted is not None
        if reached and not (cluster.backups and cluster.backups.restore):
            wanted = now_or_later(wanted, lambda known: checked_step(path, reached, known, _RESTORE))
        self.wanted = wanted
        self.first = fixed or previous_state().first_record(self._name) or wanted

    def note_reached(self, after: Resource) -> None:
        """Record the wanted version in the state once `after` is done, for later runs to check against."""
        keep(self._name, self.wanted, self._parent, after)
