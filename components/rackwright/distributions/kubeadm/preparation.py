"""What a host needs before kubeadm can run on it."""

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
"""The script puts in the image that the installed kubeadm asks for."""


def containerd_config(own: Mapping[str, Any]) -> str:
    """containerd 1 and 2 both read version 2 of the format. Version 3 is for users who write in it."""
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
    runtime = {"containerd": {"runtimes": {"runc": runc}}, "cni": {"bin_dir": "/opt/cni/bin"}}
    registry = {"registry": {"config_path": "/etc/containerd/certs.d"}}
    plugins: dict[str, Any] = {"io.containerd.grpc.v1.cri": {"sandbox_image": PAUSE, **runtime, **registry}}
    if own.get("version") == 3:
        plugins = {
            "io.containerd.cri.v1.runtime": runtime,
            "io.containerd.cri.v1.images": {"pinned_images": {"sandbox": PAUSE}, **registry},
        }
    return tomli_w.dumps(merge({"version": 2, "plugins": plugins}, own))


def mirror_config(url: str) -> str:
    host = {"capabilities": ["pull", "resolve"], "override_path": "v2" in urlsplit(url).path.split("/")}
    return tomli_w.dumps({"host": {url: host}})


def scripts(
    settings: KubeadmSettings, site: Site, version: Input[str], images: Input[str], *, control: bool
) -> list[Script]:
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
