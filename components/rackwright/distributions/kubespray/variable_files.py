"""Reads Kubespray's variables from the files of an Ansible inventory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright.config.files import inline, named_file, yaml_document
from rackwright.config.types import given_items

_SUFFIXES = ("", ".yml", ".yaml", ".json")
_PARTIAL_GROUPS = ("calico_rr", "kube_control_plane", "kube_node")
"""Kubespray's groups whose variables would do harm on the other nodes."""


def _mapping(source: Any) -> dict[str, Any]:
    """Return the variables of a mapping, a YAML text or a file."""
    where = f"{file}: " if (file := named_file(source)) else ""
    text = inline(source)
    if isinstance(text, str) and text.startswith("$ANSIBLE_VAULT;"):
        raise ValueError(f"{where}Only Ansible can decrypt this. Move its values to secret_variables")
    try:
        variables = yaml_document(text)
    except ValueError as error:
        raise ValueError(f"{where}{error}") from None
    if not isinstance(variables, Mapping):
        raise ValueError(f"{where}Give variables as a mapping, or their files as {{file: path}}")
    return dict(variables)


def _folder(folder: Path) -> dict[str, Any]:
    """Return the variables of a `group_vars` folder, or of one group's folder. Later files win."""
    variables: dict[str, Any] = {}
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if not file.is_file() or file.suffix not in _SUFFIXES or any(part.startswith(".") for part in parts):
            continue
        if file.name.endswith("~"):
            continue
        own = _mapping(file)
        if own and folder.name == "group_vars" and Path(parts[0]).stem in _PARTIAL_GROUPS:
            raise ValueError(
                f"{file} is for some nodes only, but variables apply to all. Move it to k8s_cluster"
            )
        variables |= own
    return variables


def load(given: Any) -> dict[str, Any]:
    """Return the variables of a mapping, YAML text, a file, a folder, or a list of those. Later ones win."""
    variables: dict[str, Any] = {}
    for source in given_items(given):
        path = named_file(source)
        variables |= _folder(path) if path and path.is_dir() else _mapping(source)
    return variables
