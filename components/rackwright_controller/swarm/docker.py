"""A client for one host's Docker API, which runs curl there over SSH.

Unlike the docker program, it keeps tokens off command lines.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

from rackwright_controller.errors import Failure
from rackwright_controller.ssh import Hosts
from rackwright_controller.swarm.views import Container, Daemon, Json, SwarmDetails, Volume

T = TypeVar("T")
Filters = Mapping[str, Sequence[str]]

_CURL = ("curl", "-q", "-sS", "--noproxy", "*", "--max-time", "90", "--unix-socket", "/var/run/docker.sock")
_WITH_BODY = ("-H", "Content-Type: application/json", "--data-binary", "@-")


def scripts(*names: str) -> list[str]:
    """Return the paths of these scripts of the Swarm distribution."""
    return [f"distributions/swarm/scripts/{name}.sh" for name in names]


class DockerError(Failure):
    """An error response from Docker's API, with its HTTP status and message."""

    def __init__(self, host: str, status: int, message: str) -> None:
        super().__init__(f"Docker on {host} says: {message.rstrip('.')}", "Correct what Docker reports")
        self.status, self.message = status, message


def _body_of(host: str, reply: str) -> str:
    """Return the body of curl's output, which ends with the HTTP status. Raise on an error status."""
    body, status = reply[:-3], reply[-3:]
    if not status.isdigit():
        raise Failure(f"Docker on {host} gave no answer", "Check that it works")
    if status.startswith("2") or status == "304":
        return body
    try:
        message = str(json.loads(body)["message"])
    except (ValueError, KeyError, TypeError):
        message = f"status {status}"
    raise DockerError(host, int(status), message)


def _parsed(text: str, parse: Callable[[Any], T], path: str) -> T:
    try:
        return parse(json.loads(text))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"Docker's answer for {path} cannot be read ({type(error).__name__})"
        raise Failure(cause, "Check that Docker works") from None


def _each(parse: Callable[[Json], T]) -> Callable[[Any], list[T]]:
    """Turn a parser for one object into a parser for a JSON list of them."""

    def parse_list(items: Any) -> list[T]:
        if not isinstance(items, list):
            raise TypeError("a list was expected")
        return [parse(item) for item in items]

    return parse_list


def _volumes(listing: Json) -> list[Volume]:
    if listing.get("Warnings"):
        raise Failure(f"Docker cannot list all volumes: {listing['Warnings'][0]}", "Fix that volume driver")
    return _each(Volume.parse)(listing["Volumes"] or [])


class Api(ABC):
    """The base of the Docker API clients. A request that fails or cannot be parsed raises `Failure`."""

    @abstractmethod
    def request(self, method: str, path: str, body: str = "") -> str:
        """Send a request, and return the body of the response."""

    def read(self, path: str, parse: Callable[[Any], T]) -> T:
        """GET a path, and return its JSON as `parse` converts it."""
        return _parsed(self.request("GET", path), parse, path.partition("?")[0])

    def read_all(self, path: str, parse: Callable[[Json], T], filters: Filters | None = None) -> list[T]:
        """GET a list, and return its items as `parse` converts them."""
        query = f"?{urlencode({'filters': json.dumps(filters)})}" if filters else ""
        return self.read(path + query, _each(parse))

    def post(self, path: str, body: Json | None = None) -> None:
        self.request("POST", path, "" if body is None else json.dumps(body))

    def delete(self, path: str) -> None:
        """Remove an object, unless it is gone already."""
        try:
            self.request("DELETE", path)
        except DockerError as error:
            if error.status != 404:
                raise

    def daemon(self) -> Daemon:
        return self.read("/info", Daemon.parse)

    def swarm(self) -> SwarmDetails:
        """Return the swarm's settings. Only a manager with a quorum answers this."""
        return self.read("/swarm", SwarmDetails.parse)


class Docker(Api):
    """The API of one host's Docker daemon. With `patient`, a failed login is tried again a few times."""

    def __init__(self, hosts: Hosts, host: str, *, patient: bool = True) -> None:
        self._hosts, self.host, self._patient = hosts, host, patient

    def request(self, method: str, path: str, body: str = "") -> str:
        options = ("-w", "%{http_code}", "-X", method, *(_WITH_BODY if method == "POST" else ()))
        command = (*_CURL, *options, f"http://docker{path}")
        return _body_of(self.host, self._hosts.run(self.host, *command, stdin=body, patient=self._patient))

    def volumes(self) -> list[Volume]:
        return self.read("/volumes", _volumes)

    def containers(self) -> list[Container]:
        """Return all containers of the host, including stopped ones."""
        return self.read_all("/containers/json?all=1", Container.parse)

    def interface_mtu(self, address: str) -> int:
        """Return the MTU of the host's network interface that has this address."""
        printed = self._hosts.call(self.host, scripts("api"), "interface_mtu", address).strip()
        if not printed.isdigit():
            raise Failure(f"{self.host} does not tell the MTU of {address}", "Check its network interfaces")
        return int(printed)
