"""The scripts that prepare a host for kubeadm."""

from pulumi import Input, Output

from rackwright.distributions.kubeadm import containerd
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.remote import Script
from rackwright.remote.site import PACKAGES, SOURCES, Site


def scripts(
    settings: KubeadmSettings, site: Site, version: Input[str], images: Input[str], *, control: bool
) -> list[Script]:
    """Return the scripts that install and configure containerd and Kubernetes.

    `images` is the result of `Configs.images`. A control node also pulls those images.
    """
    return [
        Script.packaged(
            PACKAGES,
            SOURCES,
            "distributions/kubeadm/scripts/member.sh",
            "distributions/kubeadm/scripts/packages.sh",
            "distributions/kubeadm/scripts/install.sh",
            settings=settings.chosen("kubernetes_repository", "containerd_repository", "containerd_package"),
            VERSION=version,
            KUBERNETES_REPOSITORY=settings.kubernetes_repository,
            CONTAINERD_REPOSITORY=settings.containerd_repository,
            CONTAINERD_PACKAGE=settings.containerd_package,
            ALLOWS_CGROUP_V1=settings.kubelet_configuration.get("failCgroupV1") is False,
        ),
        Script.packaged(
            "distributions/kubeadm/scripts/containerd.sh",
            settings=settings.chosen("containerd_configuration"),
            CONFIG=containerd.config_toml(settings.containerd_configuration),
            IMAGES=images,
            PULL=control,
            REGISTRIES=list(site.registry_mirrors),
            MIRRORS=[
                Output.from_input(url).apply(containerd.hosts_toml) for url in site.registry_mirrors.values()
            ],
        ),
    ]
