"""The programs of a Kubernetes release and its etcd: ready-made where there are any, otherwise compiled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from rackwright_lab.build import conda, golang
from rackwright_lab.build.cache import Artifact, artifact
from rackwright_lab.errors import LabError
from rackwright_lab.paths import PACKAGE

MODULE = "k8s.io/kubernetes"
CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_PROGRAMS = (*CONTROL_PLANE, "kube-proxy", "kubeadm", "kubectl", "kubelet")
_KUBERNETES = PACKAGE / "go/kubernetes"
_ETCD = PACKAGE / "go/etcd"
_ETCD_MODULES = {"etcd": "server", "etcdctl": "etcdctl", "etcdutl": "etcdutl"}
_ETCD_PATCHES = {"3.6": "3.6.17", "3.7": "3.7.4"}
"""The release that is compiled for each minor version of etcd, so that releases of Kubernetes share it."""


def minor_of(version: str) -> int:
    """Return a version's minor number, such as 36 for 1.36.8."""
    return int(version.split(".")[1])


@contextmanager
def module_of(version: str, target: Path) -> Iterator[Path]:
    """Yield a Go module in which the packages of that Kubernetes release compile."""
    with golang.copy_of_module(_KUBERNETES, target) as module:
        golang.go(module, "mod", "edit", f"-require={MODULE}@v{version}")
        try:
            source = json.loads(golang.go(module, "mod", "download", "-json", MODULE))
        except LabError as error:
            raise LabError(
                f"The lab cannot download the source of Kubernetes {version}. Check that this release "
                f"exists, and that the Go module proxy serves it.\n{error}"
            ) from None
        # Kubernetes takes its libraries from folders that its module lacks. Each is also published as v0.x.y.
        published = "v0." + version.partition(".")[2]
        replaced = json.loads(golang.go(module, "mod", "edit", "-json", source["GoMod"]))["Replace"]
        libraries = [each["Old"]["Path"] for each in replaced if each["New"]["Path"].startswith("./")]
        golang.go(module, "mod", "edit", *(f"-replace={name}={name}@{published}" for name in libraries))
        yield module


def version_stamps(version: str) -> list[str]:
    """Return the linker's variables from which a Kubernetes program knows its release."""
    major, minor, _ = version.split(".")
    values = {"gitVersion": f"v{version}", "gitMajor": major, "gitMinor": minor, "gitTreeState": "archive"}
    return [
        f"{package}.{name}={value}"
        for package in ("k8s.io/component-base/version", "k8s.io/client-go/pkg/version")
        for name, value in values.items()
    ]


@cache
def programs(version: str) -> Artifact:
    """Return the artifact whose folder `bin` has the programs of that Kubernetes release."""

    @artifact(f"kubernetes-{version}", f"compiling Kubernetes {version}", _KUBERNETES, conda.go)
    def compiled(target: Path) -> None:
        with module_of(version, target) as module:
            for name in _PROGRAMS:
                output = target / "bin" / name
                golang.compile_program(module, f"{MODULE}/cmd/{name}", output, *version_stamps(version))

    return conda.releases.get(version, compiled)


def etcd(version: str) -> Artifact:
    """Return the artifact that has etcd, etcdctl and etcdutl of that release, or of a later patch."""
    return _etcd(_ETCD_PATCHES.get(version.rpartition(".")[0], version))


@cache
def _etcd(version: str) -> Artifact:
    @artifact(f"etcd-{version}", f"compiling etcd {version}", _ETCD, conda.go)
    def compiled(target: Path) -> None:
        packages = {name: f"go.etcd.io/etcd/{part}/v3" for name, part in _ETCD_MODULES.items()}
        with golang.copy_of_module(_ETCD, target) as module:
            golang.go(module, "mod", "edit", *(f"-require={each}@v{version}" for each in packages.values()))
            for name, package in packages.items():
                golang.compile_program(module, package, target / name)

    return compiled
