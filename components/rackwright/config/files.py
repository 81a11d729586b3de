"""Reads the files that settings name with `{file: path}`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright.config.documents import load_yaml

_DATA_SUFFIXES = (".yaml", ".yml", ".json")


def read_file(path: Path) -> str:
    """Read a UTF-8 text file, or raise a ValueError that a validator can report."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8") from None


def named_file(value: Any) -> Path | None:
    """Return the path of a `Path` or of `{file: path}`, and None for any other value."""
    if isinstance(value, Mapping) and list(value) == ["file"] and not isinstance(value["file"], Mapping):
        return Path(str(value["file"])).expanduser()
    return value if isinstance(value, Path) else None


def inline(value: Any) -> Any:
    """Replace a `Path` or `{file: path}` with the file's text, and turn CRLF in a string into LF."""
    if path := named_file(value):
        return read_file(path)
    return value.replace("\r\n", "\n") if isinstance(value, str) else value


def yaml_document(value: Any) -> Any:
    """Parse YAML that is given as text or as a file. Any other value is returned as it is."""
    if not isinstance(value := inline(value), str):
        return value
    if len(documents := load_yaml(value) or [{}]) > 1:
        raise ValueError("Give one YAML document")
    return documents[0]


def section_in(path: Path) -> Any:
    """Return the settings in a YAML file. An empty one is refused, since it would remove them all."""
    if not (documents := load_yaml(read_file(path))):
        raise ValueError(f"{path} is empty. Write {{}} in it if you mean that")
    if len(documents) > 1:
        raise ValueError("Give one YAML document")
    return documents[0]


def mapping_or_file(value: Any) -> Any:
    """Replace `{file: path}` with what the file holds, in a mapping whose keys the user chooses.

    `file` may also be one of those keys, as in a label. So only the name of a YAML or JSON file counts.
    """
    path = named_file(value)
    return section_in(path) if path and path.suffix.lower() in _DATA_SUFFIXES else value
