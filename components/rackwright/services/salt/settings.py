"""What a SaltMaster takes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pulumi import Input
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config.types import Cidr, Deferred, Line, Many, Name, Text, Url, matching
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


def _leaves_trust_alone(config: dict[str, Any]) -> dict[str, Any]:
    for key in config.keys() & _RESERVED.keys():
        if config[key] is not False:
            raise ValueError(f"Remove {key}: {_RESERVED[key]}")
    return config


def _major(value: Any) -> Any:
    if "." in str(value):
        raise ValueError("Give the major version alone, such as 3008")
    return value


SaltConfig = Annotated[dict[str, Any], AfterValidator(_leaves_trust_alone)]


class SaltMasterSettings(MachineSettings):
    node: Name | None = None
    """The machine's name. By default the component's."""
    on_bastion: bool = False
    """Whether it shares the bastion's machine."""
    dns_name: Line | None = None
    """Its name in a zone. By default the machine's."""
    allow_from: Many[Deferred[Cidr]] = ()
    """Who may log in, where there is no jump host."""
    minions_from: Many[Deferred[Cidr]] = ()
    """Where minions are, beside the cloud's own network."""
    version: Annotated[int, BeforeValidator(_major), Field(ge=3006, le=3999)] = 3008
    """The major version that all hosts are held to."""
    repository: Url = "https://packages.broadcom.com/artifactory"
    """Of Salt's packages."""
    source: Source | None = None
    """Your states and pillar."""
    roles: Many[Role] = ()
    """Of its own minion, beside salt-masters."""
    master_config: SaltConfig = Field(default_factory=dict)
    """Merged into ours."""
    minion_config: SaltConfig = Field(default_factory=dict)
    """Merged into ours."""
    backup: Backup | None = None

    @model_validator(mode="after")
    def _has_one_home(self) -> Self:
        if self.on_bastion and (own := self.chosen("node", *MachineSettings.model_fields)):
            raise ValueError(f"With on_bastion it has no machine of its own. Leave out {', '.join(own)}")
        return self


class SaltMasterArgs(MachineArgs, total=False):
    node: str
    on_bastion: bool
    dns_name: str
    allow_from: Sequence[Input[str]]
    minions_from: Sequence[Input[str]]
    version: int
    repository: str
    source: Source | Mapping[str, Any]
    roles: Sequence[str]
    master_config: Mapping[str, Any]
    minion_config: Mapping[str, Any]
    backup: Backup | Mapping[str, Any]
