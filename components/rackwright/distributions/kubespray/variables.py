"""Builds the Ansible variables for Kubespray. A secret appears among them only as an environment lookup."""

from typing import Any

from pulumi import Input

from rackwright.config import refuse
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.model.outputs import now_or_later
from rackwright_ansible.inventory import CA_FILE, secret_lookup

CA_ON_NODES = "/etc/kubernetes/cinder-cacert.pem"
"""The file in which the Cinder driver expects the cloud's CA certificates.

Rackwright writes it on every node, because Kubespray would copy it only to the nodes of the first run.
"""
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
        defaults["additional_no_proxy"] = ",".join(site.no_proxy)
    if site.registry_mirrors:
        defaults["containerd_registries_mirrors"] = [
            {"prefix": registry, "mirrors": [{"host": url, "capabilities": ["pull", "resolve"]}]}
            for registry, url in site.registry_mirrors.items()
        ]
    if settings.cloud_controller:
        defaults |= _cloud_variables(settings, cluster)
    return defaults | settings.variables | {name: secret_lookup(name) for name in secrets(settings, cluster)}
