"""Writing container images as the files of a registry."""

import json
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from rackwright_lab.build import debian
from rackwright_lab.build.cache import artifact, sha256
from rackwright_lab.build.debian import FILES

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"


@artifact("image-base", "collecting what all container images share", debian.toolbox, FILES / "image-base.sh")
def base(target: Path) -> None:
    debian.inside(debian.toolbox.path, FILES / "image-base.sh", shared=target)


RECIPE = (base, Path(__file__))
"""What every set of images depends on."""


class Registry:
    """Writes `blobs/<digest>` and `tags/<image>/<tag>`, which is a link to the manifest's blob."""

    def __init__(self, root: Path) -> None:
        self._root = root
        (root / "blobs").mkdir()
        self._base = self._layer({".": base.path})

    def _store(self, file: Path, kind: str) -> dict[str, object]:
        digest, size = f"sha256:{sha256(file)}", file.stat().st_size
        file.rename(self._root / "blobs" / digest)
        return {"mediaType": kind, "digest": digest, "size": size}

    def _document(self, content: object, kind: str) -> dict[str, object]:
        (self._root / "new").write_text(json.dumps(content))
        return self._store(self._root / "new", kind)

    def _layer(self, files: Mapping[str, Path]) -> dict[str, object]:
        def executable(entry: tarfile.TarInfo) -> tarfile.TarInfo:
            entry.mode |= 0o755
            return entry

        with tarfile.open(self._root / "new", "w") as archive:
            for place, source in files.items():
                archive.add(source, place, filter=executable)
        return self._store(self._root / "new", "application/vnd.oci.image.layer.v1.tar")

    def add(
        self,
        *references: str,
        files: Mapping[str, Path] | None = None,
        entrypoint: Sequence[str] = (),
        command: Sequence[str] = (),
    ) -> None:
        """Add one image under each of `references`, which have the form NAME:TAG.

        `files` maps each path in the image to the file or folder that is put there, on top of the base.
        """
        layers = [self._base, self._layer(files)] if files else [self._base]
        config = {
            "architecture": "amd64",
            "os": "linux",
            "config": {
                "Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"],
                "Entrypoint": entrypoint,
                "Cmd": command,
            },
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]},
        }
        described = self._document(config, "application/vnd.oci.image.config.v1+json")
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": described, "layers": layers}
        blob = self._root / "blobs" / str(self._document(manifest, MANIFEST_TYPE)["digest"])
        for reference in references:
            tag = self._root / "tags" / reference.replace(":", "/")
            tag.parent.mkdir(parents=True, exist_ok=True)
            tag.symlink_to(blob)
