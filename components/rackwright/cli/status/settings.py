"""Finds a node's settings in the config of one of Rackwright's own programs in stacks/."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rackwright.config.model import spelling
from rackwright.model.traffic import BASTION, CONTROL

_SECTIONS = {BASTION: "bastion", CONTROL: "control_plane", "salt-master": "salt_master"}


def path_step(key: str) -> str:
    """Return a key as part of a path for `pulumi config set --path`, which splits at dots outside quotes."""
    return f'["{key}"]' if "." in key else f".{key}"


@dataclass(frozen=True)
class Setting:
    """A value in the config and its path, with the keys spelt as the user wrote them.

    A setting that is absent has the value None, and so has every setting below it.
    """

    path: str
    value: Any

    @property
    def exists(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Setting":
        """Return the setting under a model's key, in whichever spelling the config has that key."""
        present = self.value if isinstance(self.value, Mapping) else {}
        return self.named(next((each for each in present if spelling(each) == spelling(key)), key))

    def named(self, name: str) -> "Setting":
        """Return the setting under a key that the user has chosen, such as a node's name, spelt exactly."""
        value = self.value.get(name) if isinstance(self.value, Mapping) else None
        return Setting((self.path + path_step(name)).removeprefix("."), value)

    def number(self) -> int:
        """Return the value as a whole number, or 0 if it is not one."""
        return int(self.value) if str(self.value).isdecimal() else 0

    def as_list(self) -> list[Any]:
        """Return the value as a list, for a setting that also takes a single item."""
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self.value]


def of_group(config: Setting, role: str, group: str) -> Setting:
    """Return the config section of a group of nodes. In a user's own program, the section does not exist."""
    if role in _SECTIONS:
        return config[_SECTIONS[role]]
    return config["minions" if role == "minion" else "pools"].named(group)


def asked_replace(group: Setting, node: str) -> int:
    """Return the number that a group's `replace` gives a node: 1 if it is in a list, and 0 if it is
    absent.
    """
    replace = group["replace"]
    if isinstance(replace.value, Mapping):
        return replace.named(node).number()
    return int(node in replace.as_list())
