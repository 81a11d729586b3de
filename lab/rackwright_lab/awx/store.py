"""The in-memory objects of the AWX stand-in, and the validation that AWX applies to them."""

import itertools
from collections import defaultdict
from typing import Any, NoReturn

from flask import abort, make_response

Record = dict[str, Any]
ASKED = {
    "limit": "ask_limit_on_launch",
    "job_tags": "ask_tags_on_launch",
    "extra_vars": "ask_variables_on_launch",
}
"""Maps each launch argument to the template field that must be set for AWX to accept it."""
_SCOPES = {
    "credentials": "organization",
    "inventories": "organization",
    "projects": "organization",
    "hosts": "inventory",
    "groups": "inventory",
    "inventory_sources": "inventory",
}
"""Maps a kind of object to the field within which its names are unique."""
_MANAGED = {
    "Machine": ("ssh", ["username", "ssh_key_data", "become_method"], []),
    "OpenStack": (
        "cloud",
        ["project_domain_name", "domain", "region"],
        ["host", "username", "password", "project"],
    ),
}
"""The built-in credential types, each with its kind, its optional inputs and its required inputs."""


def refuse(status: int, **body: Any) -> NoReturn:
    """End the current request with an error status and a JSON body."""
    abort(make_response(body, status))


class Store:
    """All objects by kind and id, and the associations between them."""

    def __init__(self) -> None:
        self.kinds: defaultdict[str, dict[int, Record]] = defaultdict(dict)
        self.links: defaultdict[tuple[str, int, str], list[int]] = defaultdict(list)
        self._ids = itertools.count(1)
        self.add("organizations", {"name": "Default"})
        for name, (kind, optional, required) in _MANAGED.items():
            fields = [
                {"id": each, "secret": each in ("password", "ssh_key_data")} for each in optional + required
            ]
            self.add(
                "credential_types",
                {
                    "name": name,
                    "kind": kind,
                    "managed": True,
                    "inputs": {"fields": fields, "required": required},
                },
            )

    def add(self, kind: str, fields: Record) -> Record:
        record = {"description": "", "variables": "", **fields, "id": next(self._ids)}
        self.kinds[kind][record["id"]] = record
        return record

    def get(self, kind: str, number: int) -> Record:
        return self.kinds[kind].get(number) or refuse(404, detail="Not found.")

    def where(self, kind: str, **wanted: Any) -> list[Record]:
        """Return the objects of a kind whose fields equal `wanted`, compared as strings."""
        return [
            each
            for each in list(self.kinds[kind].values())
            if all(str(each.get(k)) == str(v) for k, v in wanted.items())
        ]

    def linked(self, kind: str, number: int, part: str) -> list[Record]:
        """Return an object's associated hosts, children or credentials, in the order of association."""
        of = self.kinds["groups" if part == "children" else part]
        return [of[each] for each in self.links[kind, number, part] if each in of]

    def check(self, kind: str, record: Record) -> None:
        """Refuse an object that AWX would not save. A job template also gets its project's organization."""
        scope = {_SCOPES[kind]: record.get(_SCOPES[kind])} if kind in _SCOPES else {}
        if None in scope.values() or not record.get("name"):
            refuse(400, detail="This field is required.")
        if any(each["id"] != record.get("id") for each in self.where(kind, name=record["name"], **scope)):
            refuse(400, __all__=["An object with this name already exists."])
        if not all(isinstance(record.get(each, ""), str) for each in ("variables", "source_vars")):
            refuse(400, variables=["Not a valid string."])
        if kind == "credentials":
            schema = self.get("credential_types", record["credential_type"])["inputs"]
            if (
                not set(schema.get("required", ()))
                <= record["inputs"].keys()
                <= {each["id"] for each in schema["fields"]}
            ):
                refuse(400, inputs=["These are not the fields of this type."])
        if kind == "credential_types" and any(
            name.startswith("ANSIBLE_") for name in record["injectors"].get("env", ())
        ):
            refuse(400, injectors=["That variable may affect Ansible configuration."])
        if kind == "job_templates":
            project = self.get("projects", record["project"])
            record["organization"] = project["organization"]
            if record["playbook"] not in project.get("playbooks", ()):
                refuse(400, playbook=["Playbook not found for project."])

    def shown(self, kind: str, record: Record) -> Record:
        """Return an object as the API shows it, with its secrets masked."""
        if kind == "credentials":
            hidden = {
                each["id"]
                for each in self.get("credential_types", record["credential_type"])["inputs"]["fields"]
                if each.get("secret")
            }
            return record | {
                "inputs": {
                    key: "$encrypted$" if key in hidden else each for key, each in record["inputs"].items()
                }
            }
        return record | {"token": "************"} if kind == "tokens" else record

    def check_deletion(self, kind: str, record: Record) -> None:
        """Refuse to delete an object that is in use, built in, or already being deleted."""
        field = {"inventories": "inventory", "projects": "project", "job_templates": "job_template"}.get(kind)
        jobs = self.where("jobs", **{field: record["id"]}) if field else []
        if active := [
            {"type": "job", "id": each["id"]} for each in jobs if each["status"] in ("pending", "running")
        ]:
            refuse(409, error="Resource is being used by running jobs.", active_jobs=active)
        if kind == "credential_types" and (
            record.get("managed") or self.where("credentials", credential_type=record["id"])
        ):
            refuse(403, detail="Credential types that are in use cannot be deleted")
        if record.get("pending_deletion"):
            refuse(400, error="Inventory is already pending deletion.")

    def remove(self, kind: str, number: int) -> None:
        """Remove an object. An inventory takes its hosts, groups and sources with it."""
        del self.kinds[kind][number]
        for part in ("hosts", "groups", "inventory_sources") if kind == "inventories" else ():
            for each in self.where(part, inventory=number):
                del self.kinds[part][each["id"]]
