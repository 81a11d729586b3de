"""The apt repositories that hosts install from."""

import os
import shutil
from pathlib import Path

from rackwright_lab.build import conda, debian
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.conda import KUBERNETES_VERSION
from rackwright_lab.build.debian import FILES

PACKAGES = sorted(
    {
        *[
            "conntrack",
            "containerd",
            "ethtool",
            "firewalld",
            "haproxy",
            "iptables",
            "keepalived",
            "nftables",
            "socat",
        ],
        *os.environ.get("RACKWRIGHT_LAB_PACKAGES", "").split(),
    }
)
_RECIPE = (Path(__file__), FILES / "repositories.sh", FILES / "kubelet.service", PACKAGES)


def _package(trees: Path, name: str, version: str, files: dict[str, Path], depends: str = "") -> None:
    control = trees / name / "DEBIAN/control"
    control.parent.mkdir(parents=True)
    fields = {
        "Package": name,
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": "Rackwright lab",
        "Depends": depends,
        "Description": f"{name}, packaged for the lab",
    }
    control.write_text("".join(f"{key}: {value}\n" for key, value in fields.items() if value))
    for place, source in files.items():
        (trees / name / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, trees / name / place)


@artifact(
    "repositories", "building the package repositories", debian.toolbox, conda.kubernetes, conda.cni, *_RECIPE
)
def repositories(target: Path) -> None:
    trees = target / "trees"
    programs = conda.kubernetes.path / "bin"
    version = f"{KUBERNETES_VERSION}-1.1"
    for name in "kubeadm", "kubectl":
        _package(trees, name, version, {f"usr/bin/{name}": programs / name})
    kubelet = {
        "usr/bin/kubelet": programs / "kubelet",
        "usr/lib/systemd/system/kubelet.service": FILES / "kubelet.service",
    }
    _package(trees, "kubelet", version, kubelet, depends="iptables, kubernetes-cni")
    plugins = {
        f"opt/cni/bin/{name}": conda.cni.path / "lib/cni" / name
        for name in ("bridge", "host-local", "loopback", "portmap")
    }
    _package(trees, "kubernetes-cni", "1.3.0-1.1", plugins)
    _package(trees, "containerd.io", "1.6.20-1", {}, depends="containerd")
    minor = KUBERNETES_VERSION.rpartition(".")[0]
    debian.inside(
        debian.toolbox.path, FILES / "repositories.sh", minor, debian.SUITE, *PACKAGES, shared=target
    )
