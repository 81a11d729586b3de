"""Writing Helm charts as the files of a registry."""

from pathlib import Path

import yaml

from rackwright_lab.build import conda
from rackwright_lab.build.registry import MANIFEST_TYPE, Registry
from rackwright_lab.process import run


class ChartRegistry(Registry):
    """A registry that holds charts beside its images."""

    def add_chart(self, name: str, folder: Path) -> None:
        """Package the chart in `folder`, and add it under this name, with its version as the tag."""
        chart = yaml.safe_load((folder / "Chart.yaml").read_bytes())
        run(conda.helm.path / "bin/helm", "package", folder, "--destination", self._root)
        package = self._root / f"{chart['name']}-{chart['version']}.tgz"
        manifest = {
            "schemaVersion": 2,
            "config": self._document(chart, "application/vnd.cncf.helm.config.v1+json"),
            "layers": [self._store(package, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")],
        }
        tag = self._root / "tags" / name / chart["version"]
        tag.parent.mkdir(parents=True)
        tag.symlink_to(self._root / "blobs" / str(self._document(manifest, MANIFEST_TYPE)["digest"]))
