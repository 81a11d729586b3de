"""The settings and checks of a compose file that is deployed as a Docker stack. Docker gets it as written."""

import base64
import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pulumi import Input
from pydantic import AfterValidator, Field, model_validator

from rackwright.addons.swarm import interpolation
from rackwright.addons.swarm.environment import WithEnvironment
from rackwright.config.documents import load_yaml
from rackwright.config.model import spelling
from rackwright.config.types import Deferred, Document, KeyedText, Line, Positive, listed
from rackwright.distributions.swarm.networks import ETHERNET_MTU
from rackwright.model.outputs import now_or_later
from rackwright.remote.script import VARIABLE
from rackwright_controller.swarm.views import MTU_OPTION

_RESERVED = re.compile(
    r"BASH\w*|E?UID|PPID|GROUPS|HOME|PATH|RANDOM|SECONDS|SHELLOPTS|LINENO"
    r"|DOCKER_(HOST|CONFIG|CONTEXT|CERT_PATH|API_VERSION|TLS\w*)"
)
"""Matches the names of variables that belong to the shell or to the docker CLI."""


def _texts(value: Any) -> Iterator[str]:
    """Yield every string among the values of nested mappings and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _entries(document: Mapping[str, Any], section: str) -> dict[str, dict[str, Any]]:
    """Return a top-level section of a compose file, with `{}` for each entry that has no settings."""
    found = document.get(section) or {}
    if not isinstance(found, dict) or not all(isinstance(each, dict | None) for each in found.values()):
        raise ValueError(f"The compose file's {section} must map each name to its settings")
    return {name: each or {} for name, each in found.items()}


def _relative(path: str) -> str:
    if posixpath.isabs(path):
        raise ValueError("Give the relative path that the compose file names")
    return posixpath.normpath(path)


def _encoded(content: str | bytes) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def _refuse_compose_only(name: str, service: Mapping[str, Any]) -> None:
    """Refuse what Compose takes in a service, but `docker stack deploy` does not."""
    if any(isinstance(each, Mapping) for each in listed(service.get("env_file"))):
        raise ValueError(f"In a Docker stack, each env_file of {name} must be a plain path")
    if isinstance(service.get("depends_on"), Mapping):
        raise ValueError(f"In a Docker stack, depends_on of {name} must be a list of names")
    if "extends" in service:
        raise ValueError(f"A Docker stack has no extends. Write the settings of {name} out, or use an anchor")


class ComposeStack(WithEnvironment):
    """A compose file to deploy as a Docker stack. The file alone is short for `compose`."""

    compose: Document
    """The compose file, as text or `{file: path}`."""
    folder: Path = Path()
    """The folder from which the compose file's `env_file`s, configs and secrets are read. The default is the
    compose file's own folder, or the current one if it is given as text.
    """
    files: KeyedText[Annotated[Line, AfterValidator(_relative)], Deferred[Document]] = Field(
        default_factory=dict
    )
    """The text of any `env_file`, config or secret, keyed by the relative path that the compose file uses. It
    takes the place of the file in `folder`.
    """
    timeout_seconds: Positive = 300
    """How long to wait for the stack's services to run, in seconds."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Accept a compose file alone, and default `folder` to the folder of that file."""
        if not isinstance(data, Mapping) or list(data) == ["file"]:
            data = {"compose": data}
        given = {spelling(key): value for key, value in data.items()}
        source = given.get("compose")
        file = source.get("file") if isinstance(source, Mapping) else source
        if given.get("folder") or not (file and isinstance(source, Mapping | Path)):
            return data
        return {**data, "folder": Path(str(file)).parent}

    @cached_property
    def _document(self) -> dict[str, Any]:
        found = load_yaml(self.compose, as_text=True)
        if len(found) != 1 or not isinstance(found[0], dict) or not _entries(found[0], "services"):
            raise ValueError("Give one compose file that has services, as text or as {file: path}")
        return found[0]

    @cached_property
    def attachments(self) -> dict[str, Input[str]]:
        """The files to send with the compose file, in base64, keyed by their paths relative to it.

        An absolute path is that of a file on the managers, and is not read from `folder`.
        """
        named = [
            *(each.get("env_file") for each in _entries(self._document, "services").values()),
            *(
                each.get("file")
                for kind in ("configs", "secrets")
                for each in _entries(self._document, kind).values()
            ),
        ]
        found: dict[str, Input[str]] = {
            path: now_or_later(text, _encoded) for path, text in self.files.items()
        }
        for typed in _texts(named):
            if (path := interpolation.filled(typed, self.variables)) is None:
                if not (self.files or typed.startswith("/")):
                    raise ValueError(f"It cannot be told yet which file {typed} is. Give that file in files")
            elif (path := posixpath.normpath(path)) not in found and not path.startswith("/"):
                try:
                    found[path] = _encoded((self.folder.expanduser() / path).read_bytes())
                except OSError as error:
                    raise ValueError(
                        f"Cannot read {error.filename}, which it names: {error.strerror}"
                    ) from None
        return dict(sorted(found.items()))

    @model_validator(mode="after")
    def _can_be_deployed(self) -> Self:
        used = {
            name for name, is_required in interpolation.used(_texts(self._document)).items() if is_required
        }
        if unusable := [name for name in self.variables if not re.fullmatch(VARIABLE, name, re.ASCII)]:
            raise ValueError(
                f"A compose file cannot refer to {', '.join(unusable)}. Use letters, digits and underscores, "
                "or move it into a service's environment"
            )
        if reserved := sorted(filter(_RESERVED.fullmatch, {*used, *self.variables})):
            raise ValueError(
                f"The shell or Docker owns {', '.join(reserved)}. Use another name, or $$ for a plain $"
            )
        if unset := sorted(used - self.variables.keys()):
            raise ValueError(f"Give {', '.join(unset)} in environment, or write $$ for a plain $")
        for key in self._document.keys() & {"include", "name"}:
            raise ValueError(
                f"Remove its top-level {key}: Compose takes that key, but a Docker stack does not"
            )
        for name, service in _entries(self._document, "services").items():
            _refuse_compose_only(name, service)
            for mount in listed(service.get("volumes") or []):
                source = str(mount.get("source", "") if isinstance(mount, dict) else mount).partition(":")[0]
                if source.startswith((".", "~")):
                    raise ValueError(
                        f"{name} mounts {source}, which the nodes do not have. "
                        "Use a config, a volume, or a whole path on the nodes"
                    )
        # These two raise if the networks are malformed or a file cannot be read.
        _entries(self._document, "networks")
        _ = self.attachments
        for name, service in _entries(self._document, "services").items():
            if not service.get("image"):
                raise ValueError(f"Give {name} an image. A Docker stack builds none")
        return self

    @property
    def unread_dot_env(self) -> Path | None:
        """The `.env` file in `folder`, if the compose file has a variable that Compose would find there."""
        file = self.folder.expanduser() / ".env"
        is_wanted = interpolation.used(_texts(self._document)).keys() - self.variables.keys()
        return file if is_wanted and file.is_file() else None

    def mtu_override(self, mtu: int) -> str:
        """Return a second compose file that sets the overlays' MTU, or "" if the MTU is the usual 1500.

        Docker takes a network's whole definition from one file, so this one repeats the definitions.
        """
        if mtu == ETHERNET_MTU:
            return ""
        networks = {}
        declared = _entries(load_yaml(self.compose)[0], "networks")
        declared.setdefault("default", {})
        for name, network in declared.items():
            if not network.get("external") and network.get("driver", "overlay") == "overlay":
                options = {MTU_OPTION: str(mtu), **(network.get("driver_opts") or {})}
                networks[name] = network | {"driver_opts": options}
        version = {"version": self._document["version"]} if self._document.get("version") else {}
        return json.dumps({**version, "networks": networks}, default=str)
