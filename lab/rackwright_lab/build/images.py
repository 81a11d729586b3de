"""Container images, assembled from programs and stored as a registry's files."""

import hashlib
import json
import tarfile
import tempfile
from pathlib import Path

from rackwright_lab.build import conda, debian, golang
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"
FLANNEL_TAG = "v0.28.11"
_TAGS = {
    conda.KUBERNETES_VERSION: ("3.6.5-0", "v1.12.1", "3.10.1"),
    conda.EARLIER_VERSION: ("3.5.21-0", "v1.12.0", "3.10"),
}
"""Those of etcd, CoreDNS and pause that each kubeadm asks for."""

_RECIPE = (Path(__file__), FILES / "image-base.sh", FILES / "etcd.sh", FILES / "kube-proxy.sh")


class _Registry:
    """Writes `blobs/<digest>` and `tags/<image>/<tag>`, which is a link to the manifest's blob."""

    def __init__(self, root: Path, base: Path) -> None:
        self._root = root
        (root / "blobs").mkdir()
        self._base = self._layer({".": base})

    def _store(self, file: Path, kind: str) -> dict[str, object]:
        with file.open("rb") as content:
            digest = "sha256:" + hashlib.file_digest(content, "sha256").hexdigest()
        size = file.stat().st_size
        file.rename(self._root / "blobs" / digest)
        return {"mediaType": kind, "digest": digest, "size": size}

    def _document(self, content: object, kind: str) -> dict[str, object]:
        (self._root / "new").write_text(json.dumps(content))
        return self._store(self._root / "new", kind)

    def _layer(self, files: dict[str, Path]) -> dict[str, object]:
        def executable(entry: tarfile.TarInfo) -> tarfile.TarInfo:
            entry.mode |= 0o755
            return entry

        with tarfile.open(self._root / "new", "w") as archive:
            for place, source in files.items():
                archive.add(source, place, filter=executable)
        return self._store(self._root / "new", "application/vnd.oci.image.layer.v1.tar")

    def add(self, reference: str, files: dict[str, Path], *entrypoint: str) -> None:
        layers = [self._base, self._layer(files)] if files else [self._base]
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"], "Entrypoint": entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]},
        }
        described = self._document(config, "application/vnd.oci.image.config.v1+json")
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": described, "layers": layers}
        tag = self._root / "tags" / reference.replace(":", "/")
        tag.parent.mkdir(parents=True, exist_ok=True)
        tag.symlink_to(self._root / "blobs" / str(self._document(manifest, MANIFEST_TYPE)["digest"]))


@artifact(
    "images",
    "assembling container images",
    debian.toolbox,
    *conda.releases.values(),
    golang.cluster_programs,
    *_RECIPE,
)
def images(target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target) as base:
        debian.inside(debian.toolbox.path, FILES / "image-base.sh", shared=Path(base))
        registry = _Registry(target, Path(base))
    compiled = golang.cluster_programs.path
    etcd = debian.toolbox.path / "opt/etcd/usr/bin"
    version = f"v{conda.KUBERNETES_VERSION}"

    for release, programs in conda.releases.items():
        for name in "kube-apiserver", "kube-controller-manager", "kube-scheduler":
            registry.add(f"{name}:v{release}", {f"usr/local/bin/{name}": programs.path / "bin" / name})
        proxy = {
            "opt/bin/kube-proxy": programs.path / "bin/kube-proxy",
            "usr/local/bin/kube-proxy": FILES / "kube-proxy.sh",
        }
        registry.add(f"kube-proxy:v{release}", proxy)
        etcd_tag, coredns_tag, pause_tag = _TAGS[release]
        tools = {f"usr/local/bin/{name}": etcd / name for name in ("etcdctl", "etcdutl")}
        registry.add(
            f"etcd:{etcd_tag}",
            {"opt/bin/etcd": etcd / "etcd", "usr/local/bin/etcd": FILES / "etcd.sh", **tools},
        )
        registry.add(f"coredns/coredns:{coredns_tag}", {"coredns": compiled / "coredns"}, "/coredns")
        registry.add(f"pause:{pause_tag}", {}, "sleep", "2147483647")
    registry.add(f"flannel-io/flannel:{FLANNEL_TAG}", {"opt/bin/flanneld": compiled / "flanneld"})
    controller = "openstack-cloud-controller-manager"
    registry.add(
        f"provider-os/{controller}:{version.rpartition('.')[0]}.0",
        {f"usr/bin/{controller}": compiled / "cloud-controller"},
    )
    registry.add("busybox:1", {})
