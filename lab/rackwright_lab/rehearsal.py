"""The `up` and `down` commands, which run a stack of the current folder's Pulumi project in the lab."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rackwright_lab import access, lifecycle, requirements, salts
from rackwright_lab.errors import LabError
from rackwright_lab.paths import RUN
from rackwright_lab.process import run
from rackwright_lab.progress import say

_ACCESS_FILES = {"kubeconfig": "kubeconfig", "known_hosts": "known_hosts", "ssh_private_key": "ssh_key"}
"""Maps each stack output that gives access to the stack to the file in which it is saved."""


def _pulumi_output(*arguments: str) -> str:
    """Run `pulumi` against the lab and return its output."""
    return run(*access.in_site(["pulumi", *arguments]), env=access.environment())


def _run_on_terminal(*command: str) -> None:
    """Run a command against the lab, with its output on the terminal."""
    if subprocess.run(access.in_site(command), env=access.environment()).returncode:
        raise LabError(f"`{' '.join(command)}` failed; the cause is above.")


def _config_file(stack: str) -> Path:
    return Path.cwd() / f"Pulumi.{stack}.yaml"


def up(
    stack: str,
    cloud: str | None = None,
    images: Sequence[str] = (),
    kubernetes: Sequence[str] = (),
    addons: bool = False,
    cilium: bool = False,
) -> None:
    """Start the lab with what the stack's config names, run `pulumi up`, and print how to reach the stack.

    `images`, `kubernetes`, `addons` and `cilium` add what only the program's code names.
    """
    needed = replace(requirements.of_stack(_config_file(stack)), profile=cloud).plus(images, kubernetes)
    needed = replace(needed, addons=addons or needed.addons, cilium=cilium or needed.cilium)
    if needed.openshift:
        say("OpenShift's installer, its operators and CoreOS are stand-ins here, so no pod will run")
    if needed.kubespray:
        say("Kubespray's playbooks are its own, but flannel's CNI plugin is a stand-in here")
    lifecycle.start(needed)
    with salts.keeping_new_salt(_config_file(stack)):
        _pulumi_output("stack", "select", "--create", stack)
    with salts.in_config_files():
        _run_on_terminal("pulumi", "up", "--stack", stack, "--yes", "--suppress-outputs")
        outputs = _pulumi_output("stack", "output", "--stack", stack, "--json", "--show-secrets")
    _explain_access(stack, json.loads(outputs))


def _explain_access(stack: str, outputs: dict[str, str]) -> None:
    """Save the stack's kubeconfig and SSH files, and print commands that use them."""
    folder = RUN / "access" / stack
    folder.mkdir(parents=True, exist_ok=True)
    ssh_config = outputs.get("ssh_config", "")
    for output, name in _ACCESS_FILES.items():
        (folder / name).touch(0o600)
        (folder / name).write_text(outputs.get(output) or "")
        ssh_config = ssh_config.replace(f" ./{name}\n", f' "{folder / name}"\n')
    (folder / "ssh_config").write_text(ssh_config)

    lab = os.path.relpath(sys.argv[0])
    hints = []
    if "kubeconfig" in outputs:
        access.KUBECONFIG.unlink(missing_ok=True)
        access.KUBECONFIG.symlink_to(folder / "kubeconfig")
        _run_on_terminal("kubectl", "get", "nodes")
        hints.append(f"{lab} exec -- kubectl get pods --all-namespaces")
    if "ingress_address" in outputs:
        hints.append(f"{lab} exec -- curl https://NAME")
    if ssh_config:
        hints.append(f"{lab} exec -- ssh -F {folder / 'ssh_config'} NODE")
    hints += [f"{lab} exec -- pulumi preview", f"{lab} hosts"]
    print(f"\nThe {stack} stack is up. Reach it with:\n" + "".join(f"  {hint}\n" for hint in hints))


def _destroy(stack: str) -> None:
    with salts.in_config_files():
        _run_on_terminal(
            "pulumi", "destroy", "--stack", stack, "--yes", "--skip-preview", "--suppress-outputs"
        )
        _pulumi_output("stack", "rm", "--yes", "--preserve-config", stack)
    salts.forget(_config_file(stack))


def down(stack: str) -> None:
    """Destroy the stack, and stop the lab unless another stack is in it."""
    others = set()
    try:
        if lifecycle.process():
            stacks = {entry["name"] for entry in json.loads(_pulumi_output("stack", "ls", "--json"))}
            others = stacks - {stack}
            if stack in stacks:
                _destroy(stack)
    finally:
        if others:
            say(f"still running, for: {', '.join(sorted(others))}")
        else:
            lifecycle.stop()
            say("stopped")
