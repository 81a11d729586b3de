"""The kinds of boot data that configure a machine at its first boot, and the rendering of cloud-config."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.model.outputs import derive


@dataclass(frozen=True)
class CloudInit:
    """Boot with cloud-init. The cloud adds the SSH login, and steps then configure the machine over SSH."""

    config: Input[Mapping[str, Any]] = field(default_factory=dict)
    """A cloud-config document to merge into the cloud's own."""
    or_flatcar: bool = False
    """Whether Flatcar is acceptable too. It gets the login through Ignition, and cannot install packages."""


@dataclass(frozen=True)
class Ignition:
    """Boot with an Ignition config, which the cloud passes on unchanged. The machine offers no SSH."""

    document: Input[str]


@dataclass(frozen=True)
class Ipxe:
    """Boot from the network, with the iPXE script at `script_url`. The machine offers no SSH."""

    script_url: Input[str]

    @property
    def script(self) -> Output[str]:
        """An iPXE script that loads `script_url`, and retries until the URL answers.

        If the loaded script boots nothing, the firmware goes on to boot from the disk.
        """
        return Output.format(
            "#!ipxe\n:again\nchain --autofree {} && exit 1 ||\nsleep 5\ngoto again", self.script_url
        )


BootData = CloudInit | Ignition | Ipxe

_USERS = {"alma": "almalinux", **{name: name for name in ("debian", "ubuntu", "centos", "rocky", "fedora")}}


def usual_user(image: str) -> str:
    """Guess an image's default login user from the image's name. The fallback is `cloud-user`."""
    return next((user for word, user in _USERS.items() if word in image.lower()), "cloud-user")


def login_config(hostname: str, user: Input[str], public_keys: list[Input[str]]) -> Output[dict[str, Any]]:
    """Return the cloud-config that sets the host name, the login user and its authorized keys.

    It names the user explicitly, so the login works whatever the image's default user is.
    """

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
    """Merge cloud-config documents in order, and return the resulting user data as a secret."""

    def render(known: list[Any]) -> str:
        config: dict[str, Any] = {}
        for layer in known:
            config = merge(config, layer)
        return "#cloud-config\n" + yaml.safe_dump(config)

    return derive(layers, render, secret=True)
