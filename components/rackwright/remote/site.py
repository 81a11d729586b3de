"""The `site` setting: how hosts reach packages and images through a proxy or mirrors."""

import shlex
from typing import Annotated, Self

from pulumi import Output
from pydantic import Field, model_validator

from rackwright.config import Model
from rackwright.config.keys import Certificates
from rackwright.config.types import DOMAIN, Deferred, Document, Many, Text, Url, matching
from rackwright.model.outputs import now_or_later
from rackwright.remote import Script

PACKAGES = "remote/scripts/packages.sh"
RANGES = "remote/scripts/ranges.sh"
SOURCES = "remote/scripts/sources.sh"

_Registry = Annotated[
    Text, matching(rf"{DOMAIN}(:\d+)?", "Give a registry's host name, such as ghcr.io", str.lower)
]
_SourceFile = Annotated[
    Text, matching(r"[\w.-]+\.(list|sources|repo)", "End it with .list, .sources or .repo")
]
_Unproxied = Annotated[Text, matching(r"[\w.*:/-]+", "Give one host name, domain or CIDR in each item")]


class Site(Model):
    """A cloud's `site` setting: the proxy, mirrors and CAs for hosts without direct internet access."""

    proxy: Deferred[Url] | None = None
    """The URL of the HTTP proxy through which hosts fetch packages and images.

    It is treated as a secret, since it may contain a password.
    """
    no_proxy: Many[_Unproxied] = ()
    """The host names, domains and CIDRs to reach without the proxy.

    For apt, only whole host names and addresses take effect.
    """
    ca_certificates: Many[Deferred[Certificates]] = ()
    """Extra CA certificates for the hosts to trust, in PEM form."""
    registry_mirrors: dict[_Registry, Deferred[Url]] = Field(default_factory=dict)
    """The URL of a mirror for each container registry, by its host name, such as `registry.k8s.io`."""
    os_repositories: dict[_SourceFile, Deferred[Document]] = Field(default_factory=dict)
    """Package repository files to put in `/etc/apt/sources.list.d` or `/etc/yum.repos.d`, by file name.

    A name must end in `.list`, `.sources` or `.repo`.
    """
    only_these_repositories: bool = False
    """Whether to disable the image's own package repositories in favour of `os_repositories`."""

    @model_validator(mode="after")
    def _leaves_a_repository(self) -> Self:
        if self.only_these_repositories and not self.os_repositories:
            raise ValueError("only_these_repositories would leave none. Add os_repositories")
        return self

    def _proxy_variables(self, proxy: str) -> str:
        unproxied = ",".join(["localhost", "127.0.0.1", *self.no_proxy])
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": unproxied}
        return "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())

    def _apt_proxy(self, proxy: str) -> str:
        # apt has no patterns, so only whole host names can be exempted.
        direct = [host for host in self.no_proxy if not set(host) & set("*/:") and host[0] != "."]
        lines = []
        for scheme in "http", "https":
            lines.append(f'Acquire::{scheme}::Proxy "{proxy}";')
            lines += [f'Acquire::{scheme}::Proxy::{host} "DIRECT";' for host in direct]
        return "\n".join(lines)

    def script(self) -> Script:
        """Return the script that applies the proxy, the CAs and the package repositories to a host."""
        proxy = None if self.proxy is None else Output.secret(self.proxy)
        return Script.packaged(
            PACKAGES,
            "remote/scripts/site.sh",
            settings=self.chosen() if proxy is None else self.chosen() | {"proxy": proxy},
            CERTIFICATES=now_or_later(self.ca_certificates, "".join),
            PROXY="" if proxy is None else proxy,
            PROXY_VARIABLES="" if proxy is None else proxy.apply(self._proxy_variables),
            APT_PROXY="" if proxy is None else proxy.apply(self._apt_proxy),
            REPOSITORY_NAMES=list(self.os_repositories),
            REPOSITORIES=list(self.os_repositories.values()),
            ONLY_THESE=self.only_these_repositories,
        )
