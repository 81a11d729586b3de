"""The REST API of the AWX stand-in.

Lists other than job events have two items a page, so that a client which ignores `next` fails.
"""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request

from rackwright_lab.awx.store import ASKED, Record, Store, refuse
from rackwright_lab.awx.work import Work

USER, PASSWORD = "admin", "hush-awx"
_PAGE = 2
Reply = tuple[Any, int]


class Awx:
    """The stand-in server. `app` is its Flask application."""

    def __init__(self, folder: Path, prefix: str = "/api/v2/") -> None:
        self.store, self.app = Store(), Flask(__name__)
        self.has_tokens = True
        """Set to False to imitate later releases, which have no token endpoint."""
        self.forgets_prompts = False
        """Set to True to ignore a launch's arguments, as if someone had just edited the template."""
        self.work = Work(self.store, folder)
        self.app.before_request(self._admit)
        routes: dict[str, Callable[..., Reply]] = {
            "GET <kind>/": self._list,
            "POST <kind>/": self._create,
            "GET <kind>/<int:number>/": lambda kind, number: (
                self.store.shown(kind, self.store.get(kind, number)),
                200,
            ),
            "PATCH <kind>/<int:number>/": self._change,
            "DELETE <kind>/<int:number>/": self._delete,
            "GET <kind>/<int:number>/stdout/": lambda kind, number: (
                self.store.get(kind, number)["stdout"],
                200,
            ),
            "GET <kind>/<int:number>/<part>/": self._related,
            "POST <kind>/<int:number>/<part>/": self._link,
            "POST <kind>/<int:number>/update/": self._update,
            "POST <kind>/<int:number>/cancel/": self._cancel,
            "POST job_templates/<int:number>/launch/": self._launch,
        }
        for route, view in routes.items():
            method, path = route.split()
            self.app.add_url_rule(prefix + path, route, view, methods=[method])

    def _admit(self) -> None:
        """Refuse a request that has neither a valid token nor the user's password."""
        login = request.authorization
        if "/tokens/" in request.path and not self.has_tokens:
            refuse(404, detail="The requested resource could not be found.")
        if not login or not (
            self.store.where("tokens", token=login.token)
            if login.token
            else (login.username, login.password) == (USER, PASSWORD)
        ):
            refuse(401, detail="Authentication credentials were not provided.")

    def _page(self, kind: str, records: list[Record]) -> Reply:
        query = request.args.to_dict()
        number, size = int(query.get("page", 1)), 200 if kind == "job_events" else _PAGE
        following = (
            f"{request.path}?{urlencode(query | {'page': number + 1})}"
            if number * size < len(records)
            else None
        )
        results = [self.store.shown(kind, each) for each in records[(number - 1) * size : number * size]]
        return {"count": len(records), "next": following, "results": results}, 200

    def _list(self, kind: str) -> Reply:
        wanted = {key: value for key, value in request.args.items() if key not in ("page", "page_size")}
        return self._page(kind, self.store.where(kind, **wanted))

    def _create(self, kind: str) -> Reply:
        fields = request.get_json()
        if kind == "tokens":
            return self.store.add(kind, fields | {"token": secrets.token_hex(15)}), 201
        self.store.check(kind, fields)
        return self.store.shown(kind, self.store.add(kind, fields)), 201

    def _change(self, kind: str, number: int) -> Reply:
        changed = self.store.get(kind, number) | request.get_json()
        self.store.check(kind, changed)
        self.store.get(kind, number).update(changed)
        return self.store.shown(kind, changed), 200

    def _delete(self, kind: str, number: int) -> Reply:
        """Delete an object. As in AWX, an inventory is deleted in the background."""
        record = self.store.get(kind, number)
        self.store.check_deletion(kind, record)
        if kind != "inventories":
            self.store.remove(kind, number)
            return "", 204
        record["pending_deletion"] = True
        threading.Timer(1.5, self.store.remove, [kind, number]).start()
        return "", 202

    def _related(self, kind: str, number: int, part: str) -> Reply:
        if part == "job_events":
            after = int(request.args.get("counter__gt", 0))
            return self._page(
                part, [each for each in self.store.where(part, job=number) if each["counter"] > after]
            )
        return self._page(part, sorted(self.store.linked(kind, number, part), key=lambda each: each["name"]))

    def _link(self, kind: str, number: int, part: str) -> Reply:
        """Associate an object with another, or disassociate it."""
        body, linked = request.get_json(), self.store.links[kind, number, part]
        other = self.store.get("groups" if part == "children" else part, body["id"])
        if "disassociate" in body:
            linked.remove(body["id"])
        elif part == "credentials" and any(
            each["credential_type"] == other["credential_type"]
            for each in self.store.linked(kind, number, part)
        ):
            refuse(400, error="Cannot assign multiple credentials of one type.")
        elif body["id"] not in linked:
            linked.append(body["id"])
        return "", 204

    def _update(self, kind: str, number: int) -> Reply:
        """Start an update of a project or an inventory source."""
        self.store.get(kind, number)
        if kind == "projects":
            return {
                "project_update": self.work.start(
                    "project_updates", {"project": number}, self.work.update_project
                )["id"]
            }, 202
        started = self.work.start(
            "inventory_updates", {"inventory_source": number}, self.work.update_inventory
        )
        return {"inventory_update": started["id"]}, 202

    def _cancel(self, kind: str, number: int) -> Reply:
        job = self.store.get(kind, number)
        if job["status"] not in ("pending", "running"):
            refuse(405, detail='Method "POST" not allowed.')
        job.update(cancel_flag=True, status="canceled" if job["status"] == "pending" else "running")
        return "", 202

    def _launch(self, number: int) -> Reply:
        """Start a job, ignoring the arguments that its template does not prompt for."""
        template, body = self.store.get("job_templates", number), request.get_json()
        ignored = {
            key: value
            for key, value in body.items()
            if value and (self.forgets_prompts or not template.get(ASKED[key]))
        }
        fields = {key: template[key] for key in ("inventory", "project", "playbook")} | {
            "job_template": number
        }
        job = self.work.start(
            "jobs", fields | {key: body[key] for key in body.keys() - ignored.keys()}, self.work.run_job
        )
        return {"job": job["id"], "ignored_fields": ignored}, 201
