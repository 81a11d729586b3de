"""The background work of the AWX stand-in: project updates, inventory updates and jobs."""

import json
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ansible_runner
import openstack

from rackwright_lab.awx.store import Record, Store
from rackwright_lab.process import run
from rackwright_lab.site import pki


class Work:
    """Runs background tasks one at a time. Each task returns whether it succeeded."""

    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder, self._one_at_a_time = store, folder, threading.Lock()

    def start(self, kind: str, fields: Record, task: Callable[[Record], bool]) -> Record:
        """Return a new pending record, and shortly afterwards run `task` on it in another thread."""
        record = self._store.add(
            kind, fields | {"status": "pending", "stdout": "", "event_processing_finished": False}
        )

        def perform() -> None:
            with self._one_at_a_time:
                try:
                    if record["status"] == "pending":
                        record["status"] = "running"
                        has_worked = task(record)
                        if record.get("cancel_flag"):
                            record["status"] = "canceled"
                        else:
                            record["status"] = "successful" if has_worked else "failed"
                except Exception as error:
                    record.update(status="failed", stdout=str(error))
                record["event_processing_finished"] = True

        threading.Timer(0.3, perform).start()
        return record

    def update_project(self, update: Record) -> bool:
        """Clone a project's repository and list its playbooks."""
        project = self._store.get("projects", update["project"])
        project["status"], folder = "failed", Path(tempfile.mkdtemp(dir=self._folder))
        run("git", "clone", "-q", "--branch", project["scm_branch"], project["scm_url"], folder)
        playbooks = [str(each.relative_to(folder)) for each in folder.rglob("*.yml")]
        project.update(status="successful", local_path=str(folder), playbooks=playbooks)
        return True

    def update_inventory(self, update: Record) -> bool:
        """Add the OpenStack servers that match a source's host filter to its inventory."""
        store = self._store
        source = store.get("inventory_sources", update["inventory_source"])
        given = store.get("credentials", source["credential"])["inputs"]
        names = {"auth_url": "host", "project_name": "project", "user_domain_name": "domain"}
        auth = {
            key: given.get(names.get(key, key))
            for key in (*names, "username", "password", "project_domain_name")
        }
        cloud = openstack.connection.Connection(auth=auth, verify=str(pki.PRIVATE.certificate))
        for server in cloud.compute.servers():
            if re.match(source["host_filter"], server.name):
                own = {"name": server.name, "inventory": source["inventory"]}
                host = next(iter(store.where("hosts", **own)), None) or store.add("hosts", own)
                address = next(iter(server.addresses.values()))[0]["addr"]
                found = {
                    "ansible_host": address,
                    "ansible_ssh_host": address,
                    "openstack": {"metadata": server.metadata},
                }
                host["variables"] = json.dumps(json.loads(host["variables"] or "{}") | found)
        return True

    def _inventory(self, number: int) -> dict[str, Any]:
        """Return a stored inventory in the structure of Ansible's YAML format.

        AWX promises no order of a group's hosts, so the one that was added last comes first.
        """
        store = self._store
        hosts = {
            each["name"]: json.loads(each["variables"] or "{}")
            for each in store.where("hosts", inventory=number)
        }
        groups = {
            group["name"]: {
                part: dict.fromkeys(each["name"] for each in store.linked("groups", group["id"], part)[::-1])
                for part in ("hosts", "children")
            }
            for group in store.where("groups", inventory=number)
        }
        return {
            "all": {
                "hosts": hosts,
                "children": groups,
                "vars": json.loads(store.get("inventories", number)["variables"]),
            }
        }

    def run_job(self, job: Record) -> bool:
        """Run a job's playbook with its template's credentials, and store its events and output."""
        store, folder = self._store, Path(tempfile.mkdtemp(dir=self._folder))
        template, key = store.get("job_templates", job["job_template"]), None
        variables = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "ANSIBLE_HOST_KEY_CHECKING": "False",
            "ANSIBLE_HOME": str(folder),
            "ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=5s",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self._folder),
        }
        for credential in store.linked("job_templates", template["id"], "credentials"):
            injectors = store.get("credential_types", credential["credential_type"]).get("injectors", {})
            known = credential["inputs"] | {"tower.filename": str(folder / "file")}
            key = credential["inputs"].get("ssh_key_data", key)

            def render(text: str, known: Record = known) -> str:
                return re.sub(r"{{ *([\w.]+) *}}", lambda found: str(known[found[1]]), text)

            variables |= {name: render(text) for name, text in injectors.get("env", {}).items()}
            if "file" in injectors:
                (folder / "file").write_text(render(injectors["file"]["template"]))

        def save(event: Record) -> None:
            store.add(
                "job_events",
                {key: event.get(key) for key in ("counter", "event", "event_data")} | {"job": job["id"]},
            )

        done = ansible_runner.run(
            private_data_dir=str(folder),
            project_dir=store.get("projects", template["project"])["local_path"],
            playbook=template["playbook"],
            inventory=self._inventory(template["inventory"]),
            limit=job.get("limit"),
            tags=job.get("job_tags") or None,
            extravars=job.get("extra_vars"),
            cmdline="--become" if template["become_enabled"] else None,
            fact_cache=str(self._folder / "facts" if template["use_fact_cache"] else folder / "facts"),
            ssh_key=key,
            envvars=variables,
            event_handler=save,
            cancel_callback=lambda: job.get("cancel_flag"),
            quiet=True,
        )
        with done.stdout as output:
            job["stdout"] = output.read()
        return bool(done.status == "successful")
