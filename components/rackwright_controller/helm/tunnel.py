"""Lets a program on the operator's machine use a cluster's API as its administrator.

The connection goes through SSH to a control node, so the endpoint need not be reachable from here.
"""

import json
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.facts import wait_until
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.parsing import parse_json
from rackwright_controller.step import Step

_LOOPBACK = "127.0.0.1"


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


@contextmanager
def kubeconfig_through_ssh(step: Step, kubectl: KubectlOverSsh) -> Iterator[Path]:
    """Yield a kubeconfig in the step's private folder, which works until the `with` block ends."""
    node, port, folder = kubectl.api_node, _free_port(), step.hosts.folder
    config = parse_json(dict[str, Any], kubectl.run("config", "view", "--raw", "-o", "json"), "kubectl")
    config["clusters"][0]["cluster"] |= {
        "server": f"https://{_LOOPBACK}:{port}",
        "tls-server-name": "kubernetes",
    }
    file = folder / "kubeconfig"
    file.touch(0o600)
    file.write_text(json.dumps(config), encoding="utf-8")
    forward = f"{_LOOPBACK}:{port}:{kubectl.call([], 'own_address').strip()}:6443"
    # The remote command ends with its input, so the tunnel closes even if this process is killed.
    command = ["ssh", "-F", "ssh_config", "-o", "ExitOnForwardFailure=yes", "-L", forward, node, "cat"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as ssh:
        try:
            wait_until(lambda: ssh.poll() is not None or _is_open(port), 60, f"a tunnel to {node}")
            if ssh.poll() is not None or not _is_open(port):
                raise Failure(f"SSH opens no tunnel to {node}", "Check that its sshd allows TCP forwarding")
            yield file
        finally:
            ssh.terminate()
