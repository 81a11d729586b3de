"""The apt repositories that hosts install from."""

import os
from pathlib import Path

from rackwright_lab.build import conda, debian, packaging
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.packaging import package

PACKAGES = sorted(
    {
        *("conntrack", "containerd", "ethtool", "firewalld", "haproxy", "iptables", "keepalived", "nftables"),
        *("certbot", "python3-botocore", "python3-dnspython", "python3-pyotp", "python3-requests", "socat"),
        *("libvirt-clients", "libvirt-daemon-system", "openvswitch-switch", "qemu-system-x86", "qemu-utils"),
        *("busybox", "dnsmasq-base", "ipxe", "ipxe-qemu", "xorriso"),
        *("apparmor", "docker.io", "jq", "restic"),
        *("libnfs-utils", "nfs-common", "nfs-ganesha", "nfs-ganesha-vfs", "nginx", "python3-cryptography"),
        *os.environ.get("RACKWRIGHT_LAB_PACKAGES", "").split(),
    }
)
_DOCKER = "5:26.1.5-1"
_RECIPE = (
    Path(__file__),
    Path(packaging.__file__),
    FILES / "repositories.sh",
    FILES / "kubelet.service",
    PACKAGES,
)


def _kubernetes(trees: Path, release: str, programs: Path) -> None:
    version = f"{release}-1.1"
    for name in "kubeadm", "kubectl":
        package(trees, name, version, {f"usr/bin/{name}": programs / name})
    kubelet = {
        "usr/bin/kubelet": programs / "kubelet",
        "usr/lib/systemd/system/kubelet.service": FILES / "kubelet.service",
    }
    package(trees, "kubelet", version, kubelet, depends="iptables, kubernetes-cni")
    plugins = {
        f"opt/cni/bin/{name}": conda.cni.path / "lib/cni" / name
        for name in ("bridge", "host-local", "loopback", "portmap")
    }
    package(trees, "kubernetes-cni", "1.3.0-1.1", plugins)


@artifact(
    "repositories",
    "building the package repositories",
    debian.toolbox,
    *conda.releases.values(),
    conda.cni,
    *_RECIPE,
)
def repositories(target: Path) -> None:
    for release, programs in conda.releases.items():
        _kubernetes(target / f"trees/v{release.rpartition('.')[0]}", release, programs.path / "bin")
    docker = target / "trees/docker"
    package(docker, "containerd.io", "1.6.20-1", {}, depends="containerd")
    package(docker, "docker-ce-cli", _DOCKER, {})
    package(docker, "docker-ce", _DOCKER, {}, depends="containerd.io, docker-ce-cli, iptables, tini")
    debian.inside(debian.toolbox.path, FILES / "repositories.sh", debian.SUITE, *PACKAGES, shared=target)
