"""containerd's configuration: Rackwright's own, the checks of the user's, and the two merged."""

import tomllib
from collections.abc import Mapping
from typing import Annotated, Any

import tomli_w
from pydantic import AfterValidator, BeforeValidator

from rackwright.config.documents import merge, without_nulls
from rackwright.config.files import inline, mapping_or_file
from rackwright.config.types import as_word, listed
from rackwright.remote.site import has_api_path

PAUSE = "@PAUSE@"
"""A placeholder, which containerd.sh replaces with the pause image that the installed kubeadm asks for."""
MIRRORS_FOLDER = "/etc/containerd/certs.d"
_CRI = "io.containerd.grpc.v1.cri"
# From version 3 of the format on, these two plugins have most of the settings of the one above.
_RUNTIME = "io.containerd.cri.v1.runtime"
_IMAGES = "io.containerd.cri.v1.images"


def _at(config: Any, *keys: str) -> Any:
    """Return the value at a path in nested tables, or None if there is none."""
    for key in keys:
        config = config.get(key) if isinstance(config, Mapping) else None
    return config


def _is_split(config: Mapping[str, Any]) -> bool:
    return bool((config.get("version") or 2) >= 3)


def registry_of(config: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a configuration's table of registry settings, which may be empty."""
    return _at(config, "plugins", _IMAGES if _is_split(config) else _CRI, "registry") or {}


def uses_systemd_cgroups(config: Mapping[str, Any]) -> bool:
    """Return whether runc gets the systemd cgroup driver once this configuration is merged in."""
    runc = _at(config, "plugins", _RUNTIME if _is_split(config) else _CRI, "containerd", "runtimes", "runc")
    return as_word(_at(runc, "options", "SystemdCgroup")) is not False


def _parsed(value: Any) -> Any:
    if isinstance(value := inline(mapping_or_file(value)), str):
        try:
            return tomllib.loads(value)
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"This is not valid TOML: {error}") from None
    return value


def _keeps_cri_working(config: dict[str, Any]) -> dict[str, Any]:
    """Refuse a configuration with which containerd would start, but without its CRI or these settings."""
    if (version := config.get("version")) is not None:
        if str(version).strip() not in ("2", "3", "4"):
            raise ValueError("Use version 2, 3 or 4 of the format")
        config = config | {"version": int(version)}
    if {"cri", _CRI, _RUNTIME, _IMAGES} & set(listed(config.get("disabled_plugins") or [])):
        raise ValueError("Take cri out of disabled_plugins: the kubelet needs it")
    plugins = config.get("plugins") or {}
    if not isinstance(plugins, Mapping):
        raise ValueError("Give plugins as a table")
    for short in (name for name in plugins if name.count(".") < 3):
        raise ValueError(f'Give the whole name of the plugin {short}, in quotes, as in "{_CRI}"')
    if not _is_split(config) and plugins.keys() & {_RUNTIME, _IMAGES}:
        raise ValueError(f"Add version = 3, which {_RUNTIME} and {_IMAGES} belong to")
    if _is_split(config) and (
        moved := {"cni", "containerd", "registry", "sandbox_image"} & set(plugins.get(_CRI) or ())
    ):
        raise ValueError(
            f"In version {version}, {_CRI} has no {' or '.join(sorted(moved))}. Use version 2, or move those "
            f"settings to {_RUNTIME} and {_IMAGES}"
        )
    registry = registry_of(config)
    has_tls = any(_at(each, "tls") for each in (registry.get("configs") or {}).values())
    if registry.get("config_path") != "" and (registry.get("mirrors") or has_tls):
        raise ValueError(
            "containerd does not load its CRI with registry.mirrors or tls beside a config_path. "
            "Use the cloud's site.registry_mirrors and site.ca_certificates"
        )
    return config


ContainerdConfig = Annotated[dict[str, Any], BeforeValidator(_parsed), AfterValidator(_keeps_cri_working)]


def config_toml(overrides: Mapping[str, Any]) -> str:
    """Return containerd's config.toml, with the user's configuration merged in.

    It uses version 2 of the format, which containerd 1 and 2 both read, unless the user's names a later one.
    """
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
    runtime: dict[str, Any] = {"containerd": {"runtimes": {"runc": runc}}}
    # containerd refuses bin_dir beside bin_dirs.
    if not _at(overrides, "plugins", _RUNTIME if _is_split(overrides) else _CRI, "cni", "bin_dirs"):
        runtime["cni"] = {"bin_dir": "/opt/cni/bin"}
    registry = {"registry": {"config_path": MIRRORS_FOLDER}}
    plugins: dict[str, Any] = {_CRI: {"sandbox_image": PAUSE, **runtime, **registry}}
    if _is_split(overrides):
        plugins = {_RUNTIME: runtime, _IMAGES: {"pinned_images": {"sandbox": PAUSE}, **registry}}
    return tomli_w.dumps(merge({"version": 2, "plugins": plugins}, without_nulls(overrides)))


def hosts_toml(mirror: str) -> str:
    """Return the hosts.toml that sends a registry's pulls to the mirror at this URL."""
    host = {"capabilities": ["pull", "resolve"], "override_path": has_api_path(mirror)}
    return tomli_w.dumps({"host": {mirror: host}})
