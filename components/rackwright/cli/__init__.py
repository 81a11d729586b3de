"""The `rackwright` command, and the arguments of its subcommands."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from rackwright.cli.adopt.command import adopt
from rackwright.cli.kubeconfig import hours, kubeconfig, user_name
from rackwright.cli.repair import repair
from rackwright.cli.review.comment import GITHUB_LIMIT, review
from rackwright.cli.review.diagram import diagram
from rackwright.cli.ssh import ssh
from rackwright.cli.ssh_config import ssh_config
from rackwright.cli.status.report import status
from rackwright.clouds.installer import medium, usb
from rackwright.config import ConfigError


def _usb_installer(config: Path, target: Path, yes: bool) -> None:
    """Build an unattended Debian installer from a config file, and write it to an image file or device."""
    settings = usb.load(config)
    with medium.opened(target, ask=not yes) as write, tempfile.TemporaryDirectory() as folder:
        usb.check_tools()
        write(usb.build(settings, Path(folder)))
    print(f"{target} installs {settings.hostname} on the machine that boots it, and then powers that off.")


def _size(text: str) -> int:
    """Parse the value of `--max-bytes`."""
    if not (text.isdecimal() and int(text) >= 1000):
        raise argparse.ArgumentTypeError("give a whole number, at least 1000")
    return int(text)


def parser() -> argparse.ArgumentParser:
    """Return the argument parser. Each subcommand sets `action` to the function that takes its arguments."""
    whole = argparse.ArgumentParser(prog="rackwright")
    commands = whole.add_subparsers(required=True, metavar="COMMAND")
    purpose = "write an unattended Debian installer for BIOS and UEFI"
    command = commands.add_parser("usb-installer", help=purpose, description=purpose)
    command.set_defaults(action=_usb_installer)
    command.add_argument("config", type=Path, help="a YAML file with hostname and public_keys")
    command.add_argument("target", type=Path, help="an image file, or a whole device")
    command.add_argument("--yes", action="store_true", help="overwrite it without asking")
    purpose = "print the config of a stack for a running kubeadm cluster; exit with 1 if it cannot be adopted"
    command = commands.add_parser("adopt", help=purpose, description=purpose)
    command.set_defaults(action=adopt)
    command.add_argument("destination", help="one control node as ssh takes it, such as admin@192.0.2.11")
    command.add_argument("--name", default="adopted", help="the stack's setting name; by default adopted")
    command.add_argument("--identity", "-i", type=Path, help="a private key; by default the SSH agent's")
    command.add_argument(
        "--option", "-o", action="append", default=[], help="an option for ssh, as for its -o"
    )
    for name, action, purpose in (
        ("status", status, "compare the stack with what is live; exit with 1 for a sick node, 3 for drift"),
        ("repair", repair, "put back what has drifted; exit with 3 if any drift is left"),
        ("ssh", ssh, "log in to a node, or run a command there"),
        ("kubeconfig", kubeconfig, "print a kubeconfig for one person that expires"),
        ("ssh-config", ssh_config, "save the files with which ssh logs in to the stack's nodes"),
        ("diagram", diagram, "draw the stack's components in Mermaid"),
        (
            "review",
            review,
            "print a preview as Markdown; exit with 1 on failure, 3 if destructive",
        ),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(action=action)
        command.add_argument(
            "--stack", "-s", help="by default the selected one, of the project in this folder"
        )
        if action is status:
            command.add_argument(
                "--lost",
                action="append",
                default=[],
                metavar="NODE",
                help="your word that this node will not come back: print the edit that replaces it",
            )
            command.add_argument("--json", action="store_true", help="print the report as JSON")
        if action is repair:
            command.add_argument("--yes", action="store_true", help="do not ask first")
        if action is ssh:
            command.add_argument("node", help="the node's name")
            command.add_argument("command", nargs="*", help="what to run, after --; by default a shell")
        if action is kubeconfig:
            command.add_argument("--user", required=True, type=user_name, help="the name in the audit log")
            command.add_argument("--role", default="view", help="a ClusterRole; by default view")
            command.add_argument("--hours", type=hours, default=8, help="how long it is valid; by default 8")
            command.add_argument("--control-plane", help="its name, if the stack has several clusters")
        if action is ssh_config:
            command.add_argument("folder", type=Path, help="where to put ssh_config, known_hosts and ssh_key")
        if action is review:
            command.add_argument(
                "--max-bytes", type=_size, default=GITHUB_LIMIT, help="by default GitHub's limit"
            )
    return whole


def main() -> None:
    """Run the subcommand. A config error or an OS error ends it with a message instead of a traceback."""
    arguments = vars(parser().parse_args())
    # Unwind the stack on these, so that the temporary copies of keys are removed.
    for ending in signal.SIGHUP, signal.SIGTERM:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        arguments.pop("action")(**arguments)
    except (ConfigError, OSError) as error:
        sys.exit(f"rackwright: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
