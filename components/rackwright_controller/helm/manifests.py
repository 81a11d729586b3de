"""Downloads manifests, and wraps their objects in a chart."""

import json
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from typing import Any

import yaml

from rackwright_controller.errors import Failure

_LASTING_KINDS = "CustomResourceDefinition", "Namespace"

Objects = list[dict[str, Any]]


class _Loader(yaml.SafeLoader):
    """Reads a date, and a bare equals sign, as text, which Kubernetes does too."""


for _tag in "timestamp", "value":
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def download(url: str) -> str:
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            return str(reply.read().decode())
    except (OSError, HTTPException, UnicodeError) as error:
        raise Failure(
            f"this machine cannot download {url}: {error}", "Check the URL, or give a mirror's"
        ) from None


def objects_in(text: str, source: str) -> Objects:
    """Return the objects of a manifest, with those of a List in its place. `source` names it in an error."""
    try:
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except yaml.YAMLError:
        documents = []
    if not documents or not all(isinstance(each, dict) and each.get("kind") for each in documents):
        raise Failure(f"{source} holds something other than Kubernetes objects", "Give a manifest")
    return [
        item for each in documents for item in (each.get("items") or [] if each["kind"] == "List" else [each])
    ]


def joined(objects: Iterable[dict[str, Any]]) -> str:
    """Return the objects as a stream of JSON documents, which kubectl reads."""
    return "".join(f"{json.dumps(each)}\n" for each in objects)


def split(objects: Objects) -> tuple[Objects, Objects]:
    """Return the objects that outlast an add-on, since their deletion takes others along, and the rest."""
    lasting = [each for each in objects if each["kind"] in _LASTING_KINDS]
    return lasting, [each for each in objects if each["kind"] not in _LASTING_KINDS]


def write_chart(folder: Path, objects: Objects) -> None:
    """Write a chart of these objects. They are in a plain file, so that none runs as a template."""
    (folder / "templates").mkdir(parents=True)
    (folder / "Chart.yaml").write_text(
        json.dumps({"apiVersion": "v2", "name": "manifests", "version": "1.0.0"})
    )
    (folder / "objects.yaml").write_text(yaml.safe_dump_all(objects), encoding="utf-8")
    (folder / "templates/objects.yaml").write_text('{{ .Files.Get "objects.yaml" }}')
