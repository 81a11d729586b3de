"""The `rackwright-lab` command."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from rackwright_lab import access, control, lifecycle, preflight, rehearsal, salts, systems
from rackwright_lab.build import kubespray, openshift
from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.errors import LabError
from rackwright_lab.paths import LOGS
from rackwright_lab.profiles import PROFILES
from rackwright_lab.requirements import Requirements, release_in
from rackwright_lab.site import pki


def _release(text: str) -> str:
    if release := release_in(text):
        return release
    raise argparse.ArgumentTypeError(f"{text!r} is not a supported release of Kubernetes, such as 1.36.8")


def _start(
    openstack: bool, cloud: str | None, images: list[str], kubernetes: list[str], addons: bool, cilium: bool
) -> None:
    lifecycle.start(
        Requirements(openstack, profile=cloud, addons=addons, cilium=cilium).plus(images, kubernetes)
    )


def _status() -> None:
    print(f"memory: {lifecycle.memory_bytes() / 2**30:.2f} GiB")
    print(f"hosts: {len(control.call('hosts'))}\nlogs: {LOGS}\nprivate CA: {pki.PRIVATE.certificate}")


def _hosts() -> None:
    for host in control.call("hosts"):
        print(f"{host['name']:32} {'running' if host['running'] else 'off':8} {' '.join(host['addresses'])}")


def _exec(command: list[str]) -> None:
    if not salts.files_here():
        os.execvpe("nsenter", access.in_site(command), access.environment())
    # This process must outlast the command, to take the salts out again. Ctrl-C reaches the command too.
    signal.signal(signal.SIGINT, lambda *_: None)
    with salts.in_config_files():
        status = subprocess.call(access.in_site(command), env=access.environment())
    sys.exit(status)


def _enter(name: str, command: list[str]) -> None:
    os.execvp("nsenter", access.on_host(name, command or ["bash", "--login"]))


def _add(name: str, public_key: Path, image: str) -> None:
    from rackwright_lab import metal

    if systems.of_image(image) not in control.call("catalogue").systems:
        lifecycle.start(Requirements(openstack=False, images=(image,)))
    print(yaml.safe_dump({name: metal.add(name, public_key, image)}, width=200), end="")


def _zone(domain: str, service: str) -> None:
    control.call("provide", requirements=Requirements(openstack=False, dns_zones=((service, domain),)))
    print(yaml.safe_dump({"domain": domain, service: ACCOUNTS[service]}, sort_keys=False), end="")


def parser() -> argparse.ArgumentParser:
    """Return the argument parser. Each subcommand sets `action`, which takes its arguments by keyword."""
    whole = argparse.ArgumentParser(prog="rackwright-lab", description="Rehearse a stack on this machine.")
    commands = whole.add_subparsers(required=True, metavar="COMMAND")

    def command(
        under: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        action: Callable[..., object],
        purpose: str,
    ) -> argparse.ArgumentParser:
        added = under.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(action=action)
        return added

    up = command(commands, "up", rehearsal.up, "start the lab and run `pulumi up` in it")
    down = command(commands, "down", rehearsal.down, "destroy a stack; with the last one, stop the lab")
    start = command(commands, "start", _start, "start the lab, with no stack")
    start.add_argument("--no-openstack", dest="openstack", action="store_false")
    for added in up, down:
        added.add_argument("--stack", default="dev")
    for added in up, start:
        added.add_argument("--cloud", choices=PROFILES, help="the kind of OpenStack cloud to be")
        repeatable: dict[str, Any] = {"action": "append", "default": []}
        added.add_argument(
            "--image",
            dest="images",
            metavar="NAME",
            help="also offer this image, such as debian-13",
            **repeatable,
        )
        added.add_argument(
            "--kubernetes", type=_release, metavar="VERSION", help="also offer this release", **repeatable
        )
        added.add_argument(
            "--addons", action="store_true", help="also offer Helm, metrics-server and Traefik"
        )
        added.add_argument("--cilium", action="store_true", help="also offer Helm and Cilium")
    command(commands, "stop", lifecycle.stop, "end the lab and all that is in it").add_argument(
        "--purge", action="store_true", help="also delete what the lab has built"
    )
    command(commands, "status", _status, "show the lab's memory use and files")
    command(commands, "exec", _exec, "run a program against the lab").add_argument("command", nargs="+")
    command(commands, "hosts", _hosts, "list the hosts")
    command(
        commands,
        "openshift",
        lambda: print(yaml.safe_dump(openshift.settings(), sort_keys=False), end=""),
        "build a stand-in for an OpenShift release, and print the config that reaches it",
    )
    command(
        commands,
        "kubespray",
        lambda: print(kubespray.VARIABLES.read_text(), end=""),
        "print the variables that Kubespray needs in the lab",
    )
    zone = command(commands, "zone", _zone, "add a DNS zone, and print the config that reaches it")
    zone.add_argument("domain")
    zone.add_argument("--service", choices=ACCOUNTS, default="rfc2136")

    host = commands.add_parser("host", help="add, enter, stop, kill, start or remove a host")
    verbs = host.add_subparsers(required=True, metavar="VERB")
    add = command(verbs, "add", _add, "boot a host outside OpenStack, and print its inventory entry")
    enter = command(verbs, "enter", _enter, "run a shell or a command on a host, as root")
    for added in (
        add,
        enter,
        command(verbs, "stop", lambda name: control.call("stop_host", name=name), "shut it down"),
        command(verbs, "kill", lambda name: control.call("kill_host", name=name), "cut its power"),
        command(verbs, "start", lambda name: control.call("start_host", name=name), "power it on"),
        command(verbs, "remove", lambda name: control.call("remove_host", name=name), "wipe it"),
    ):
        added.add_argument("name")
    add.add_argument("public_key", type=Path, help="file with the key that may log in")
    images = [f"debian-{version}" for version in systems.SYSTEMS]
    add.add_argument("--image", choices=images, default=images[0], help="the system that it boots")
    enter.add_argument("command", nargs="*")
    return whole


def main() -> None:
    arguments = vars(parser().parse_args())
    try:
        preflight.check()
        arguments.pop("action")(**arguments)
    except (LabError, OSError) as error:
        sys.exit(f"rackwright-lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
