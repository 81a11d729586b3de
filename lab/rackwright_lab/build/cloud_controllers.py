"""Images of the real OpenStack cloud controller and Cinder CSI, from the programs that are on PATH."""

import re
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path

from rackwright_lab.build import debian, images, registry
from rackwright_lab.build.cache import Artifact, artifact

_DRIVER = "cinder-csi-plugin"
_SIDECARS = ("csi-attacher", "csi-node-driver-registrar", "csi-provisioner", "csi-resizer")
PROGRAMS = (images.CONTROLLER, _DRIVER, *_SIDECARS)
_MOUNT = debian.FILES / "mount.sh"


def installed() -> dict[str, Path]:
    """Return the path of each of `PROGRAMS` that is on PATH."""
    return {name: Path(found) for name in PROGRAMS if (found := shutil.which(name))}


def _add_image(added: registry.Registry, name: str, program: Path, manifest: str) -> None:
    if name in _SIDECARS:
        references = re.findall(rf"sig-storage/{name}:\S+", manifest)
        added.add(*references, files={name: program}, entrypoint=[f"/{name}"])
    else:
        # The driver formats and mounts volumes with the tools of a Debian system.
        tools = {".": debian.host_image.path, "usr/local/bin/mount": _MOUNT} if name == _DRIVER else {}
        added.add(*images.provider_references(name), files={**tools, f"usr/bin/{name}": program})


@cache
def from_path() -> Artifact | None:
    """Return the artifact with an image for each program that is installed, or None if none is."""
    if not (programs := installed()):
        return None
    manifest = files("rackwright").joinpath("distributions/kubeadm/manifests/cinder.yaml").read_text()
    recipe = (*programs.values(), manifest, _MOUNT, Path(__file__), *registry.RECIPE)

    @artifact("cloud-controllers", f"assembling the images of {', '.join(programs)}", *recipe)
    def assembled(target: Path) -> None:
        added = registry.Registry(target)
        for name, program in programs.items():
            _add_image(added, name, program, manifest)

    return assembled
