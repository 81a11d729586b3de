"""The settings of a container with a fixed address, and the Docker API request that creates it."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from rackwright.addons.swarm.environment import WithEnvironment
from rackwright.config import Model
from rackwright.config.types import Address, Many, Name, Port, Text, matching
from rackwright.distributions.swarm.networks import NetworkName
from rackwright_controller.swarm.views import CONTAINER_LABEL


class Published(Model):
    """A port that a container publishes. Its short form is `[address:]host:container[/protocol]`."""

    address: Address | None = None
    """The host address on which the port is published. By default it is published on all of them."""
    host: Port
    """The port on the host."""
    container: Port
    """The port in the container."""
    protocol: Annotated[Text, matching("tcp|udp|sctp", "Use tcp, udp or sctp", str.lower)] = "tcp"
    """The protocol: `tcp`, `udp` or `sctp`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if not isinstance(data, str | int):
            return data
        form = r"(?:(?P<address>[\d.]+):)?(?P<host>\d+):(?P<container>\d+)(?:/(?P<protocol>\w+))?"
        if not (found := re.fullmatch(form, str(data).strip())):
            raise ValueError('Give the port of the host and that of the container, in quotes: "8080:80"')
        return found.groupdict()


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


_Image = Annotated[Text, matching(r"[A-Za-z0-9][\w./:@-]*", "Give an image, such as nginx:1.29")]
_Volume = Annotated[
    Text,
    matching(
        r"(/[^:\n]*|[A-Za-z0-9][\w.-]+):/[^:\n]+(:[\w,]+)?",
        "Write it as volume:/path or /path/on/the/host:/path, with :ro if it is only read",
    ),
]


class Container(WithEnvironment):
    """A container with a DNS name and a fixed address on an overlay. A bare node name is short for `host`."""

    host: Name
    """The name of the node that runs the container."""
    network: NetworkName | None = None
    """The overlay network to attach to. The default is the only one that has room for fixed addresses."""
    address: Address | None = None
    """The container's fixed address. By default Rackwright picks one once, and records it in the swarm."""
    image: _Image | None = None
    """The image to run. Without one, the entry only reserves a name and an address for a container that you
    start yourself.
    """
    command: Annotated[tuple[Text, ...], BeforeValidator(_words)] = ()
    """The command to run, as a list or as one string that is split as a shell would. The default is the
    image's own.
    """
    ports: Many[Published] = ()
    """The ports to publish on the host, in a compose file's short syntax, such as `"8080:80"`."""
    volumes: Many[_Volume] = ()
    """The volumes and host paths to mount, in a compose file's short syntax, such as `data:/var/lib/data`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"host": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        unused = self.chosen("command", "ports", "volumes", "environment", "secret_environment")
        if unused and not self.image:
            raise ValueError(f"Give an image, or leave out {', '.join(unused)}")
        return self

    def request(
        self, owner: str, fqdn: str, network: str, address: str, hosts_file: str, variables: Mapping[str, str]
    ) -> str:
        """Return the body of POST /containers/create.

        `owner` is the label by which steps find the container. The host's `hosts_file` becomes its
        /etc/hosts.
        """
        bindings: dict[str, list[dict[str, str]]] = {}
        for port in self.ports:
            own = {"HostIp": port.address or "", "HostPort": str(port.host)}
            bindings.setdefault(f"{port.container}/{port.protocol}", []).append(own)
        name, _, domain = fqdn.partition(".")
        endpoint = {"IPAMConfig": {"IPv4Address": address}, "Aliases": [fqdn]}
        return json.dumps(
            {
                "Image": self.image,
                "Cmd": self.command or None,
                "Hostname": name,
                "Domainname": domain,
                "Env": [f"{key}={value}" for key, value in variables.items()],
                "Labels": {CONTAINER_LABEL: owner},
                "ExposedPorts": {port: {} for port in bindings},
                "HostConfig": {
                    "Binds": [f"{hosts_file}:/etc/hosts:ro,z", *self.volumes],
                    "PortBindings": bindings,
                    "NetworkMode": network,
                    "RestartPolicy": {"Name": "unless-stopped"},
                },
                "NetworkingConfig": {"EndpointsConfig": {network: endpoint}},
            }
        )
