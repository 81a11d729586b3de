"""Generates the stand-in installer's output: a kubeconfig, and Ignition configs for the nodes."""

import base64
import json
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import trustme
import yaml

from rackwright_lab.addresses import SERVICES

_HOME = "/opt/openshift"
_MACHINE = Path(__file__).parent / "machine"
_GATHER = '#!/bin/sh\ncd /var/tmp && journalctl --no-pager >journal.log && tar -czf "$TAR_FILE" journal.log\n'
_BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _ignition(files: Mapping[str, str], programs: list[str], keys: list[str]) -> str:
    """Return an Ignition config that installs `files`, the `machine` package and SSH keys for `core`.

    Each of `programs` is a module of `machine`, and runs as a systemd service.
    """

    def unit(program: str) -> dict[str, Any]:
        service = f"ExecStart=/usr/bin/python3 -um machine.{program}\nWorkingDirectory={_HOME}"
        service += "\nRestart=always\nRestartSec=3"
        text = (
            f"[Unit]\nStartLimitIntervalSec=0\n[Service]\n{service}\n[Install]\nWantedBy=multi-user.target\n"
        )
        return {"name": f"openshift-{program}.service", "enabled": True, "contents": text}

    code = {f"machine/{file.name}": file.read_text() for file in _MACHINE.glob("*.py")}
    placed = [
        {
            "path": str(Path(_HOME) / name),
            "mode": 0o700,
            "contents": {"source": f"data:;base64,{_encoded(text)}"},
        }
        for name, text in {**code, **files}.items()
    ]
    return json.dumps(
        {
            "ignition": {"version": "3.2.0"},
            "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": keys}]},
            "storage": {"files": placed},
            "systemd": {"units": [unit(each) for each in programs]},
        }
    )


def make(config: Mapping[str, Any], scheduler: Mapping[str, Any]) -> dict[str, str]:
    """Return the content of each file that `create ignition-configs` writes, by relative path."""
    domain, ca = f"{config['metadata']['name']}.{config['baseDomain']}", trustme.CA()
    root, token, keys = (
        ca.cert_pem.bytes().decode(),
        secrets.token_hex(16),
        config.get("sshKey", "").splitlines(),
    )

    def issue(*names: str, **subject: Any) -> str:
        return ca.issue_cert(*names, **subject).private_key_and_cert_chain_pem.bytes().decode()

    def pointer(role: str, version: str = "3.2.0") -> str:
        """Return an Ignition config that fetches a role's full config from the machine config server."""
        security = {"tls": {"certificateAuthorities": [{"source": f"data:;base64,{_encoded(root)}"}]}}
        merge = [{"source": f"https://api-int.{domain}:22623/config/{role}"}]
        return json.dumps(
            {"ignition": {"version": version, "config": {"merge": merge}, "security": security}}
        )

    admin = issue("admin", common_name="system:admin", organization_name="system:masters")
    mirrors = [mirror for each in config.get("imageDigestSources", ()) for mirror in each["mirrors"]]
    settings = {"domain": domain, "token": token, "registry": next(iter(mirrors), SERVICES).partition("/")[0]}
    common = {"ca.crt": root, "settings.json": json.dumps(settings | {"role": "master"})}
    worker_files = common | {"settings.json": json.dumps(settings | {"role": "worker"})}
    server_files = common | {
        "admin.pem": admin,
        "server.pem": issue(f"api-int.{domain}", f"api.{domain}", "127.0.0.1"),
    }
    node = _ignition(common, ["kubelet", "router"], keys)
    first_master_files = server_files | {
        "ca.key": ca.private_key_pem.bytes().decode(),
        "tokens.csv": f"{token},{_BOOTSTRAPPER},1\n",
        "master.ign": node,
        "worker.ign": _ignition(worker_files, ["kubelet", "router"], keys),
        # From 4.19 the running cluster writes a version that older boot images, and the lab's, refuse.
        "objects.json": json.dumps(
            {
                "scheduler": scheduler,
                "master": pointer("master", "3.5.0"),
                "worker": pointer("worker", "3.5.0"),
            }
        ),
    }
    first = _ignition(first_master_files, ["kubelet", "router", "control", "operators", "configs"], keys)
    bootstrap_files = server_files | {
        "first.ign": first,
        "master.ign": node,
        "pull-secret.json": config["pullSecret"],
        "/usr/local/bin/installer-gather.sh": _GATHER,
    }
    kubeconfig = {
        "clusters": [
            {
                "name": domain,
                "cluster": {
                    "server": f"https://api.{domain}:6443",
                    "certificate-authority-data": _encoded(root),
                },
            }
        ],
        "users": [
            {
                "name": "admin",
                "user": dict.fromkeys(("client-certificate-data", "client-key-data"), _encoded(admin)),
            }
        ],
        "contexts": [{"name": "admin", "context": {"cluster": domain, "user": "admin"}}],
        "current-context": "admin",
    }
    return {
        "bootstrap.ign": _ignition(bootstrap_files, ["configs", "bootkube"], keys),
        "master.ign": pointer("master"),
        "worker.ign": pointer("worker"),
        "auth/kubeconfig": yaml.safe_dump(kubeconfig),
        "auth/kubeadmin-password": "-".join(secrets.token_hex(3)[:5] for _ in range(4)),
    }
