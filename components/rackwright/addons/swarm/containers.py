"""The settings of a container with a fixed address, and the Docker API request that creates it."""

import json
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from rackwright.addons.swarm.environment import WithEnvironment
from rackwright.addons.swarm.ports import Ports
from rackwright.addons.swarm.ports import Published as Published
from rackwright.config.types import Address, Many, NodeName, Text, as_word, matching
from rackwright.distributions.swarm.networks import NetworkName
from rackwright_controller.swarm.views import CONTAINER_LABEL


def _words(command: Any) -> Any:
    return shlex.split(command) if isinstance(command, str) else command


def _short_volume(volume: Any) -> Any:
    """Turn a volume in a compose file's long syntax into the short syntax."""
    if not isinstance(volume, Mapping):
        return volume
    if volume.get("type") == "tmpfs" or volume.keys() - {"type", "source", "target", "read_only"}:
        raise ValueError("Give a volume or a bind mount, with only source, target and read_only")
    mode = ":ro" if as_word(volume.get("read_only")) is True else ""
    return f"{volume.get('source') or ''}:{volume.get('target') or ''}{mode}"


_Image = Annotated[Text, matching(r"[A-Za-z0-9][\w./:@-]*", "Give an image, such as nginx:1.29")]
_Volume = Annotated[
    Text,
    BeforeValidator(_short_volume),
    matching(
        r"(/[^:\n]*|[A-Za-z0-9][\w.-]+):/[^:\n]+(:[\w,]+)?",
        "Write it as volume:/path or /path/on/the/host:/path, with :ro if it is only read",
    ),
]


class Container(WithEnvironment):
    """A container with a DNS name and a fixed address on an overlay. A bare node name is short for `host`."""

    host: NodeName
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
    ports: Ports = ()
    """The ports to publish on the host, as a compose file writes them, such as `"8080:80"`."""
    volumes: Many[_Volume] = ()
    """The volumes and host paths to mount, as a compose file writes them, such as `data:/var/lib/data`."""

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
            bindings.setdefault(f"{port.container}/{port.protocol}", []).append(port.binding)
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
