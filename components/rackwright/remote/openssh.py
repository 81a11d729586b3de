"""Renders hosts as OpenSSH's files: `ssh_config`, `known_hosts` and private keys."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap

from pulumi import Input, Output

from rackwright.model.outputs import derive, gather
from rackwright.remote.host import Host


def with_jumps(hosts: Iterable[Host]) -> list[Host]:
    """Return the hosts and their jump hosts, each name once."""
    return list({hop.name: hop for host in hosts for hop in host.hops}.values())


def _options(host: Host) -> dict[str, Input[str]]:
    """Return a host's `ssh_config` options. `_sections` cuts `HostKeyAlgorithms` down to the key's type."""
    options: dict[str, Input[str]] = {
        "HostName": host.address,
        "Port": str(host.port),
        "User": host.user,
        "HostKeyAlias": host.name,
        "HostKeyAlgorithms": host.host_key,
        "StrictHostKeyChecking": "yes",
        "UpdateHostKeys": "no",
        "UserKnownHostsFile": "./known_hosts",
        "GlobalKnownHostsFile": "/dev/null",
    }
    if host.private_key is not None:
        options |= {"IdentityFile": f"./{host.key_file}", "IdentitiesOnly": "yes"}
    if host.via:
        options["ProxyJump"] = host.via.name
    return options


def _sections(hosts: Mapping[str, Mapping[str, str]]) -> str:
    def line(option: str, value: str) -> str:
        return f"  {option} {value.split()[0] if option == 'HostKeyAlgorithms' else value}\n"

    return "".join(f"Host {name}\n" + "".join(starmap(line, each.items())) for name, each in hosts.items())


def _key_lines(keys: Mapping[str, str]) -> str:
    return "".join(f"{name} {key}\n" for name, key in keys.items())


def section(host: Host) -> Output[str]:
    """Return the `ssh_config` section of one host, without that of its jump host."""
    return derive({host.name: _options(host)}, _sections)


def ssh_config(hosts: Iterable[Host]) -> Output[str]:
    """Return an `ssh_config` for the hosts and their jump hosts.

    Its paths are relative, so run ssh in a folder that also holds `known_hosts` and the key files.
    """
    return derive({hop.name: _options(hop) for hop in with_jumps(hosts)}, _sections)


def known_hosts(hosts: Iterable[Host]) -> Output[str]:
    """Return a `known_hosts` file that lists the hosts and their jump hosts by name."""
    return derive({hop.name: hop.host_key for hop in with_jumps(hosts)}, _key_lines)


def private_keys(hosts: Iterable[Host]) -> dict[str, Input[str]]:
    """Return the private keys of the hosts and their jump hosts, by the file names that `ssh_config` uses."""
    return {hop.key_file: hop.private_key for hop in with_jumps(hosts) if hop.private_key is not None}


def files(hosts: Sequence[Host]) -> Output[dict[str, str]]:
    """Return every file that `ssh -F ssh_config` needs to reach the hosts, by file name, as a secret."""
    return gather(
        {"ssh_config": ssh_config(hosts), "known_hosts": known_hosts(hosts), **private_keys(hosts)},
        secret=True,
    )
