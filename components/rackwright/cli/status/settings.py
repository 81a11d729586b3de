"""Where a node's settings are in the config of one of our stacks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rackwright.config.model import spelling
from rackwright.model.traffic import BASTION, CONTROL

_SECTIONS = {BASTION: "bastion", CONTROL: "control_plane", "salt-master": "salt_master"}


@dataclass(frozen=True)
class Setting:
    """A place in the config, with its keys spelt as they are there."""

    path: str
    value: Any

    @property
    def exists(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Setting":
        """Go to a key of a model, in any of its spellings."""
        present = self.value if isinstance(self.value, Mapping) else {}
        return self.named(next((each for each in present if spelling(each) == spelling(key)), key))

    def named(self, name: str) -> "Setting":
        """Go to a key that the user has chosen, such as a node's name."""
        value = self.value.get(name) if isinstance(self.value, Mapping) else None
        return Setting(f"{self.path}.{name}" if self.path else name, value)

    def number(self) -> int:
        """Return the value as a whole number, or 0 if it is none."""
        return int(self.value) if str(self.value).isdecimal() else 0

    def as_list(self) -> list[Any]:
        """Return the value as a list, for a setting that also takes a single item."""
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self.value]


def of_group(config: Setting, role: str, group: str) -> Setting:
    """Return a group's section. In a program of the user's own, it does not exist."""
    if role in _SECTIONS:
        return config[_SECTIONS[role]]
    return config["minions" if role == "minion" else "pools"].named(group)


def asked_replace(group: Setting, node: str) -> int:
    """Return a node's number in `replace`. Being listed there counts as 1."""
    replace = group["replace"]
    if isinstance(replace.value, Mapping):
        return replace.named(node).number()
    return int(node in replace.as_list())
