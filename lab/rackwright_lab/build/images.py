"""The container images that clusters pull, assembled from programs."""

from functools import cache
from pathlib import Path

from rackwright_lab.build import conda, debian, golang, kubernetes, registry
from rackwright_lab.build.cache import Artifact, artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.registry import Registry
from rackwright_lab.process import run

FLANNEL_TAG = "v0.28.11"
CONTROLLER = "openstack-cloud-controller-manager"
DEBIANS_ETCD = {
    "opt/bin/etcd": debian.ETCD / "etcd",
    "usr/local/bin/etcd": FILES / "etcd.sh",
    **{f"usr/local/bin/{name}": debian.ETCD / name for name in ("etcdctl", "etcdutl")},
}
"""The files of an image with Debian's etcd 3.5."""
_RECIPE = (Path(__file__), golang.cluster_programs, *registry.RECIPE)


def provider_references(name: str) -> list[str]:
    """Return NAME:TAG for each release of one of the images of Kubernetes' provider for OpenStack."""
    return [f"provider-os/{name}:v1.{minor}.0" for minor in range(31, 37)]


@artifact("images", "assembling container images", *_RECIPE)
def common(target: Path) -> None:
    """Assemble the images that do not depend on the release of Kubernetes."""
    images, compiled = Registry(target), golang.cluster_programs.path
    images.add(f"flannel-io/flannel:{FLANNEL_TAG}", files={"opt/bin/flanneld": compiled / "flanneld"})
    images.add(
        *provider_references(CONTROLLER), files={f"usr/bin/{CONTROLLER}": compiled / "cloud-controller"}
    )
    images.add("busybox:1")


def tags_of(version: str) -> dict[str, str]:
    """Return the tag that a release's kubeadm asks for, for each of its images by name."""
    kubeadm = kubernetes.programs(version).path / "bin/kubeadm"
    listed = run(kubeadm, "config", "images", "list", f"--kubernetes-version=v{version}")
    return dict(line.partition("/")[2].split(":") for line in listed.split())


def compiled_etcd(tag: str) -> dict[str, Path]:
    """Return the files of an image with the release of etcd that this tag names."""
    compiled = kubernetes.etcd(tag.partition("-")[0]).get()
    return {f"usr/local/bin/{program.name}": program for program in sorted(compiled.iterdir())}


def _etcd_files(version: str, tag: str) -> dict[str, Path]:
    """Return the files of etcd's image. Up to Kubernetes 1.34 that is Debian's etcd 3.5, whatever the tag."""
    if kubernetes.minor_of(version) > kubernetes.minor_of(conda.KUBERNETES_VERSION):
        return compiled_etcd(tag)
    return DEBIANS_ETCD


@cache
def of_kubernetes(version: str) -> Artifact:
    """Return the artifact with the images that kubeadm pulls for that release."""
    programs = kubernetes.programs(version)
    scripts = (FILES / name for name in ("etcd.sh", "kube-proxy.sh", "pause.sh"))

    @artifact(
        f"images-{version}", f"assembling the images of Kubernetes {version}", programs, *scripts, *_RECIPE
    )
    def assembled(target: Path) -> None:
        images, tags = Registry(target), tags_of(version)

        def add(name: str, files: dict[str, Path], *entrypoint: str) -> None:
            images.add(f"{name}:{tags[name]}", files=files, entrypoint=entrypoint)

        for name in kubernetes.CONTROL_PLANE:
            add(name, {f"usr/local/bin/{name}": programs.path / "bin" / name})
        proxy = programs.path / "bin/kube-proxy"
        add("kube-proxy", {"opt/bin/kube-proxy": proxy, "usr/local/bin/kube-proxy": FILES / "kube-proxy.sh"})
        add("etcd", _etcd_files(version, tags["etcd"]))
        add("coredns/coredns", {"coredns": golang.cluster_programs.path / "coredns"}, "/coredns")
        add("pause", {"pause": FILES / "pause.sh"}, "/pause")

    return assembled
