"""What the real Kubespray needs in the lab: its own checkout, and the files and images that it downloads."""

import os
import sys
import tarfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import yaml

from rackwright_lab.build import conda, debian, golang, images, kubernetes, registry
from rackwright_lab.build.cache import Artifact, artifact, sha256
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.packaging import copy
from rackwright_lab.errors import LabError
from rackwright_lab.paths import CACHE, PACKAGE
from rackwright_lab.process import run
from rackwright_lab.progress import working
from rackwright_lab.requirements import Checkout

VARIABLES = FILES / "kubespray.yaml"
"""The Kubespray variables that a stack needs in the lab."""
CHECKOUTS = CACHE / "downloads/rackwright"
"""The folder that is the library's own cache for commands in the lab. It outlives the lab."""
_OWN_CLONE = "RACKWRIGHT_LAB_KUBESPRAY"
_CRICTL = PACKAGE / "go/crictl"
_FETCH = "import sys; from rackwright_ansible import direct; direct.fetched(*sys.argv[1:])"


def fetch(checkout: Checkout) -> None:
    """Have the library fetch Kubespray and install its Ansible, which it cannot do from inside the lab."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(CHECKOUTS.parent)}
    if clone := os.environ.get(_OWN_CLONE):
        environment |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"url.{Path(clone).resolve().as_uri()}.insteadOf",
            "GIT_CONFIG_VALUE_0": checkout.repository,
        }
    try:
        with working(f"fetching Kubespray {checkout.revision} and its Ansible"):
            run(sys.executable, "-c", _FETCH, checkout.repository, checkout.revision, env=environment)
    except LabError as error:
        raise LabError(
            f"The lab cannot fetch Kubespray {checkout.revision} from {clone or checkout.repository}. "
            f"If that is out of reach, set {_OWN_CLONE} to the folder of a clone.\n{error}"
        ) from None


@artifact("crictl", "compiling crictl", _CRICTL, conda.go)
def crictl(target: Path) -> None:
    with golang.copy_of_module(_CRICTL, target) as module:
        golang.compile_program(module, "sigs.k8s.io/cri-tools/cmd/crictl", target / "crictl")


def _add_checksum(file: Path) -> None:
    file.with_name(f"{file.name}.sha256").write_text(sha256(file) + "\n")


def _add_program(file: Path, program: Path) -> None:
    copy(program, file)
    _add_checksum(file)


def _add_archive(file: Path, programs: Mapping[str, Path]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(file, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, program in programs.items():
            archive.add(program, name)
    _add_checksum(file)


def _add_releases(target: Path, versions: Mapping[str, str]) -> None:
    """Lay out the programs that are not part of Kubernetes, as the releases on GitHub have them."""

    def released(repository: str, name: str, pattern: str) -> Path:
        version = versions[f"{name}_version"]
        return target / repository / f"releases/download/v{version}" / pattern.format(version)

    folder = f"etcd-v{versions['etcd_version']}-linux-amd64"
    _add_archive(
        released("etcd-io/etcd", "etcd", "etcd-v{}-linux-amd64.tar.gz"),
        {f"{folder}/{each.name}": each for each in debian.ETCD.iterdir()},
    )
    _add_archive(
        released("containernetworking/plugins", "cni", "cni-plugins-linux-amd64-v{}.tgz"),
        {name: conda.cni.path / "lib/cni" / name for name in conda.CNI_PLUGINS},
    )
    _add_archive(
        released("kubernetes-sigs/cri-tools", "crictl", "crictl-v{}-linux-amd64.tar.gz"),
        {"crictl": crictl.path / "crictl"},
    )
    _add_archive(
        released("containerd/nerdctl", "nerdctl", "nerdctl-{}-linux-amd64.tar.gz"),
        {"nerdctl": FILES / "nerdctl.sh"},
    )
    with debian.unpacked(debian.TESTING, ["containerd"]) as found:
        _add_archive(
            released("containerd/containerd", "containerd", "containerd-{}-linux-amd64.tar.gz"),
            {f"bin/{each.name}": each for each in (found["containerd"].files / "usr/bin").iterdir()},
        )
    with debian.unpacked(debian.SUITE, ["runc"]) as found:
        runc = found["runc"].files / "usr/sbin/runc"
        _add_program(released("opencontainers/runc", "runc", "runc.amd64"), runc)


@artifact(
    "kubespray",
    "laying out Kubespray's downloads",
    *(
        crictl,
        conda.cni,
        debian.toolbox,
        VARIABLES,
        FILES / "flannel.sh",
        FILES / "nerdctl.sh",
        Path(__file__),
    ),
    *registry.RECIPE,
)
def downloads(target: Path) -> None:
    """Lay out the files and images that Kubespray downloads for every release of Kubernetes."""
    versions = yaml.safe_load(VARIABLES.read_bytes())
    _add_releases(target, versions)
    added = registry.Registry(target)
    added.add(f"coreos/etcd:v{versions['etcd_version']}", files=images.DEBIANS_ETCD)
    added.add(
        f"flannel-io/flannel-cni-plugin:v{versions['flannel_cni_version']}",
        files={"flannel": FILES / "flannel.sh"},
    )


@cache
def of_kubernetes(version: str) -> Artifact:
    """Return the artifact with the programs of that release, as dl.k8s.io has them."""
    programs = kubernetes.programs(version)

    @artifact(f"binaries-{version}", f"laying out Kubernetes {version}", programs, Path(__file__))
    def laid_out(target: Path) -> None:
        for name in "kubeadm", "kubectl", "kubelet":
            _add_program(target / f"release/v{version}/bin/linux/amd64" / name, programs.path / "bin" / name)

    return laid_out
