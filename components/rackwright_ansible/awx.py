"""Runs a playbook through AWX, and deletes the objects that those runs created there."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rackwright_ansible.awx_api import Api, Record
from rackwright_ansible.inventory import CA_FILE, SECRETS
from rackwright_ansible.play import Failure, Play, Progress

_KINDS = ("job_templates", "inventories", "projects", "credentials", "credential_types")
"""The kinds of object that Rackwright creates in AWX, in an order in which they can be deleted."""
_OPENSTACK_INPUTS = {
    "host": "auth_url",
    "username": "username",
    "password": "password",
    "project": "project_name",
    "project_domain_name": "project_domain_name",
    "domain": "user_domain_name",
    "region": "region",
}
"""Maps each input of AWX's OpenStack credential to its key in the job's OpenStack login."""
_CONTROL_GROUPS = ("kube_control_plane", "etcd")
_LATER_CONTROL_NODES = "rackwright_later_control_nodes"


def _with_first_control_node_fixed(groups: Mapping[str, Any]) -> dict[str, Any]:
    """Return the inventory's groups in a form in which the first control node stays first.

    AWX gives Ansible a group's hosts in any order, and Kubespray founds a new cluster on a first host that is
    in none. Ansible lists a group's own hosts before those of its children, so all others move into a child.
    """
    control = list(groups["kube_control_plane"]["hosts"])
    fixed = {"hosts": control[:1], "children": [_LATER_CONTROL_NODES]}
    return {**groups, _LATER_CONTROL_NODES: {"hosts": control[1:]}, **dict.fromkeys(_CONTROL_GROUPS, fixed)}


class Awx:
    """One cluster's project, inventory, credentials and job templates in AWX."""

    def __init__(self, job: Mapping[str, Any], work: Path) -> None:
        self._job, self._settings, self._name = job, job["awx"], job["cluster"]
        self._api = Api(self._settings, f"Made by Rackwright for {self._name}", work)
        self._owner: dict[str, int] = {}

    def _sync(self, kind: str, record: Record, update: str) -> None:
        """Start an update of a project or an inventory source, and wait until it has succeeded."""
        started = self._api.call("POST", f"{kind}/{record['id']}/update/")
        path = f"{update}s/{started[update]}/"
        if self._api.follow(path, self._job["timeout_seconds"])["status"] != "successful":
            raise Failure(
                f"AWX cannot sync {record['name']}: {self._api.output(path).strip()[-600:]}", "Correct that"
            )

    def _project(self) -> Record:
        """Return the project that the user named, or else the cluster's own, synced if it needs to be."""
        api, job = self._api, self._job
        if self._settings["project"]:
            return api.named("projects", self._settings["project"])
        source = {"scm_type": "git", "scm_url": job["repository"], "scm_branch": job["revision"]}
        before = next(iter(api.ours("projects", **self._owner)), {})
        project = api.ensure("projects", self._name, self._owner, **source)
        if before.get("status") != "successful" or not source.items() <= before.items():
            self._sync("projects", project, "project_update")
        return project

    def _credential(self, purpose: str, kind: Record, inputs: Mapping[str, str]) -> Record:
        return self._api.ensure(
            "credentials", f"{self._name} {purpose}", self._owner, credential_type=kind["id"], inputs=inputs
        )

    def _credentials(self) -> list[Record]:
        """Ensure and return a job's credentials: the SSH key, and any secrets and CA certificates."""
        api, job = self._api, self._job
        machine = {"ssh_key_data": self._settings["private_key"], "become_method": "sudo"}
        found = [self._credential("nodes", api.named("credential_types", "Machine"), machine)]
        if job["secrets"] or job["ca_certificates"]:
            fields = [
                {"id": "secrets", "label": "Secret variables", "type": "string", "secret": True},
                {"id": "authorities", "label": "CA certificates", "type": "string", "multiline": True},
            ]
            injectors = {
                "env": {SECRETS: "{{ secrets }}", CA_FILE: "{{ tower.filename }}"},
                "file": {"template": "{{ authorities }}"},
            }
            kind = api.ensure(
                "credential_types",
                self._name,
                {},
                kind="cloud",
                inputs={"fields": fields},
                injectors=injectors,
            )
            inputs = {"secrets": json.dumps(job["secrets"]), "authorities": job["ca_certificates"]}
            found.append(self._credential("secrets", kind, inputs))
        return found

    def _link(self, path: str, wanted: Sequence[int], *, exactly: bool) -> None:
        """Associate the ids in `wanted` with the list at `path`. With `exactly`, remove all others."""
        present = [each["id"] for each in self._api.listed(path)]
        for each in present:
            if exactly and each not in wanted:
                self._api.call("POST", path, {"id": each, "disassociate": True})
        for each in wanted:
            if each not in present:
                self._api.call("POST", path, {"id": each})

    def _inventory(self, declared: Mapping[str, Any]) -> Record:
        """Create or update the inventory, with its hosts and groups. Workers of earlier runs stay in it."""
        api = self._api
        inventory = api.ensure("inventories", self._name, self._owner, variables=json.dumps(declared["vars"]))
        scope, hosts = {"inventory": inventory["id"]}, {}
        for name, variables in declared["hosts"].items():
            found = next(api.listed("hosts/", name=name, **scope), None)
            if found:
                merged = json.loads(found["variables"] or "{}") | variables
                host = api.call("PATCH", f"hosts/{found['id']}/", {"variables": json.dumps(merged)})
            else:
                host = api.call("POST", "hosts/", {"name": name, **scope, "variables": json.dumps(variables)})
            hosts[name] = host["id"]
        groups = _with_first_control_node_fixed(declared["children"])
        ids = {"hosts": hosts, "children": {name: api.ensure("groups", name, scope)["id"] for name in groups}}
        for name, group in groups.items():
            for part, members in group.items():
                self._link(
                    f"groups/{ids['children'][name]}/{part}/",
                    [ids[part][each] for each in members],
                    exactly=name in (*_CONTROL_GROUPS, _LATER_CONTROL_NODES),
                )
        return inventory

    def _sync_openstack_source(self, inventory: Record) -> None:
        """Ensure and sync an OpenStack inventory source for the hosts that the inventory already has.

        The source adds what OpenStack knows about those servers, and puts none of them into a group.
        """
        api, login = self._api, self._settings["openstack"]
        inputs = {field: login[key] for field, key in _OPENSTACK_INPUTS.items() if login.get(key)}
        credential = self._credential("OpenStack", api.named("credential_types", "OpenStack"), inputs)
        scope = {"inventory": inventory["id"]}
        names = sorted(re.escape(each["name"]) for each in api.listed("hosts/", **scope))
        options = {"inventory_hostname": "name", "legacy_groups": False, "use_names": True}
        source = api.ensure(
            "inventory_sources",
            self._name,
            scope,
            source="openstack",
            credential=credential["id"],
            host_filter=f"^({'|'.join(names)})$",
            source_vars=json.dumps(options),
        )
        self._sync("inventory_sources", source, "inventory_update")

    def _template(self, play: Play, inventory: Record) -> Record:
        """Ensure and return the job template of a playbook, with its credentials attached."""
        api, name = self._api, self._settings["execution_environment"]
        template = api.ensure(
            "job_templates",
            f"{self._name} {play.playbook}",
            {},
            project=self._project()["id"],
            playbook=play.playbook,
            inventory=inventory["id"],
            execution_environment=api.named("execution_environments", name)["id"] if name else None,
            forks=20,
            **dict.fromkeys(("become_enabled", "use_fact_cache"), True),
            **{f"ask_{each}_on_launch": True for each in ("limit", "tags", "variables")},
        )
        self._link(
            f"job_templates/{template['id']}/credentials/",
            [each["id"] for each in self._credentials()],
            exactly=False,
        )
        return template

    def _launch(self, play: Play, template: Record) -> None:
        """Launch a job and print its progress until it ends. Raise `Failure` unless it succeeds."""
        api, progress = self._api, Progress(play)
        seen: set[int] = set()
        prompts = {"limit": ",".join(play.limit), "job_tags": play.tags, "extra_vars": play.extra}
        launched = api.call("POST", f"job_templates/{template['id']}/launch/", prompts)
        path = f"jobs/{launched['job']}/"
        if launched["ignored_fields"]:
            api.call("POST", f"{path}cancel/")
            ignored = ", ".join(launched["ignored_fields"])
            raise Failure(
                f"AWX ignored {ignored}, so the job was cancelled",
                f"Let the template {template['name']} ask for them",
            )

        def show() -> None:
            """Report the job's new events.

            AWX saves events out of order, so this asks for all from the first one that is still missing.
            """
            last_contiguous = next(number for number in range(len(seen) + 1) if number + 1 not in seen)
            for event in api.listed(f"{path}job_events/", counter__gt=last_contiguous):
                if event["counter"] not in seen:
                    seen.add(event["counter"])
                    progress.note(event)

        if (status := api.follow(path, self._job["timeout_seconds"], show)["status"]) != "successful":
            raise progress.failure(status, api.output(path), f" (AWX job {launched['job']})")

    def run(self, play: Play) -> None:
        """Update the cluster's objects in AWX and run the playbook.

        If the playbook removed a node, that node is then deleted from the inventory.
        """
        api = self._api
        with api.logged_in():
            self._owner = {"organization": api.named("organizations", self._settings["organization"])["id"]}
            inventory = self._inventory(play.inventory["all"])
            if self._settings["openstack"] and play.playbook in ("cluster.yml", "scale.yml"):
                self._sync_openstack_source(inventory)
            self._launch(play, self._template(play, inventory))
            if "node" in play.extra:
                for host in list(api.listed("hosts/", name=play.extra["node"], inventory=inventory["id"])):
                    api.delete("hosts", host)

    def forget(self) -> None:
        """Delete everything that Rackwright created in AWX for this cluster."""
        with self._api.logged_in():
            owner = self._api.named("organizations", self._settings["organization"])["id"]
            for kind in _KINDS:
                scope = {} if kind == "credential_types" else {"organization": owner}
                for record in self._api.ours(kind, **scope):
                    self._api.delete(kind, record)
