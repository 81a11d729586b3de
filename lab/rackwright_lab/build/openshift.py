"""A release of OpenShift as a mirror has it: the real `oc`, and stand-ins for the installer and CoreOS."""

import io
import os
import tarfile
from pathlib import Path

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build import conda, debian, golang
from rackwright_lab.build.cache import artifact, sha256

VERSION = conda.OPENSHIFT_VERSION
URL = f"http://{SERVICES}/openshift"
COREOS = ("kernel", "initramfs", "rootfs")
_INSTALLER = b'#!/bin/sh\nexec python -m rackwright_lab.openshift.installer "$@"\n'


def _pack(file: Path, name: str, content: bytes) -> str:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), 0o755
    with tarfile.open(file, "w:gz", compresslevel=1) as archive:
        archive.addfile(entry, io.BytesIO(content))
    return f"{sha256(file)}  {file.name}\n"


@artifact(
    "openshift",
    "laying out an OpenShift release",
    conda.oc,
    conda.kubernetes,
    debian.toolbox,
    golang.openshift_kinds,
    Path(__file__),
)
def release(target: Path) -> None:
    clients, payload, coreos = (target / "openshift" / name for name in (VERSION, "payload", "coreos"))
    for folder in clients, payload, coreos:
        folder.mkdir(parents=True)
    (clients / "sha256sum.txt").write_text(
        _pack(clients / f"openshift-install-linux-{VERSION}.tar.gz", "openshift-install", _INSTALLER)
        + _pack(
            clients / f"openshift-client-linux-{VERSION}.tar.gz",
            "oc",
            (conda.oc.path / "bin/oc").read_bytes(),
        )
    )
    for name in "kube-apiserver", "kube-controller-manager":
        (payload / name).symlink_to(conda.kubernetes.path / "bin" / name)
    (payload / "etcd").symlink_to(debian.ETCD / "etcd")
    (payload / "kinds.json").symlink_to(golang.openshift_kinds.path / "kinds.json")
    for name in COREOS:
        (coreos / name).write_bytes(os.urandom(2**20))


def settings() -> dict[str, str]:
    """What a stack's section `openshift` needs in the lab."""
    checksum = sha256(release.get() / "openshift" / VERSION / "sha256sum.txt")
    return {"version": VERSION, "mirror": URL, "checksum": checksum}
