"""What a machine is told at its first boot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.model.outputs import derive


@dataclass(frozen=True)
class CloudInit:
    """The cloud adds the login, and the machine then takes steps over SSH."""

    config: Input[Mapping[str, Any]] = field(default_factory=dict)
    or_flatcar: bool = False
    """Whether that system will do too. It gets the login through Ignition, and takes no packages."""


@dataclass(frozen=True)
class Ignition:
    """Passed on as it is. The machine offers no SSH."""

    document: Input[str]


@dataclass(frozen=True)
class Ipxe:
    """The machine boots from the network, and offers no SSH."""

    script_url: Input[str]

    @property
    def script(self) -> Output[str]:
        """It asks until there is an answer. If that boots nothing, the firmware goes on to the disk."""
        return Output.format(
            "#!ipxe\n:again\nchain --autofree {} && exit 1 ||\nsleep 5\ngoto again", self.script_url
        )


BootData = CloudInit | Ignition | Ipxe

_USERS = {"alma": "almalinux", **{name: name for name in ("debian", "ubuntu", "centos", "rocky", "fedora")}}


def usual_user(image: str) -> str:
    """The login that images of this name have."""
    return next((user for word, user in _USERS.items() if word in image.lower()), "cloud-user")


def login_config(hostname: str, user: Input[str], public_keys: list[Input[str]]) -> Output[dict[str, Any]]:
    """Names the login user outright, so that it is right whatever the image's own is."""

    def config(known: list[Any]) -> dict[str, Any]:
        name, keys = known
        return {
            "hostname": hostname,
            "prefer_fqdn_over_hostname": False,
            "manage_etc_hosts": "localhost",
            "users": ["default"],
            "ssh_authorized_keys": keys,
            **({"disable_root": False} if name == "root" else {"user": {"name": name}}),
        }

    return derive([user, public_keys], config)


def render_cloud_config(*layers: Input[Mapping[str, Any]]) -> Output[str]:
    def render(known: list[Any]) -> str:
        config: dict[str, Any] = {}
        for layer in known:
            config = merge(config, layer)
        return "#cloud-config\n" + yaml.safe_dump(config)

    return derive(layers, render, secret=True)
