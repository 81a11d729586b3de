"""Runs a playbook on this machine, with the version of Ansible that the playbook's project requires."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright_ansible.inventory import CA_FILE, SECRETS
from rackwright_ansible.play import Failure, Play, Progress


def _call(what: str, *command: str | Path) -> None:
    """Run a command, or raise a `Failure` that reads "cannot <what>"."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Failure(
            f"cannot {what}: {done.stderr.strip()[-600:]}",
            "Check repository and revision, and what git and pip can reach",
        )


def fetched(repository: str, revision: str) -> Path:
    """Return the cache folder of a revision, fetching it the first time.

    The folder holds the checkout in `project` and, if that has a requirements.txt, a virtual environment in
    `venv`.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rackwright/kubespray"
    folder = cache / hashlib.sha256(f"{repository} {revision}".encode()).hexdigest()[:16]
    project, environment = folder / "project", folder / "venv"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            print(f"fetching Kubespray {revision}", flush=True)
            shutil.rmtree(project, ignore_errors=True)
            _call("start git", "git", "init", "-q", project)
            _call(
                f"fetch {revision}",
                "git",
                "-C",
                project,
                "fetch",
                "-q",
                "--depth=1",
                "--",
                repository,
                revision,
            )
            _call(f"check out {revision}", "git", "-C", project, "checkout", "-q", "FETCH_HEAD")
            if (requirements := project / "requirements.txt").exists():
                print("installing its Ansible", flush=True)
                _call("make an environment", sys.executable, "-m", "venv", "--clear", environment)
                _call(
                    "install Ansible", environment / "bin/pip", "install", "--no-compile", "-qr", requirements
                )
            (folder / "done").touch()
    return folder


def run(job: Mapping[str, Any], play: Play, work: Path) -> None:
    """Run the playbook with ansible-runner and print its progress. Raise `Failure` unless it succeeds."""
    import ansible_runner

    folder, progress = fetched(job["repository"], job["revision"]), Progress(play)
    (work / "ca.pem").write_text(job["ca_certificates"], encoding="utf-8")
    (work / "inventory.json").write_text(json.dumps(play.inventory), encoding="utf-8")
    variables = {
        "PATH": os.pathsep.join(
            [str(folder / "venv/bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        ),
        SECRETS: json.dumps(job["secrets"]),
        CA_FILE: str(work / "ca.pem"),
        "ANSIBLE_HOME": str(work / "ansible"),
        "ANSIBLE_SSH_CONTROL_PATH_DIR": str(work),
        # Kubespray's ansible.cfg would keep connections for half an hour, and facts in /tmp for a day.
        "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=30s -o ServerAliveInterval=15",
        "ANSIBLE_NOCOLOR": "true",
    }
    (private := work / "runner").mkdir(exist_ok=True)
    done = ansible_runner.run(
        private_data_dir=str(private),
        project_dir=str(folder / "project"),
        playbook=play.playbook,
        inventory=str(work / "inventory.json"),
        limit=",".join(play.limit),
        tags=play.tags or None,
        extravars=dict(play.extra),
        cmdline="--become",
        forks=20,
        fact_cache=str(work / "facts"),
        envvars=variables,
        timeout=job["timeout_seconds"],
        event_handler=progress.note,
        suppress_env_files=True,
        quiet=True,
    )
    if done.status != "successful":
        with done.stdout as output:
            raise progress.failure(done.status, re.sub(r"\x1b\[[\d;]*\w", "", output.read()))
