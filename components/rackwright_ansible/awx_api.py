"""A client for AWX's REST API, which logs in for one run, manages objects by name and follows jobs."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests
from urllib3 import Retry

from rackwright_ansible.play import Failure

Record = dict[str, Any]
_FINAL = ("successful", "failed", "error", "canceled")
_BUSY_SECONDS = 300


class Refusal(Failure):
    """An HTTP error from AWX. `is_busy` says that a job still uses the object, so a retry may work."""

    def __init__(self, reply: requests.Response) -> None:
        asked = f"{reply.request.method} {reply.request.path_url}"
        advice = (
            "Check the awx settings, and that user's rights"
            if reply.status_code in (401, 403, 404)
            else "Correct that"
        )
        super().__init__(
            f"AWX answers {reply.status_code} to {asked}: {reply.text[:300]}",
            advice,
        )
        self.status = reply.status_code
        self.is_busy = self.status == 409 or (self.status == 403 and "still processing events" in reply.text)


class Api:
    """A session with one AWX server. Paths are relative to the API's prefix."""

    def __init__(self, settings: Mapping[str, Any], mark: str, work: Path) -> None:
        """Prepare the session, without logging in.

        `mark` becomes the description of every object that this client creates. `ensure` never changes an
        object that has another description.
        """
        self._settings, self._mark = settings, mark
        self._root = settings["address"] + settings["api_prefix"]
        self._session = requests.Session()
        self._basic = requests.auth.HTTPBasicAuth(
            settings["username"].encode(), settings["password"].encode()
        )
        self._session.auth = self._basic
        retries = Retry(5, backoff_factor=1, status_forcelist=(502, 503, 504), raise_on_status=False)
        self._session.mount(settings["address"], requests.adapters.HTTPAdapter(max_retries=retries))
        self._verify: str | bool = True
        if settings["ca_certificates"]:
            self._verify = str(work / "awx-ca.pem")
            Path(self._verify).write_text(settings["ca_certificates"], encoding="utf-8")

    def send(self, method: str, path: str, body: object = None, **query: Any) -> requests.Response:
        """Send a request and return the response. Raise `Refusal` for an HTTP error."""
        try:
            reply = self._session.request(
                method, urljoin(self._root, path), json=body, params=query, timeout=120, verify=self._verify
            )
        except requests.RequestException as error:
            raise Failure(
                f"AWX does not answer: {error}", "Check awx.address and awx.ca_certificates"
            ) from None
        if not reply.ok:
            raise Refusal(reply)
        return reply

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Record:
        """Send a request and return its JSON reply, or an empty dict if the reply has no body."""
        reply = self.send(method, path, body, **query)
        return dict(reply.json()) if reply.content else {}

    def listed(self, path: str, **query: Any) -> Iterator[Record]:
        """Yield every object of a list, from all of its pages."""
        page = self.call("GET", path, page_size=200, **query)
        yield from page["results"]
        while page["next"]:
            page = self.call("GET", page["next"])
            yield from page["results"]

    @contextmanager
    def logged_in(self) -> Iterator[None]:
        """Use a temporary token inside the block and revoke it afterwards, unless the login is `basic`."""
        if self._settings["login"] == "basic":
            yield
            return
        tokens = self._settings["token_path"] or "tokens/"
        try:
            # A run that was killed leaves its token behind.
            stale_tokens = list(self.listed(tokens, description=self._mark))
        except Refusal as refusal:
            refusal.advice = (
                "Set awx.login to basic, or correct awx.token_path"
                if refusal.status == 404
                else refusal.advice
            )
            raise
        for each in stale_tokens:
            self.call("DELETE", f"{tokens}{each['id']}/")
        token = self.call("POST", tokens, {"description": self._mark, "application": None, "scope": "write"})

        def bearer(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {token['token']}"
            return request

        self._session.auth = bearer
        try:
            yield
        finally:
            self._session.auth = self._basic
            self.call("DELETE", f"{tokens}{token['id']}/")

    def named(self, kind: str, name: str, **scope: Any) -> Record:
        """Return the object of that kind and name, or raise `Failure` if there is none."""
        for found in self.listed(f"{kind}/", name=name, **scope):
            return found
        raise Failure(f"AWX has no {name} among its {kind}", "Correct the name in the awx settings")

    def ours(self, kind: str, **scope: Any) -> list[Record]:
        """Return the objects of that kind that Rackwright created for this cluster."""
        return list(self.listed(f"{kind}/", description=self._mark, **scope))

    def ensure(self, kind: str, name: str, scope: Mapping[str, Any], /, **fields: Any) -> Record:
        """Create the named object or update its fields, and return it.

        An existing object that Rackwright did not create is refused.
        """
        found = next(self.listed(f"{kind}/", name=name, **scope), None)
        if not found:
            return self.call("POST", f"{kind}/", {"name": name, "description": self._mark, **scope, **fields})
        if found["description"] != self._mark:
            raise Failure(
                f"AWX has {name} among its {kind}, and Rackwright did not make it", "Rename that one"
            )
        changed = {key: value for key, value in fields.items() if found.get(key) != value}
        return self.call("PATCH", f"{kind}/{found['id']}/", changed) if changed else found

    def delete(self, kind: str, record: Record) -> None:
        """Delete an object, and wait until it is gone.

        AWX refuses while jobs use the object, and deletes some kinds in the background. This waits for both.
        """
        path, deadline = f"{kind}/{record['id']}/", time.monotonic() + _BUSY_SECONDS
        method = "DELETE"
        while True:
            try:
                if self.send(method, path).status_code not in (200, 202):
                    return
                method = "GET"  # AWX has accepted the deletion, so poll until the object is gone
            except Refusal as refusal:
                if refusal.status == 404:
                    return
                if not refusal.is_busy:
                    raise
            if time.monotonic() > deadline:
                raise Failure(f"AWX does not let {record['name']} go", "Cancel the jobs that use it")
            time.sleep(1)

    def follow(self, path: str, seconds: float, meanwhile: Callable[[], None] = lambda: None) -> Record:
        """Poll a job until it has ended and return it, calling `meanwhile` at each poll.

        If the wait times out, fails or is interrupted, the job is cancelled.
        """
        deadline = time.monotonic() + seconds
        try:
            while time.monotonic() < deadline:
                job = self.call("GET", path)
                meanwhile()
                if job["status"] in _FINAL and job.get("event_processing_finished", True):
                    return job
                time.sleep(1)
            raise Failure(
                f"{path} in AWX has not ended after {seconds:g} seconds",
                "See it there, or raise timeout_seconds",
            )
        except BaseException:
            with suppress(Failure):
                self.call("POST", f"{path}cancel/")
            raise

    def output(self, path: str) -> str:
        """Return a job's standard output as plain text."""
        return self.send("GET", f"{path}stdout/", format="txt").text
