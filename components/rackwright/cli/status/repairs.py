"""Turns the edits that `rackwright status` advises into instructions for the operator.

For one of Rackwright's own programs in stacks/, an instruction is a `pulumi config set` command. For a user's
own program, it names the argument to give to a component.
"""

import re
import shlex
from collections.abc import Mapping

from rackwright.cli.status.settings import Setting, of_group, path_step
from rackwright.model.traffic import BASTION
from rackwright_controller.status.advice import Edit, Replace, Restore, TrustKey
from rackwright_controller.status.model import Node

_ROLES_WITHOUT_REPLACE = (BASTION, "salt-master")
"""The roles whose components have no `replace` setting. Raising `generation` replaces their machines."""


def loss(edit: Edit) -> str:
    """Return a sentence that says what is lost by making an edit."""
    if isinstance(edit, Restore):
        return f"Restoring {edit.control[0].group} from its backup loses {edit.loses}"
    if isinstance(edit, TrustKey):
        return f"With a new key, {edit.node.name} is set up anew, which loses {edit.loses}"
    return f"Replacing {edit.node.name} loses {edit.loses}"


class Repairs:
    """Writes the instructions for edits to one stack's config."""

    def __init__(self, config: Setting, stack: str | None) -> None:
        self._config = config
        self._stack = [f"--stack={stack}"] if stack else []

    def lines(self, edit: Edit) -> list[str]:
        """Return the commands or instructions that make an edit."""
        if isinstance(edit, Replace):
            return [self._replace(edit.node)]
        return self._trust_key(edit) if isinstance(edit, TrustKey) else self._restore(edit)

    def _command(self, path: str, value: object) -> str:
        return shlex.join(
            ["pulumi", "config", "set", *self._stack, "--plaintext", "--path", path, str(value)]
        )

    def _set(self, section: Setting, component: str, key: str, value: object) -> str:
        """Return the command that sets a dotted key in a section, or an instruction if the section is
        absent.
        """
        if not section.exists:
            return f"Give {component} {key} = {value!r}"
        first = re.split(r"[.\[]", key)[0]
        return self._command(section[first].path + key.removeprefix(first), value)

    def _replace(self, node: Node) -> str:
        """Return the edit that replaces a node, in whichever form the config has written `replace`."""
        group = of_group(self._config, node.role, node.group)
        if node.role in _ROLES_WITHOUT_REPLACE:
            return self._set(group, node.group, "generation", node.generation + 1)
        replace, number = group["replace"], node.replace + 1
        if not replace.exists or isinstance(replace.value, Mapping):
            return self._set(group, node.group, f"replace{path_step(node.name)}", number)
        if isinstance(replace.value, list) and number == 1:
            return self._command(f"{replace.path}[{len(replace.value)}]", node.name)
        numbers = dict.fromkeys(replace.as_list(), 1) | {node.name: number}
        return f"Change {replace.path} to {{{', '.join(f'{name}: {n}' for name, n in numbers.items())}}}"

    def _trust_key(self, edit: TrustKey) -> list[str]:
        name, libvirt = edit.node.name, self._config["libvirt"]
        cloud = libvirt if libvirt.exists else self._config["existing_hosts"]
        return [
            f"Only if its console shows that {name} was reinstalled, and has this key:",
            self._set(cloud, edit.node.cloud, f"hosts{path_step(name)}.host_key", edit.key),
        ]

    def _restore(self, edit: Restore) -> list[str]:
        name = edit.control[0].group
        group = of_group(self._config, edit.control[0].role, name)
        generation, lines = max(node.generation for node in edit.control), []
        if group["generation"].number() <= generation:
            lines.append(self._set(group, name, "generation", generation + 1))
        if edit.needs_id:
            lines.append(f"Give {name} a snapshot's id as restore, since the last restore has used 'latest'")
        else:
            lines.append(self._set(group, name, "restore", "latest"))
        for node in edit.unreachable:
            forced = group["force"].named(node.name).as_list()
            if "unreachable" not in forced:
                lines.append(
                    self._set(group, name, f"force{path_step(node.name)}[{len(forced)}]", "unreachable")
                )
        return lines
