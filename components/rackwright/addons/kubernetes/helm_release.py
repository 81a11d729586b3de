"""The `HelmRelease` component."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict, Unpack

from pulumi import ComponentResource, Input, Output, ResourceOptions
from pydantic import BeforeValidator, Field, model_validator

from rackwright.addons.kubernetes.release import TIMEOUT_SECONDS, Release, security_of
from rackwright.config import Model, parse
from rackwright.config.documents import as_json_data
from rackwright.config.types import ChartVersion, Deferred, Line, Name, Positive, Url, YamlMapping
from rackwright.control_plane import ControlPlane
from rackwright.model.node_plan import checked_name
from rackwright.model.outputs import derive


class HelmReleaseSettings(Model):
    """The settings of a `HelmRelease`."""

    chart: Annotated[Line, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]
    """The chart's name in `repository`, an `oci://` reference without a tag, or the path of a folder."""
    repository: Url | None = None
    """The URL of the chart's repository."""
    version: ChartVersion | None = None
    """The chart's version. It is required, unless the chart is in a folder."""
    values: YamlMapping = Field(default_factory=dict)
    """The chart's values, as a mapping or `{file: path}`. They may be secrets."""
    namespace: Name | None = None
    """The namespace to install in, which is created if it is missing. The default is the component's name."""
    release: Name | None = None
    """The name of the Helm release. The default is the component's name."""
    username: Deferred[Line] | None = None
    """The user for the repository or the registry. Without it, a registry gets your `helm registry login`."""
    password: Deferred[Line] | None = None
    """That user's password."""
    timeout_seconds: Positive = TIMEOUT_SECONDS
    """How long the release may take to become ready before it is rolled back, in seconds."""

    @property
    def folder(self) -> Path | None:
        """The chart's folder, if it is in one."""
        return None if self.repository or "://" in self.chart else Path(self.chart).expanduser()

    @model_validator(mode="after")
    def _names_one_chart(self) -> Self:
        if "://" in self.chart and (self.repository or not self.chart.startswith("oci://")):
            raise ValueError("Give chart as oci://REGISTRY/PATH alone, or as a name with its repository")
        if self.folder and not (self.folder / "Chart.yaml").is_file():
            raise ValueError(f"There is no {self.folder / 'Chart.yaml'}. For a chart's name, add repository")
        if self.folder and (self.version or self.username is not None):
            raise ValueError("Leave out version and username: this chart is in a folder")
        if not self.folder and not self.version:
            raise ValueError("Add the chart's version, so that it changes only when you say so")
        if (self.username is None) != (self.password is None):
            raise ValueError("Give both username and password, or neither")
        return self


class HelmReleaseArgs(TypedDict, total=False):
    """The keyword arguments of `HelmRelease`. `HelmReleaseSettings` describes them."""

    chart: str | Path
    repository: str
    version: str
    values: Mapping[str, Any] | str | Path
    namespace: str
    release: str
    username: Input[str]
    password: Input[str]
    timeout_seconds: int


def _checksums(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of each file of a chart, apart from hidden ones such as git's and an editor's."""
    files = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
    return {
        path.as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for path, file in files.items()
        if not any(part.startswith(".") for part in path.parts)
    }


class HelmRelease(ComponentResource):
    """A Helm chart that is installed on a Kubernetes cluster, by the `helm` of the machine that runs Pulumi.

    `control_plane` is the cluster. The release waits for the pools that are declared before it, and for
    `opts.depends_on`. An edit upgrades it, a failure rolls it back, and removing the component uninstalls it.
    The other keyword arguments are the fields of `HelmReleaseSettings`.
    """

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[HelmReleaseArgs],
    ) -> None:
        settings = parse(HelmReleaseSettings, arguments, checked_name(name))
        security_of(control_plane, name)
        super().__init__("rackwright:kubernetes:HelmRelease", name, None, opts)
        release = Release(
            name,
            self,
            control_plane,
            release=settings.release or name,
            namespace=settings.namespace or name,
            timeout_seconds=settings.timeout_seconds,
            opts=opts,
        )
        values = derive(settings.values, as_json_data)
        source = (
            _checksums(settings.folder)
            if settings.folder
            else settings.chosen("chart", "repository", "version")
        )
        release.install(
            "chart",
            [source, values],
            chart=settings.chart,
            repository=settings.repository or "",
            version=settings.version or "",
            username="" if settings.username is None else settings.username,
            password="" if settings.password is None else Output.secret(settings.password),
            values=values,
        )
        self.register_outputs({})
