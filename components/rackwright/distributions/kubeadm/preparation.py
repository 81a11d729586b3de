"""The scripts that prepare a host for kubeadm."""

from pulumi import Input, Output

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm import containerd
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.remote import Script
from rackwright.remote.site import PACKAGES, SOURCES
from rackwright.state.history import digest
from rackwright_controller.library import kubeadm_scripts


def scripts(
    settings: KubeadmSettings, cluster: Cluster, version: Input[str], images: Input[str], *, control: bool
) -> list[Script]:
    """Return the scripts that install and configure containerd and Kubernetes.

    `images` is the result of `Configs.images`. A control node also pulls those images.
    """
    mirrors, adoption = cluster.site.registry_mirrors, cluster.adoption
    own_containerd = digest(settings.containerd_configuration) if adoption.is_adopted else ""
    adopt = Script.packaged(
        PACKAGES,
        *kubeadm_scripts("member", "adopted", "adopt"),
        MAY_ADOPT=adoption.takes_nodes,
        CONTAINERD_SETTINGS=own_containerd,
    )
    install = Script.packaged(
        PACKAGES,
        SOURCES,
        *kubeadm_scripts("member", "packages", "install"),
        settings=settings.chosen("kubernetes_repository", "containerd_repository", "containerd_package"),
        VERSION=version,
        KUBERNETES_REPOSITORY=settings.kubernetes_repository,
        CONTAINERD_REPOSITORY=settings.containerd_repository,
        CONTAINERD_PACKAGE=settings.containerd_package,
        ALLOWS_CGROUP_V1=settings.kubelet_configuration.get("failCgroupV1") is False,
        PROTECTS_KERNEL=settings.kubelet_configuration.get("protectKernelDefaults") is True,
    )
    configure = Script.packaged(
        *kubeadm_scripts("containerd"),
        settings=settings.chosen("containerd_configuration"),
        CONFIG=containerd.config_toml(settings.containerd_configuration),
        CONTAINERD_SETTINGS=own_containerd,
        IMAGES=images,
        PULL=control,
        REGISTRIES=list(mirrors),
        MIRRORS=[Output.from_input(url).apply(containerd.hosts_toml) for url in mirrors.values()],
    )
    shared = Script.packaged(
        *kubeadm_scripts("shared-files"), settings=settings.shared_files, PATHS=settings.shared_files
    )
    return [*([adopt] if adoption.is_adopted else []), install, configure, *([shared] if control else [])]
