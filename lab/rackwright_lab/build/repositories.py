"""The apt repositories that hosts install from, laid out as the public ones are."""

import os
import shutil
from functools import cache
from pathlib import Path

from rackwright_lab.build import conda, debian, kubernetes, packaging
from rackwright_lab.build.cache import Artifact, artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.packaging import package, publish, write
from rackwright_lab.systems import DEBIAN_12, DEBIAN_13, SYSTEMS, System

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
_FOR_KUBESPRAY = (
    *("apt-transport-https", "bash-completion", "ebtables", "gnupg", "ipset", "python3-apt", "rsync"),
    *("unzip", "xfsprogs"),
)
_FURTHER_PACKAGES = {
    DEBIAN_12: (*_FOR_KUBESPRAY, "mergerfs", "software-properties-common"),
    DEBIAN_13: (
        *_FOR_KUBESPRAY,
        "createrepo-c",
        "dnf",
        "docker-cli",
        "rpm",
        "rust-coreutils",
        "sudo-rs",
        "tini",
    ),
}
"""The packages for Kubespray, and those with which a host can stand in for CentOS or Ubuntu."""
_RECIPE = (Path(__file__), *packaging.RECIPE)


def _add_earlier_python(root: Path) -> None:
    """Package Debian 12's Python. The lab's Salt runs on it, where the real one brings its own."""
    system = debian.host_image.path
    tree = package(root, "python3.11", "3.11", {"usr/bin/python3.11": system / "usr/bin/python3.11"})
    shutil.copytree(system / "usr/lib/python3.11", tree / "usr/lib/python3.11", symlinks=True)


@cache
def of_debian(system: System, *, full: bool) -> Artifact:
    """Return the artifact with Debian's own packages for that system, as deb.debian.org has them.

    Unless it is `full`, it has only what the default catalogue's stacks install.
    """
    name = f"apt-{system.suite}-full" if full else f"apt-{system.suite}"
    packages = [*PACKAGES, *_FURTHER_PACKAGES[system]] if full else PACKAGES

    @artifact(
        name, f"fetching packages for Debian {system.version}", debian.host_images[system], packages, *_RECIPE
    )
    def repository(target: Path) -> None:
        root = target / "debian"
        debian.download(system, packages, root / "pool" / system.suite)
        if system != DEBIAN_12:
            _add_earlier_python(root)
        publish(root, root / "key.asc", "main", system.suite)

    return repository


def _add_docker(root: Path, suite: str) -> None:
    """Package that suite's build of Docker under Docker's own names, whose packages are out of reach."""
    parts = {
        "docker-cli": ("docker-ce-cli", {}),
        "docker.io": ("docker-ce", {"depends": "containerd.io, docker-ce-cli, iptables, tini"}),
    }
    with debian.unpacked(suite, list(parts)) as found:
        for debian_name, (name, fields) in parts.items():
            tree = package(root, name, f"5:{found[debian_name].version}-1", None, **fields)
            shutil.copytree(found[debian_name].files, tree, symlinks=True, dirs_exist_ok=True)
    write(tree / "DEBIAN/postinst", "#!/bin/sh\ngroupadd --system --force docker\n")


@artifact("apt-docker", "packaging Docker", *_RECIPE)
def docker(target: Path) -> None:
    """Lay out download.docker.com for Debian 12, with Debian 13's Docker and the host's own containerd 1."""
    root = target / "linux/debian"
    _add_docker(root, DEBIAN_13.suite)
    package(root, "containerd.io", "1.6.20-1", depends="containerd")
    publish(root, root / "gpg", "stable", DEBIAN_12.suite)


@artifact("apt-current-docker", "packaging containerd 2 and Docker", *_RECIPE)
def current_docker(target: Path) -> None:
    """Lay out download.docker.com for every system, with the Docker and containerd 2 of Debian's testing."""
    root = target / "linux/debian"
    _add_docker(root, debian.TESTING)
    with debian.unpacked(debian.TESTING, ["containerd"]) as found:
        built = found["containerd"]
        relations = {"depends": "runc", "provides": "containerd", "conflicts": "containerd"}
        tree = package(root, "containerd.io", f"{built.version}-1", None, **relations)
        shutil.copytree(built.files, tree, symlinks=True, dirs_exist_ok=True)
    # Docker's package turns the CRI off, and starts the service.
    write(tree / "etc/containerd/config.toml", 'disabled_plugins = ["cri"]\n', 0o644)
    write(tree / "DEBIAN/conffiles", "/etc/containerd/config.toml\n", 0o644)
    write(
        tree / "DEBIAN/postinst", "#!/bin/sh -e\nsystemctl daemon-reload\nsystemctl enable --now containerd\n"
    )
    publish(root, root / "gpg", "stable", *(system.suite for system in SYSTEMS.values()))


def _add_kubernetes(root: Path, release: str) -> None:
    programs, version = kubernetes.programs(release).path / "bin", f"{release}-1.1"
    kubeadm = {"usr/bin/kubeadm": programs / "kubeadm"}
    if kubernetes.minor_of(release) >= 35:
        kubeadm = {"usr/libexec/kubeadm": programs / "kubeadm", "usr/bin/kubeadm": FILES / "kubeadm.sh"}
    package(root, "kubeadm", version, kubeadm)
    package(root, "kubectl", version, {"usr/bin/kubectl": programs / "kubectl"})
    kubelet = {
        "usr/bin/kubelet": programs / "kubelet",
        "usr/lib/systemd/system/kubelet.service": FILES / "kubelet.service",
    }
    package(root, "kubelet", version, kubelet, depends="iptables, kubernetes-cni")


@cache
def of_kubernetes(*releases: str) -> Artifact:
    """Return the artifact with those releases of one minor version, as pkgs.k8s.io has them."""

    @artifact(
        f"apt-kubernetes-{'-'.join(releases)}",
        f"packaging Kubernetes {' and '.join(releases)}",
        *map(kubernetes.programs, releases),
        *(conda.cni, FILES / "kubelet.service", FILES / "kubeadm.sh", *_RECIPE),
    )
    def repository(target: Path) -> None:
        root = target / f"core:/stable:/v1.{kubernetes.minor_of(releases[0])}/deb"
        for release in releases:
            _add_kubernetes(root, release)
        plugins = {f"opt/cni/bin/{name}": conda.cni.path / "lib/cni" / name for name in conda.CNI_PLUGINS}
        package(root, "kubernetes-cni", "1.3.0-1.1", plugins)
        publish(root, root / "Release.key")

    return repository
