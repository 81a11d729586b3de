"""What a machine is told at its first boot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import yaml
from pulumi import Input, Output
from pydantic import AfterValidator, BeforeValidator

from rackwright.config.documents import load_yaml, merge
from rackwright.config.types import inline
from rackwright.outputs import Later, derive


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

_RESERVED = {
    "ssh_keys": "host keys are made on the machine and pinned",
    "ssh_deletekeys": "host keys are made on the machine and pinned",
    "user": "set the login with ssh.user",
}


def _parsed(value: Any) -> Any:
    value = inline(value)
    if not isinstance(value, str):
        return value
    documents = [] if value.startswith("#!") else load_yaml(value) or [{}]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError(
            "Give one #cloud-config document. A shell script belongs in its runcmd, or in before_join"
        )
    return documents[0]


def _leaves_login_alone(config: dict[str, Any]) -> dict[str, Any]:
    for key, reason in _RESERVED.items():
        if key in config:
            raise ValueError(f"Remove {key}: {reason}")
    for key in "users", "ssh_authorized_keys":
        if not isinstance(config.get(key, []), list):
            raise ValueError(f"Give {key} as a list")
    return config


CloudConfig = Annotated[dict[str, Any], BeforeValidator(_parsed), AfterValidator(_leaves_login_alone)]


def usual_user(image: str) -> str:
    """The login that images of this name have."""
    return next((user for word, user in _USERS.items() if word in image.lower()), "cloud-user")


def login_config(hostname: str, user: Input[str], public_keys: list[Input[str]]) -> Later:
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

    return Later([user, public_keys], config)


def render_cloud_config(*layers: Input[Mapping[str, Any]] | Later) -> Output[str]:
    def render(known: list[Any]) -> str:
        config: dict[str, Any] = {}
        for layer in known:
            config = merge(config, layer)
        return "#cloud-config\n" + yaml.safe_dump(config)

    return derive(layers, render, secret=True)
