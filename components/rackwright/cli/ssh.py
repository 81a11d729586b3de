"""`rackwright ssh`: logs in to a node of a stack, with the keys in the stack's state."""

import shlex
import subprocess
from collections.abc import Sequence

from rackwright.cli.status import declared
from rackwright.cli.status.logins import logins
from rackwright.config import refuse
from rackwright_controller.log import Log


def ssh(stack: str | None, node: str, command: Sequence[str]) -> None:
    """Open a shell on a node, or run a command there, and exit with the status of ssh."""
    targets = declared.read(stack).targets
    named = [each for each in targets if node in (each.node.name, f"{each.node.cloud}-{each.node.name}")]
    if not named:
        refuse(
            node, f"the stack has no such node. Use one of: {', '.join(each.node.name for each in targets)}"
        )
    if len(named) > 1:
        choices = " or ".join(f"{each.node.cloud}-{node}" for each in named)
        refuse(node, f"several clouds have a node of this name. Write {choices}")
    with logins(named, Log()) as hosts:
        # ssh deletes the keys as soon as it has logged in, so that not even a killed session leaves them.
        removal = shlex.join(["rm", "-r", "--", str(hosts.folder)]).replace("%", "%%")
        forget = "-o", "PermitLocalCommand=yes", "-o", f"LocalCommand={removal}"
        login = ["ssh", "-F", "ssh_config", *forget, "--", named[0].node.name, *command]
        raise SystemExit(subprocess.run(login, cwd=hosts.folder).returncode)
