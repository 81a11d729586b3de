"""Builds the Ansible variables for Kubespray. A secret appears among them only as an environment lookup."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Input

from rackwright.config import refuse
from rackwright.config.errors import report_if_new
from rackwright.config.types import listed
from rackwright.distributions.base import Cluster
from rackwright.distributions.cloud_controller import CloudControllerSettings
from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.distributions.kubespray import new_defaults, security
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.model.outputs import now_or_later
from rackwright.remote.site import has_api_path
from rackwright.state.previous import previous_state
from rackwright_ansible.inventory import CA_FILE, secret_lookup

CA_ON_NODES = "/etc/kubernetes/cinder-cacert.pem"
"""The file in which the Cinder driver expects the cloud's CA certificates.

Rackwright writes it on every node, because Kubespray would copy it only to the nodes of the first run.
"""
_NEEDED = {
    "cloud_provider": "the setting cloud_controller decides this",
    "etcd_deployment_type": "control nodes can be replaced only if kubeadm runs etcd",
    "kube_apiserver_port": f"the firewalls and the endpoint lead to port {API_PORT}",
    "loadbalancer_apiserver": "the control plane's endpoint decides this",
}
"""The variables whose values the cluster depends on, each with the reason."""
_BALANCER_VARIABLES = {
    "enabled": "external_openstack_lbaas_enabled",
    "lb-method": "external_openstack_lbaas_method",
    "lb-provider": "external_openstack_lbaas_provider",
    "manage-security-groups": "external_openstack_lbaas_manage_security_groups",
}
"""Maps options of the section `LoadBalancer` in cloud.conf to the variables that set them."""
_UNSCOPED = ("username", "password", "tenant_id", "tenant_name", "domain_name", "domain_id")


def _credentials(prefix: str, cluster: Cluster, ca_file: str) -> dict[str, Any]:
    """Return the variables, each starting with `prefix`, with which a controller logs in to OpenStack.

    Unused ones are set to "". Kubespray would otherwise take them from the OS_ environment variables of the
    machine that it runs on.
    """

    def checked(region: str) -> str:
        if not region:
            refuse(
                f"{cluster.path}.distribution", "Kubespray needs the name of the region. Give the cloud one"
            )
        return region

    api = cluster.cloud_api
    values = {
        "auth_url": api["auth_url"],
        "region": api["region"].apply(checked),
        "application_credential_id": api["credential_id"],
        # Kubespray requires a name, which OpenStack ignores when it has the id.
        "application_credential_name": api["credential_id"],
        "cacert": api["ca_certificates"].apply(lambda text: ca_file if text else ""),
        **dict.fromkeys(_UNSCOPED, ""),
    }
    return {f"{prefix}_{name}": value for name, value in values.items()}


def _has_cinder(settings: KubespraySettings) -> bool:
    return settings.cloud_controller and settings.cinder is not False


def _is_new(cluster: Cluster) -> bool:
    return not previous_state().has_step(f"{cluster.name}:kubeconfig")


def _for_this_cloud(settings: KubespraySettings, cluster: Cluster) -> dict[str, Any]:
    """Return the variables for load balancers that follow from what the cloud offers.

    A running cluster that has had none gets a warning instead, because a change of variables drains every
    node.
    """
    own = {
        key: settings.variables[name]
        for key, name in _BALANCER_VARIABLES.items()
        if name in settings.variables
    }
    path = f"{cluster.path}.distribution.variables"
    derived = CloudControllerSettings(cluster, path, is_new=_is_new(cluster))
    found = derived.load_balancers(own)
    if found and not _is_new(cluster) and not derived.were_kept:
        needed = ", ".join(f"{_BALANCER_VARIABLES[key]}: {value}" for key, value in found.items())
        pulumi.log.warn(f"{path}: on this cloud, the cloud controller needs {needed}. Set them.")
        return {}
    derived.keep(found)
    return {
        _BALANCER_VARIABLES[key]: {"true": True, "false": False}.get(value, value)
        for key, value in found.items()
    }


def _cloud_variables(settings: KubespraySettings, cluster: Cluster) -> dict[str, Any]:
    """Return the variables for the OpenStack cloud controller and, if it is on, the Cinder CSI driver."""
    api, octavia = cluster.cloud_api, settings.octavia
    vip_network = octavia.vip_network_id
    variables = {
        "cloud_provider": "external",
        "external_cloud_provider": "openstack",
        **_credentials("external_openstack", cluster, CA_ON_NODES),
        "external_openstack_lbaas_enabled": True,
        "external_openstack_lbaas_floating_network_id": octavia.floating_network_id
        or api["external_network_id"],
    }
    variables |= (
        {"external_openstack_lbaas_subnet_id": api["subnet_id"]}
        if vip_network is None
        else {"external_openstack_lbaas_network_id": vip_network}
    )
    variables |= _for_this_cloud(settings, cluster)
    if _has_cinder(settings):
        local_ca_file = f"{{{{ lookup('env', '{CA_FILE}') }}}}"
        variables |= {"cinder_csi_enabled": True, **_credentials("cinder", cluster, local_ca_file)}
    return variables


def secrets(settings: KubespraySettings, cluster: Cluster) -> dict[str, Input[str]]:
    """Return the secret variables with their values. A variable that the user sets overrides Rackwright's."""
    found: dict[str, Input[str]] = {}
    if settings.cloud_controller:
        found["external_openstack_application_credential_secret"] = cluster.cloud_api["credential_secret"]
    if _has_cinder(settings):
        found["cinder_application_credential_secret"] = cluster.cloud_api["credential_secret"]
    if cluster.site.proxy is not None:
        found |= dict.fromkeys(("http_proxy", "https_proxy"), cluster.site.proxy)
    return {
        name: value for name, value in found.items() if name not in settings.variables
    } | settings.secret_variables


