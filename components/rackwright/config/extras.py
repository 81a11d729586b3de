"""Checks that the optional dependencies of a feature are installed."""

from importlib.util import find_spec

from rackwright.config import refuse

_MODULES = {
    "cloudflare": ["pulumi_cloudflare"],
    "equinix": ["pulumi_equinix_metal", "pkg_resources"],
    "hover": ["pyotp"],
    "kubespray": ["ansible_runner"],
    "openstack": ["pulumi_openstack", "openstack"],
    "route53": ["botocore"],
}


def require(extra: str, path: str) -> None:
    """Refuse the setting at `path` if a module that this pip extra provides is missing."""
    for module in _MODULES.get(extra, ()):
        if not find_spec(module):
            refuse(path, f"{module} is not installed. Run: pip install 'rackwright[{extra}]'")
