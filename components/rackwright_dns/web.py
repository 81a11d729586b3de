"""Sends requests to a DNS service's HTTP API, and waits out its rate limit."""

from __future__ import annotations

import random
import time
from typing import Any

import requests

from rackwright_dns.api import DnsError

# Cloudflare blocks a client for five minutes once it exceeds the rate limit.
_RETRY_SECONDS = 330
_SERVER_ERROR_TRIES = 4


class Web:
    """An HTTP session with one service. `title` is the service's name in messages."""

    def __init__(self, title: str, endpoint: str, headers: dict[str, str] | None = None) -> None:
        self._title, self._endpoint = title, endpoint
        self.session = requests.Session()
        self.session.headers.update(headers or {})

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send a request and return the response, which may be an HTTP error.

        Any request is retried after a rate limit (429). Only a GET is retried after a server error.
        """
        deadline, tries = time.monotonic() + _RETRY_SECONDS, 0
        while True:
            try:
                reply = self.session.request(method, self._endpoint + path, timeout=60, **options)
            except requests.RequestException as error:
                raise DnsError(
                    f"{self._title} does not answer at {self._endpoint}: {error}",
                    "Check the endpoint, the route or proxy to it, and that its certificate is trusted",
                ) from None
            tries += 1
            retry_server_error = method == "GET" and reply.status_code >= 500 and tries < _SERVER_ERROR_TRIES
            if reply.status_code != 429 and not retry_server_error:
                return reply
            retry_after = reply.headers.get("Retry-After") or reply.headers.get("X-Ratelimit-Period", "")
            delay = int(retry_after) if retry_after.isdecimal() else min(2 ** (tries - 1), 30)
            # Add jitter, since many commands run at once and must not all retry at the same moment.
            pause = delay * random.uniform(1, 1.5)
            if time.monotonic() > deadline:
                raise DnsError(f"{self._title} keeps reporting its rate limit", "Wait a few minutes")
            time.sleep(max(0, min(pause, deadline - time.monotonic())))

    def document(self, reply: requests.Response) -> Any:
        """Return a response's JSON body, or raise `DnsError` if it has none."""
        try:
            return reply.json()
        except ValueError:
            raise self.refusal(reply, "a reply that is not JSON") from None

    def refusal(self, reply: requests.Response, message: object) -> DnsError:
        """Return the error to raise for a request that the service refused."""
        cause = f"{self._title} answered {reply.status_code}: {message}"
        if reply.status_code in (401, 403):
            return DnsError(cause, "Check the credentials, and that they may edit this zone")
        return DnsError(cause)
