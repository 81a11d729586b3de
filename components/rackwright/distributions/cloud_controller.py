"""Derives the settings of the OpenStack cloud controller and the Cinder driver from what the cloud offers."""

from collections.abc import Mapping
from typing import Any

from rackwright.clouds.offers import OVN
from rackwright.config.errors import report_if_new
from rackwright.distributions.base import Cluster
from rackwright.state.previous import keep, previous_state

TOPOLOGY = "with-topology"
"""The Cinder driver's flag for whether a volume must be in the availability zone of its node."""
_DEFAULT_PROVIDER = "amphora"
"""The provider that the controller asks for if it is not told one, whatever Octavia's default is."""
_OVN_METHOD = "SOURCE_IP_PORT"


class CloudControllerSettings:
    """The settings that one cluster's controllers need, where their defaults do not work on its cloud.

    The results have the names of cloud.conf. They are kept in the state, so that they hold in a run in which
    the cloud does not say what it offers. A running cluster gets only those without which it is broken.
    `path` is the setting that errors name, and `is_new` says that no controller has been installed yet.
    """

    def __init__(self, cluster: Cluster, path: str, *, is_new: bool) -> None:
        self._cluster, self._offers, self._path, self._is_new = cluster, cluster.cloud_offers, path, is_new
        self._name = f"{cluster.name}:cloud-controller"
        self._kept: Mapping[str, str] = previous_state().record(self._name) or {}

    @property
    def were_kept(self) -> bool:
        """Whether an earlier run has stored its results."""
        return previous_state().record(self._name) is not None

    def object_to(self, setting: str, message: str) -> None:
        """Refuse a setting for a new cluster, and warn about it for one that runs."""
        report_if_new(self._is_new, f"{self._path}.{setting}", message)

    def _provider(self) -> str:
        """Return the Octavia provider for Services, if the user names none."""
        wanted = self._kept.get("lb-provider")
        if not wanted and self._is_new:
            wanted = self._cluster.endpoint_provider
        wanted = self._offers.provider_named(wanted or _DEFAULT_PROVIDER)
        return wanted if self._offers.may_have_provider(wanted) else self._offers.best_provider

    def load_balancers(self, own: Mapping[str, Any]) -> dict[str, str]:
        """Return the options to add to the section `LoadBalancer`, in which the user has set `own`."""
        if str(own.get("enabled")).lower() in ("false", "no", "off", "0"):
            return {}
        has_balancers = self._offers.has_balancers
        if has_balancers is False or (has_balancers is None and "enabled" in self._kept):
            if "enabled" in own:
                self.object_to(
                    "enabled", "this cloud has no Octavia, so the controller would not start. Leave it out"
                )
            return {"enabled": "false"}
        typed = own.get("lb-provider")
        if not isinstance(typed, str | None):
            return {}
        provider = self._offers.provider_named(typed) if typed else self._provider()
        if not self._offers.may_have_provider(provider):
            self.object_to("lb-provider", self._offers.no_such_provider(provider))
        found = {} if provider == (typed or _DEFAULT_PROVIDER) else {"lb-provider": provider}
        return found | (self._for_ovn(own) if provider == OVN else {})

    def _for_ovn(self, own: Mapping[str, Any]) -> dict[str, str]:
        found = {} if "lb-method" in own else {"lb-method": _OVN_METHOD}
        if isinstance(method := own.get("lb-method"), str) and method != _OVN_METHOD:
            self.object_to("lb-method", f"got {method!r}, but ovn has only {_OVN_METHOD}. Leave it out")
        # With ovn, a node sees the client's own address, so each Service must open its own node ports.
        groups = "manage-security-groups"
        if groups not in own and (self._is_new or found or groups in self._kept):
            found[groups] = "true"
        return found

    def volumes(self) -> dict[str, str]:
        """Return the flag that frees volumes from their nodes' zones, if Cinder lacks those zones."""
        nova, cinder = self._offers.compute_zones, self._offers.volume_zones
        none_match = nova and cinder and not set(nova) & set(cinder)
        one_for_all = len(cinder) == 1 and set(nova) - set(cinder)
        return (
            {TOPOLOGY: "false"}
            if TOPOLOGY in self._kept or none_match or (self._is_new and one_for_all)
            else {}
        )

    def keep(self, found: Mapping[str, str]) -> None:
        """Store the results for later runs."""
        if found or self.were_kept:
            keep(self._name, dict(found), self._cluster.component)
