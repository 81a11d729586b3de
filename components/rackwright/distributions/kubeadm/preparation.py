"""The scripts and containerd configuration that prepare a host for kubeadm."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import tomli_w
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.remote import Script
from rackwright.remote.site import PACKAGES, SOURCES, Site

PAUSE = "@PAUSE@"
"""A placeholder, which containerd.sh replaces with the pause image that the installed kubeadm asks for."""


def containerd_config(overrides: Mapping[str, Any]) -> str:
    """Return containerd's config.toml, with the user's configuration merged in.

    It uses version 2 of the format, which containerd 1 and 2 both read, unless the user's says version 3.
    """
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
    runtime = {"containerd": {"runtimes": {"runc": runc}}, "cni": {"bin_dir": "/opt/cni/bin"}}
    registry = {"registry": {"config_path": "/etc/containerd/certs.d"}}
    plugins: dict[str, Any] = {"io.containerd.grpc.v1.cri": {"sandbox_image": PAUSE, **runtime, **registry}}
    if overrides.get("version") == 3:
        plugins = {
            "io.containerd.cri.v1.runtime": runtime,
            "io.containerd.cri.v1.images": {"pinned_images": {"sandbox": PAUSE}, **registry},
        }
    return tomli_w.dumps(merge({"version": 2, "plugins": plugins}, overrides))


def mirror_config(url: str) -> str:
    """Return the hosts.toml that sends a registry's pulls to the mirror at this URL."""
    host = {"capabilities": ["pull", "resolve"], "override_path": "v2" in urlsplit(url).path.split("/")}
    return tomli_w.dumps({"host": {url: host}})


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
        ),
        Script.packaged(
            "distributions/kubeadm/scripts/containerd.sh",
            settings=settings.chosen("containerd_configuration"),
            CONFIG=containerd_config(settings.containerd_configuration),
            IMAGES=images,
            PULL=control,
            REGISTRIES=list(site.registry_mirrors),
            MIRRORS=[Output.from_input(url).apply(mirror_config) for url in site.registry_mirrors.values()],
        ),
    ]
