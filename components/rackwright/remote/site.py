"""The `site` setting: how hosts reach packages and images through a proxy or mirrors."""

import re
import shlex
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, collapse_addresses
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pulumi import Input, Output
from pydantic import BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.keys import Certificates
from rackwright.config.types import (
    DOMAIN,
    Deferred,
    Document,
    Keyed,
    KeyedText,
    Many,
    Text,
    Url,
    given_items,
    is_address,
    matching,
)
from rackwright.model.outputs import derive, now_or_later
from rackwright.remote import Script
from rackwright.remote.script import source

PACKAGES = "remote/scripts/packages.sh"
RANGES = "remote/scripts/ranges.sh"
SOURCES = "remote/scripts/sources.sh"
_APT_DIRECT = "/etc/apt/rackwright-direct"


def _registry(text: str) -> str:
    name = text.lower().removeprefix("https://").rstrip("/")
    return "docker.io" if name in ("index.docker.io", "registry-1.docker.io") else name


def _with_scheme(proxy: Any) -> Any:
    """Take a proxy without a scheme for an HTTP proxy, as curl does."""
    is_bare = isinstance(proxy, str) and re.fullmatch(r"[\w.-]+:\d+/?", proxy.strip())
    return f"http://{proxy.strip()}" if is_bare else proxy


def _split_at_commas(hosts: Any) -> list[Any]:
    return [
        part for item in given_items(hosts) for part in (item.split(",") if isinstance(item, str) else [item])
    ]


def has_api_path(mirror: str) -> bool:
    """Return whether a mirror's URL includes the `/v2` that clients otherwise add to it."""
    return "v2" in urlsplit(mirror).path.split("/")


_Registry = Annotated[
    Text, matching(rf"{DOMAIN}(:\d+)?", "Give a registry's host name, such as ghcr.io", _registry)
]
_SourceFile = Annotated[
    Text, matching(r"[\w.-]+\.(list|sources|repo)", "End it with .list, .sources or .repo")
]
_Unproxied = Annotated[Text, matching(r"[\w.*:/-]+", "Give one host name, domain or CIDR in each item")]


class Site(Model):
    """A cloud's `site` setting: the proxy, mirrors and CAs for hosts without direct internet access."""

    proxy: Deferred[Annotated[Url, BeforeValidator(_with_scheme)]] | None = None
    """The URL of the HTTP proxy through which hosts fetch packages and images.

    It is treated as a secret, since it may contain a password.
    """
    no_proxy: Annotated[Many[_Unproxied], BeforeValidator(_split_at_commas)] = ()
    """The host names, domains and CIDRs to reach without the proxy.

    A name also covers the names below it. A cluster's nodes, pods and services need not be listed.
    """
    ca_certificates: Many[Deferred[Certificates]] = ()
    """Extra CA certificates for the hosts to trust, in PEM form."""
    registry_mirrors: Keyed[_Registry, Deferred[Url]] = Field(default_factory=dict)
    """The URL of a mirror for each container registry, by its host name, such as `registry.k8s.io`."""
    os_repositories: KeyedText[_SourceFile, Deferred[Document]] = Field(default_factory=dict)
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

    @property
    def unproxied(self) -> list[str]:
        """`no_proxy` in the form that all clients understand, with `.example.org` for `*.example.org`."""
        return [each[1:] if each.startswith("*.") else each for each in self.no_proxy]

    def is_direct(self, host: str) -> bool:
        """Return whether `no_proxy` covers this host name or IPv4 address."""

        def covers(entry: str) -> bool:
            if "/" in entry:
                is_ipv4 = is_address(host) and is_address(entry.partition("/")[0])
                return is_ipv4 and IPv4Address(host) in IPv4Network(entry, strict=False)
            return entry == "*" or f".{host}".endswith(f".{entry.lstrip('.')}")

        return any(covers(entry.lower()) for entry in self.unproxied)

    def _proxy_variables(self, proxy: str, cidrs: Sequence[str]) -> str:
        own = map(str, collapse_addresses(map(IPv4Network, cidrs)))
        unproxied = ",".join(["localhost", "127.0.0.1", *self.unproxied, *own])
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": unproxied}
        return "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())

    def _apt_proxy(self, proxy: str) -> str:
        lines = []
        for scheme in "http", "https":
            lines.append(f'Acquire::{scheme}::Proxy "{proxy}";')
            if self.no_proxy:
                lines.append(f'Acquire::{scheme}::Proxy-Auto-Detect "{_APT_DIRECT}";')
        return "\n".join(lines)

    def _apt_direct(self) -> str:
        """Return the program that tells apt which hosts to reach directly. Its settings have no patterns."""
        exempt = f"NO_PROXY=({shlex.join(each.lower() for each in self.unproxied)})"
        return "\n".join(["#!/bin/bash", exempt, source(RANGES), source("remote/scripts/apt-direct.sh")])

    def script(self, direct: Sequence[Input[str]] = ()) -> Script:
        """Return the script that applies the proxy, the CAs and the package repositories to a host.

        `direct` holds a cluster's own CIDRs. CNI plugins inherit containerd's proxy, and call the API.
        """
        proxy = None if self.proxy is None else Output.secret(self.proxy)
        return Script.packaged(
            PACKAGES,
            "remote/scripts/site.sh",
            settings=self.chosen() if proxy is None else self.chosen() | {"proxy": proxy},
            CERTIFICATES=now_or_later(self.ca_certificates, "".join),
            PROXY="" if proxy is None else proxy,
            PROXY_VARIABLES=""
            if proxy is None
            else derive([proxy, direct], lambda known: self._proxy_variables(*known)),
            APT_PROXY="" if proxy is None else proxy.apply(self._apt_proxy),
            APT_DIRECT=self._apt_direct() if proxy is not None and self.no_proxy else "",
            REPOSITORY_NAMES=list(self.os_repositories),
            REPOSITORIES=list(self.os_repositories.values()),
            ONLY_THESE=self.only_these_repositories,
        )
