"""The operations on an add-on's Helm release."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.helm import manifests
from rackwright_controller.helm.client import Helm, Release
from rackwright_controller.step import Operation, Step


@dataclass(frozen=True, kw_only=True)
class Chart(Release):
    """Installs or upgrades a chart from a repository, a registry or a folder of the project."""

    chart: str
    version: str
    values: dict[str, Any]
    repository: str = ""
    username: str = ""
    password: str = ""

    def run(self, step: Step) -> None:
        with self.helm(step) as helm:
            helm.prepare()
            helm.upgrade(*self._source(step, helm), values=json.dumps(self.values))

    def _source(self, step: Step, helm: Helm) -> list[str]:
        """Log in to where the chart is, if there is a login, and return the arguments that name the chart."""
        login = [f"--username={self.username}", "--password-stdin"] if self.username else []
        version = f"--version={self.version}"
        if self.repository:
            helm.run("repo", "add", *login, "source", self.repository, stdin=self.password)
            return [f"source/{self.chart}", version]
        if not self.chart.startswith("oci://"):
            return [str(Path(self.chart).expanduser().resolve())]
        if not login:
            return [self.chart, version]
        logins = f"--registry-config={step.hosts.folder / 'registries.json'}"
        helm.run("registry", "login", logins, *login, self.chart.split("/")[2], stdin=self.password)
        return [self.chart, version, logins]


@dataclass(frozen=True, kw_only=True)
class Manifests(Release):
    """Installs or upgrades plain manifests. Their definitions and namespaces are applied first, and stay."""

    texts: list[str]
    urls: list[str]
    definitions_url: str = ""
    """A manifest that is applied first as a whole, and stays."""

    def run(self, step: Step) -> None:
        objects = [each for text in self.texts for each in manifests.objects_in(text, "a manifest")]
        objects += [each for url in self.urls for each in manifests.objects_in(manifests.download(url), url)]
        lasting, others = manifests.split(objects)
        if url := self.definitions_url:
            lasting += manifests.objects_in(manifests.download(url), url)
        manifests.write_chart(chart := step.hosts.folder / "chart", others)
        with self.helm(step) as helm:
            helm.prepare()
            if lasting:
                self._apply(helm, lasting)
            helm.upgrade(str(chart))

    def _apply(self, helm: Helm, objects: manifests.Objects) -> None:
        """Apply objects that others may have installed too, so without overwriting what they have set."""
        flags = "--server-side", "--field-manager", "rackwright"
        try:
            helm.kubectl.run("apply", *flags, "-f", "-", stdin=manifests.joined(objects), seconds=600)
        except CommandFailed:
            raise Failure(
                "the cluster refuses the add-on's definitions or namespaces",
                "If someone else has installed them, leave them out, as with gateway_api: false",
            ) from None
        kinds = [
            f"crd/{each['metadata']['name']}"
            for each in objects
            if each["kind"] == "CustomResourceDefinition"
        ]
        if kinds:
            helm.kubectl.run("wait", "--for=condition=Established", "--timeout=100s", *kinds)


@dataclass(frozen=True, kw_only=True)
class Uninstall(Release):
    """Uninstalls the release."""

    def run(self, step: Step) -> None:
        with self.helm(step) as helm:
            helm.uninstall()


OPERATIONS: dict[str, type[Operation]] = {"chart": Chart, "manifests": Manifests, "uninstall": Uninstall}