def _mirror(url: str) -> dict[str, Any]:
    return {"host": url, "capabilities": ["pull", "resolve"]} | (
        {"override_path": True} if has_api_path(url) else {}
    )


def _joined_names(both: Sequence[Any]) -> Any:
    own, needed = both
    if isinstance(own, str) and "{{" in own:
        return own
    return [*listed(own), *(name for name in needed if name not in listed(own))]


def _joined_no_proxy(both: Sequence[Any]) -> str:
    own, needed = (",".join(map(str, listed(each))).split(",") for each in both)
    return ",".join(filter(None, _joined_names([own, needed])))


def _joined_mirrors(both: Sequence[Any]) -> Any:
    own, needed = both
    if not isinstance(own, list):
        return own
    registries = [each.get("prefix") for each in own if isinstance(each, Mapping)]
    return [*own, *(each for each in needed if each["prefix"] not in registries)]


_JOINS = {
    "additional_no_proxy": _joined_no_proxy,
    "containerd_registries_mirrors": _joined_mirrors,
    "supplementary_addresses_in_ssl_keys": _joined_names,
}
"""The variables for which the user's value and Rackwright's are joined, each with the function for that."""


def _check_overrides(own: Mapping[str, Any], defaults: Mapping[str, Any], cluster: Cluster) -> None:
    """Warn about variables that take away something that the cluster needs. Users may override any."""
    needed = {**defaults, "kube_apiserver_port": API_PORT}
    for name, reason in _NEEDED.items():
        if name in own and name in needed and str(own[name]) != str(needed[name]):
            pulumi.log.warn(f"{cluster.path}.distribution.variables.{name}: {reason}. Remove it.")
    names = own.get("supplementary_addresses_in_ssl_keys")
    if isinstance(names, str) and "{{" in names:
        path = f"{cluster.path}.distribution.variables.supplementary_addresses_in_ssl_keys"
        report_if_new(
            _is_new(cluster), path, "a template cannot be joined with the endpoint's names. Use api_names"
        )


def variables(settings: KubespraySettings, cluster: Cluster, version: Input[str] | None) -> dict[str, Any]:
    """Return all variables: Rackwright's, overridden by the user's, and a lookup for each secret one."""
    endpoint, site = cluster.endpoint, cluster.site
    names = [endpoint.internal, endpoint.public, *cluster.names, *settings.api_names]
    defaults: dict[str, Any] = {
        "kube_pods_subnet": settings.pod_cidr,
        "kube_service_addresses": settings.service_cidr,
        # With these two settings, a change of control nodes affects no other node.
        "etcd_deployment_type": "kubeadm",
        "loadbalancer_apiserver": {"address": endpoint.internal, "port": cluster.listeners[0].port},
        "supplementary_addresses_in_ssl_keys": now_or_later(names, lambda known: sorted(set(known))),
    }
    if version is not None:
        defaults["kube_version"] = version
    if site.no_proxy:
        defaults["additional_no_proxy"] = ",".join(site.unproxied)
    if site.registry_mirrors:
        defaults["containerd_registries_mirrors"] = [
            {"prefix": registry, "mirrors": [now_or_later(url, _mirror)]}
            for registry, url in site.registry_mirrors.items()
        ]
    if settings.cloud_controller:
        defaults |= _cloud_variables(settings, cluster)
    defaults |= security.variables(settings, cluster, is_new=_is_new(cluster))
    own = {
        name: value for name, value in settings.variables.items() if value is not None or name not in defaults
    }
    _check_overrides(own, defaults, cluster)
    for name in own.keys() & defaults.keys() & _JOINS.keys():
        own[name] = now_or_later([own[name], defaults[name]], _JOINS[name])
    own |= new_defaults.added(own, cluster, is_new=_is_new(cluster), has_cinder=_has_cinder(settings))
    return defaults | own | {name: secret_lookup(name) for name in secrets(settings, cluster)}
