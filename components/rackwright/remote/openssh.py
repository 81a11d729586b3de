"""Hosts, as OpenSSH's files describe them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap

from pulumi import Input, Output

from rackwright.model.outputs import derive, gather
from rackwright.remote.host import Host


def with_jumps(hosts: Iterable[Host]) -> list[Host]:
    return list({hop.name: hop for host in hosts for hop in host.hops}.values())


def _options(host: Host) -> dict[str, Input[str]]:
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
    """Without that of its jump host."""
    return derive({host.name: _options(host)}, _sections)


def ssh_config(hosts: Iterable[Host]) -> Output[str]:
    """For use in a folder that also holds known_hosts and the key files."""
    return derive({hop.name: _options(hop) for hop in with_jumps(hosts)}, _sections)


def known_hosts(hosts: Iterable[Host]) -> Output[str]:
    return derive({hop.name: hop.host_key for hop in with_jumps(hosts)}, _key_lines)


def private_keys(hosts: Iterable[Host]) -> dict[str, Input[str]]:
    return {hop.key_file: hop.private_key for hop in with_jumps(hosts) if hop.private_key is not None}


def files(hosts: Sequence[Host]) -> Output[dict[str, str]]:
    """All that `ssh -F ssh_config` needs, by file name."""
    return gather(
        {"ssh_config": ssh_config(hosts), "known_hosts": known_hosts(hosts), **private_keys(hosts)},
        secret=True,
    )
