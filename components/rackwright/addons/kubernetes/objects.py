"""The `Manifests` component."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict, Unpack

from pulumi import ComponentResource, Input, ResourceOptions
from pydantic import BeforeValidator, model_validator

from rackwright.addons.kubernetes.release import TIMEOUT_SECONDS, Release, security_of
from rackwright.config import Model, parse
from rackwright.config.files import named_file
from rackwright.config.types import Deferred, Many, Name, Positive, Url, given_items
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.manifest import Manifest
from rackwright.model.node_plan import checked_name


def _with_folders_listed(given: Any) -> list[Any]:
    """Put the YAML and JSON files of each folder in its place, in the order of their names."""
    found: list[Any] = []
    for item in given_items(given):
        if (folder := named_file(item)) and folder.is_dir():
            files = sorted(each for each in folder.glob("[!.]*") if each.suffix in (".yaml", ".yml", ".json"))
            if not files:
                raise ValueError(f"{folder} has no YAML or JSON file")
            found += files
        else:
            found.append(item)
    return found


class ManifestsSettings(Model):
    """The settings of `Manifests`. They must include `objects` or `urls`."""

    objects: Annotated[Many[Deferred[Manifest]], BeforeValidator(_with_folders_listed)] = ()
    """The manifests, each as YAML text or `{file: path}`. The path may be that of a folder of them."""
    urls: Many[Url] = ()
    """The URLs of manifests. They are downloaded only after an edit, so each should name a version."""
    namespace: Name = "default"
    """The namespace of the objects that name none, which is created if it is missing."""
    timeout_seconds: Positive = TIMEOUT_SECONDS
    """How long the objects may take to become ready before they are rolled back, in seconds."""

    @model_validator(mode="after")
    def _has_objects(self) -> Self:
        if not self.objects and not self.urls:
            raise ValueError("Give objects or urls, or a chart for a Helm release")
        return self


class ManifestsArgs(TypedDict, total=False):
    """The keyword arguments of `Manifests`. `ManifestsSettings` describes them."""

    objects: Input[str] | Path | Sequence[Input[str] | Path]
    urls: Sequence[str]
    namespace: str
    timeout_seconds: int


class Manifests(ComponentResource):
    """Plain Kubernetes objects that are installed as one Helm release, which has the component's name.

    It takes `control_plane` and `opts`, and is upgraded, rolled back and uninstalled, as a `HelmRelease` is.
    Its Namespaces and CustomResourceDefinitions are never deleted, since all that is in them would go too.
    The other keyword arguments are the fields of `ManifestsSettings`.
    """

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[ManifestsArgs],
    ) -> None:
        settings = parse(ManifestsSettings, arguments, checked_name(name))
        security_of(control_plane, name)
        super().__init__("rackwright:kubernetes:Manifests", name, None, opts)
        release = Release(
            name,
            self,
            control_plane,
            release=name,
            namespace=settings.namespace,
            timeout_seconds=settings.timeout_seconds,
            opts=opts,
        )
        texts, urls = list(settings.objects), list(settings.urls)
        release.install("manifests", [texts, urls], texts=texts, urls=urls)
        self.register_outputs({})
