"""Builds the command lines that run a program against the lab, or on one of its hosts."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from rackwright_lab import control, lifecycle, toolchain
from rackwright_lab.paths import CA_BUNDLE, CLOUDS_YAML, RESOLV_CONF, RUN

KUBECONFIG = RUN / "kubeconfig"
_WITH_RESOLVER = 'mount --no-mtab --bind "$0" /etc/resolv.conf && exec "$@"'
"""A shell script that makes its first argument the resolver's config, and then runs the others."""
_PASSPHRASE = ("PULUMI_CONFIG_PASSPHRASE", "PULUMI_CONFIG_PASSPHRASE_FILE")


def environment() -> dict[str, str]:
    """Return the environment for a program that runs against the lab.

    It is the caller's environment, without the variables that point at a real cloud, Pulumi backend or proxy,
    and with the lab's own added.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in _PASSPHRASE or not (name.startswith(("OS_", "PULUMI_")) or name.lower().endswith("_proxy"))
    }
    if not kept.keys() & set(_PASSPHRASE):
        kept["PULUMI_CONFIG_PASSPHRASE"] = "lab"
    return kept | {
        "PATH": os.pathsep.join([str(toolchain.BIN), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "TMPDIR": str(RUN / "tmp"),
        "XDG_CACHE_HOME": str(RUN / "tmp/cache"),
        "KUBECONFIG": str(KUBECONFIG),
        "KUBECACHEDIR": str(RUN / "tmp/kubectl"),
        "OS_CLIENT_CONFIG_FILE": str(CLOUDS_YAML),
        "CURL_CA_BUNDLE": str(CA_BUNDLE),
        "SSL_CERT_FILE": str(CA_BUNDLE),
        "OS_CLOUD": "lab",
        "PULUMI_HOME": str(toolchain.PULUMI_HOME),
        "PULUMI_BACKEND_URL": f"file://{RUN / 'state'}",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
    }


def in_site(command: Sequence[str]) -> list[str]:
    """Return a command line that runs `command` in the lab's network, with the lab's name server.

    Run it with `environment()`.
    """
    return [
        *("nsenter", f"--net=/proc/{lifecycle.running().pid}/ns/net", "--"),
        *("unshare", "--mount", "sh", "-ec", _WITH_RESOLVER, str(RESOLV_CONF), *command),
    ]


def on_host(name: str, command: Sequence[str]) -> list[str]:
    """Return a command line that runs `command` on a host as root, through nsenter instead of SSH."""
    spaces = f"/proc/{lifecycle.running().pid}/ns"
    target = control.call("host_pid", name=name)
    return [
        *("nsenter", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children", "--"),
        *("nsenter", f"--target={target}", "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--"),
        *("/usr/bin/env", "-i", "HOME=/root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"),
        f"TERM={os.environ.get('TERM', 'dumb')}",
        *command,
    ]
