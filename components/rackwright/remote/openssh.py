"""Hosts, as OpenSSH's files describe them."""

from collections.abc import Iterable

from pulumi import Input, Output

from rackwright.remote.host import Host


def with_jumps(hosts: Iterable[Host]) -> list[Host]:
    return list({hop.name: hop for host in hosts for hop in host.hops}.values())


def _section(host: Host) -> Output[str]:
    options: dict[str, Input[str]] = {
        "HostName": host.address,
        "Port": str(host.port),
        "User": host.user,
        "HostKeyAlias": host.name,
        "HostKeyAlgorithms": Output.from_input(host.host_key).apply(lambda key: key.split()[0]),
        "StrictHostKeyChecking": "yes",
        "UpdateHostKeys": "no",
        "UserKnownHostsFile": "./known_hosts",
        "GlobalKnownHostsFile": "/dev/null",
    }
    if host.private_key is not None:
        options |= {"IdentityFile": f"./{host.key_file}", "IdentitiesOnly": "yes"}
    if host.via:
        options["ProxyJump"] = host.via.name
    return Output.all(**options).apply(
        lambda known: f"Host {host.name}\n" + "".join(f"  {name} {known[name]}\n" for name in options)
    )


def ssh_config(hosts: Iterable[Host]) -> Output[str]:
    """For use in a folder that also holds known_hosts and the key files."""
    return Output.concat("", *map(_section, with_jumps(hosts)))


def known_hosts(hosts: Iterable[Host]) -> Output[str]:
    return Output.concat(
        "", *(Output.concat(host.name, " ", host.host_key, "\n") for host in with_jumps(hosts))
    )
