"""Which version of Kubernetes a cluster gets, and which changes of it are refused."""

from pulumi import Input, Resource

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION, checked_step
from rackwright.model.outputs import now_or_later
from rackwright.state.history import first_value
from rackwright.state.previous import keep, previous_state

_RESTORE = ". To return to a snapshot of that version, set restore"


class Versions:
    wanted: Input[str]
    first: Input[str]
    """The one that the cluster was founded with."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._name, self._parent = f"{cluster.name}:version", cluster.component
        path = f"{cluster.path}.distribution.version"
        # A release that could not upgrade kept it among the settings that are fixed.
        fixed = (previous_state().first_record(f"{cluster.name}:fixed") or {}).get(path)
        reached = previous_state().record(self._name) or fixed
        wanted: Input[str] | None = settings.version
        if wanted is None:
            # A cluster that took the default stays there when a later release has another.
            default = first_value(f"{cluster.name}:default-version", DEFAULT_VERSION, cluster.component)
            wanted = reached or default
        assert wanted is not None
        if reached and not (cluster.backups and cluster.backups.restore):
            wanted = now_or_later(wanted, lambda known: checked_step(path, reached, known, _RESTORE))
        self.wanted = wanted
        self.first = fixed or previous_state().first_record(self._name) or wanted

    def note_reached(self, after: Resource) -> None:
        keep(self._name, self.wanted, self._parent, after)
