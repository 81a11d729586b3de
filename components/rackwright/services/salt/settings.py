"""The settings of the `SaltMaster` component."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pulumi import Input
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config.types import (
    Cidr,
    Deferred,
    Line,
    Many,
    NodeName,
    Text,
    Url,
    YamlMapping,
    matching,
)
from rackwright.model.node_plan import MachineArgs, MachineSettings
from rackwright.services.backup import Backup
from rackwright.services.salt.tree import Source

Role = Annotated[Text, matching(r"\w[\w.-]*", "Use letters, digits and _.- in the name of a role")]

_TRUST = "keys are accepted only as this stack enrols them"
_ENROLMENT = "enrolment sets it"
_RESERVED = {
    **dict.fromkeys(("auto_accept", "open_mode", "autosign_file", "autosign_grains_dir"), _TRUST),
    **dict.fromkeys(("id", "master", "master_finger", "pki_dir", "hash_type", "user"), _ENROLMENT),
    **dict.fromkeys(("publish_port", "ret_port", "master_port"), "the firewall opens the usual ports"),
}
"""The keys of Salt's config that a user may not set, each with the reason that the error gives."""


def _refuse_reserved_keys(config: dict[str, Any]) -> dict[str, Any]:
    """Refuse a Salt config that sets a reserved key to anything but `false`."""
    for key in config.keys() & _RESERVED.keys():
        if config[key] is not False and config[key] is not None:
            raise ValueError(f"Remove {key}: {_RESERVED[key]}")
    return config


def _major(value: Any) -> Any:
    if "." in str(value):
        raise ValueError("Give the major version alone, such as 3008")
    return value


SaltConfig = Annotated[YamlMapping, AfterValidator(_refuse_reserved_keys)]


class SaltMasterSettings(MachineSettings):
    """The settings of a `SaltMaster`."""

    node: NodeName | None = None
    """The name of the master's own machine. The default is the component's name."""
    on_bastion: bool = False
    """Whether the master runs on the bastion instead of on a machine of its own. If it does, leave out `node`
    and the machine's settings, such as `size`.
    """
    dns_name: Line | None = None
    """The name of the master's record in its DNS zone. The default is `node`, or else the component's
    name.
    """
    allow_from: Many[Deferred[Cidr]] = ()
    """The CIDRs that may log in to the master and its pools over SSH. It is required, and used, only if there
    is no bastion or jump host.
    """
    minions_from: Many[Deferred[Cidr]] = ()
    """The CIDRs that may reach the master's ports 4505 and 4506, in addition to the cloud's own network."""
    version: Annotated[int, BeforeValidator(_major), Field(ge=3006, le=3999)] = 3008
    """The major version of Salt that the master and all minions are pinned to, 3006 or later."""
    repository: Url = "https://packages.broadcom.com/artifactory"
    """The base URL of the Salt Project's package repository, or of a mirror of it."""
    source: Source | None = None
    """The folder or git repository with your states and pillar, which are uploaded to the master."""
    roles: Many[Role] = ()
    """The roles of the master's own minion, in addition to `salt-masters`. Each becomes a nodegroup."""
    master_config: SaltConfig = Field(default_factory=dict)
    """Settings for Salt's master config, which are merged into Rackwright's own. Those that would accept keys
    automatically, or change the ports or what enrolment sets, are refused.
    """
    minion_config: SaltConfig = Field(default_factory=dict)
    """Settings for every minion's config, which are merged into Rackwright's own. Those that would change a
    minion's id, its master or the ports are refused.
    """
    backup: Backup | None = None
    """Scheduled backups of the master's own keys and of the minion keys that it has accepted. A new master
    machine restores the latest snapshot automatically.
    """

    @model_validator(mode="after")
    def _no_machine_settings_on_bastion(self) -> Self:
        if self.on_bastion and (own := self.chosen("node", *MachineSettings.model_fields)):
            raise ValueError(f"With on_bastion it has no machine of its own. Leave out {', '.join(own)}")
        return self


class SaltMasterArgs(MachineArgs, total=False):
    """The keyword arguments of `SaltMaster`. `SaltMasterSettings` describes them."""

    node: str
    on_bastion: bool
    dns_name: str
    allow_from: Sequence[Input[str]]
    minions_from: Sequence[Input[str]]
    version: int
    repository: str
    source: Source | Mapping[str, Any]
    roles: Sequence[str]
    master_config: Mapping[str, Any] | str | Path
    minion_config: Mapping[str, Any] | str | Path
    backup: Backup | Mapping[str, Any]
