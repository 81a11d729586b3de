"""The steps for those of a kubeadm cluster's security settings that work through its API."""

from pulumi import Input, Resource, ResourceOptions

from rackwright.distributions.kubeadm.addons import packaged_manifest
from rackwright.distributions.kubeadm.safeguards import Safeguards
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.admin import Admin
from rackwright.nodes.group import Group
from rackwright.remote.meaning import QUIET, Meaning, runs
from rackwright.state.history import digest, plain_digest


def encrypt_secrets(
    admin: Admin, cluster: str, settings: KubeadmSettings, safeguards: Safeguards, after: list[Resource]
) -> None:
    """Declare the step that brings the stored Secrets to the wanted key, or back to plain text.

    The old step is deleted first, so that a rotation which has failed is finished even if the edit is undone.
    """
    rotation = settings.rotate_encryption_key
    wanted = {"encrypts": safeguards.encrypts, "rotation": plain_digest(rotation, 8) if rotation else ""}
    meaning = runs("encrypts all Secrets with the current key")
    if not safeguards.encrypts:
        meaning = Meaning(again="stores all Secrets in plain text", risky=["again"])
    options = ResourceOptions(parent=admin.control_plane, depends_on=after, delete_before_replace=True)
    admin.step(
        f"{cluster}:encryption", admin.request("kubeadm.encrypt", **wanted), digest(wanted), meaning, options
    )


def enforce_network_policy(
    admin: Admin, cluster: str, settings: KubeadmSettings, version: Input[str]
) -> None:
    """Declare the steps that run kube-router's policy controller. An upgrade renews its image."""
    name, options = f"{cluster}:network-policy", ResourceOptions(parent=admin.control_plane)
    arguments = {
        "manifest": packaged_manifest("kube-router", service_cidr=settings.service_cidr),
        "timeout_seconds": settings.ready_timeout_seconds,
    }
    meaning = Meaning(delete="stops enforcing NetworkPolicy", risky=["delete"])
    removal = admin.removal(
        name, admin.request("kubeadm.policy", enforces=False, **arguments), meaning, options
    )
    admin.step(
        name,
        admin.request("kubeadm.policy", enforces=True, **arguments),
        version,
        Meaning(create="enforces NetworkPolicy", again="updates the NetworkPolicy controller"),
        options.merge(ResourceOptions(depends_on=[removal])),
    )


def record_addresses(admin: Admin, cluster: str, group: Group) -> None:
    """Declare the step that records which addresses a group's kubelets may get certificates for."""
    addresses = {each.name: [each.address, each.public_address] for each in group.machines}
    options = ResourceOptions(parent=group.component, depends_on=list(group.joined.values()))
    request = admin.request("kubeadm.addresses", addresses=addresses)
    admin.step(f"{cluster}:{group.name}:addresses", request, digest(addresses), QUIET, options)
