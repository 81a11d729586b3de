"""The variables that only new clusters get by default.

A change of variables drains and restarts every node, so a cluster that was created without them stays as it
is until its user sets them.
"""

from collections.abc import Mapping
from typing import Any

import pulumi

from rackwright.distributions.base import Cluster
from rackwright.state.previous import gets_new_default
from rackwright_controller.kubernetes.names import CONTROL_LABEL

_RENEWAL_TIME = (
    "Mon *-*-1..7 {{ '%02d' | format(3 + groups['kube_control_plane'].index(inventory_hostname)) }}:00:00"
)
"""The first Monday of a month, an hour apart. By default all control nodes restart etcd at the same time."""
_CONTROL_TAINT = {"key": CONTROL_LABEL, "operator": "Exists", "effect": "NoSchedule"}


def _is_on(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def _metallb(own: Mapping[str, Any]) -> dict[str, Any]:
    """Return MetalLB's config with a controller that can run on a control node.

    cluster.yml waits for that controller, and runs before there are workers.
    """
    config = own.get("metallb_config") or {}
    if not _is_on(own.get("metallb_enabled")) or not isinstance(config, Mapping):
        return {}
    controller = config.get("controller") or {}
    if not isinstance(controller, Mapping):
        return {}
    return {"metallb_config": {**config, "controller": {"tolerations": [_CONTROL_TAINT], **controller}}}


def added(own: Mapping[str, Any], cluster: Cluster, *, is_new: bool, has_cinder: bool) -> dict[str, Any]:
    """Return the variables to put over the user's `own`. Whatever the user has set stays."""
    has_own_ca = _is_on(own.get("kube_external_ca_mode"))
    if not gets_new_default(f"{cluster.name}:kubespray-defaults", cluster.component, is_new=is_new):
        if "auto_renew_certificates" not in own and not has_own_ca:
            pulumi.log.warn(
                f"{cluster.path}.distribution.variables: the control plane's certificates expire a year "
                "after the last upgrade. Set auto_renew_certificates to true, or to false if you renew them."
            )
        return {}
    defaults: dict[str, Any] = {}
    if not has_own_ca:
        defaults |= {
            "auto_renew_certificates": True,
            "auto_renew_certificates_systemd_calendar": _RENEWAL_TIME,
        }
    if has_cinder:
        defaults |= {
            "persistent_volumes_enabled": True,
            "expand_persistent_volumes": True,
            # Kubespray's own class is not the default one, and names the zone nova, which a cloud may lack.
            "storage_classes": [{"name": "cinder-csi", "is_default": True}],
        }
    missing = {name: value for name, value in defaults.items() if own.get(name) is None}
    return missing | ({} if cluster.run_workloads else _metallb(own))
