"""The flags in kubeadm's configuration, as a mapping and as the list that it takes."""

from collections.abc import Mapping
from typing import Any


def listed_flags(flags: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Turn a mapping of flags into the list of names and values that v1beta4 takes."""
    return [
        {"name": name.lstrip("-"), "value": str(value).lower() if isinstance(value, int | float) else value}
        for name, value in flags.items()
    ]


def flags_of(section: Any) -> Mapping[str, Any]:
    """Return by name the `extraArgs` of a section such as `apiServer`, as far as they are known yet."""
    flags = with_listed_flags(section).get("extraArgs") if isinstance(section, Mapping) else None
    known = [each for each in flags if isinstance(each, Mapping)] if isinstance(flags, list) else []
    return {each["name"]: each.get("value") for each in known if isinstance(each.get("name"), str)}


def with_listed_flags(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the config with each `extraArgs` mapping turned into a list.

    Users often write it as a mapping, which was its form before v1beta4.
    """
    converted: dict[str, Any] = {}
    for key, value in config.items():
        if not isinstance(value, Mapping):
            converted[key] = value
        elif key == "extraArgs":
            converted[key] = listed_flags(value)
        else:
            converted[key] = with_listed_flags(value)
    return converted
