"""Writes the files that a new host has on top of its shared Debian image."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from rackwright_lab.build.debian import host_images, ignition
from rackwright_lab.build.packaging import PUBLIC_KEY
from rackwright_lab.paths import PACKAGE
from rackwright_lab.site import pki
from rackwright_lab.systems import System

_BUNDLE = "etc/ssl/certs/ca-certificates.crt"


def write(
    root: Path, system: System, metadata: Mapping[str, object], user_data: bytes, resolvers: Sequence[str]
) -> None:
    """Write a host's user data and metadata under `root`, with its resolvers, apt source and CA.

    User data that is a JSON object is taken for an Ignition config, and the host then gets Ignition too.
    """
    shutil.copytree(PACKAGE / "hosts/files", root)
    (root / "usr/local/sbin/runc").chmod(0o755)
    wants = root / "etc/systemd/system/local-fs.target.wants"
    wants.mkdir()
    (wants / "lab-fstab.service").symlink_to("../lab-fstab.service")
    ca_certificate = pki.PUBLIC.certificate.read_bytes()
    files = {
        "var/lib/cloud/seed/nocloud/meta-data": json.dumps(metadata).encode(),
        "var/lib/cloud/seed/nocloud/user-data": user_data,
        "etc/resolv.conf": "".join(f"nameserver {each}\n" for each in resolvers).encode(),
        "etc/hosts": b"127.0.0.1 localhost\n",
        "etc/hostname": b"localhost\n",
        "etc/apt/sources.list": f"deb http://deb.debian.org/debian {system.suite} main\n".encode(),
        "etc/apt/trusted.gpg.d/lab.asc": PUBLIC_KEY.read_bytes(),
        "usr/local/share/ca-certificates/lab.crt": ca_certificate,
        _BUNDLE: (host_images[system].path / _BUNDLE).read_bytes() + ca_certificate,
    }
    if user_data.lstrip().startswith(b"{"):
        files["usr/lib/ignition/user.ign"] = user_data
        files["usr/lib/ignition/ignite.sh"] = (PACKAGE / "hosts/ignite.sh").read_bytes()
        shutil.copy(ignition.path / "ignition", root / "usr/local/sbin")
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
