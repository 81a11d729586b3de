"""Opens SSH connections as pulumi-command does, with the same retries, messages and quirks.

A `hop` is the connection settings of one host: the target or its proxy.
"""

import asyncio
import itertools
import os
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import asyncssh

from rackwright_lab.plugins.protocol import Failure, Properties

DEFAULTS = {"user": "root", "port": 22, "dialErrorLimit": 10, "perDialTimeout": 15}
T = TypeVar("T")


async def _retried(hop: Properties, attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat a connection attempt with backoff, up to the hop's `dialErrorLimit`."""
    for failures in itertools.count():
        try:
            return await asyncio.wait_for(attempt(), hop["perDialTimeout"] or None)
        except (OSError, asyncssh.Error) as error:
            if 0 <= hop["dialErrorLimit"] <= failures:
                raise Failure(f"after {failures} failed attempts: {_plugin_message(error)}") from None
        await asyncio.sleep(min(0.1 * 1.5 ** min(failures + 1, 10), 5))
    raise AssertionError


def _plugin_message(error: Exception) -> str:
    """Return the message that pulumi-command gives for an error."""
    if isinstance(error, asyncssh.HostKeyNotVerifiable):
        return "ssh: handshake failed: ssh: host key mismatch"
    if isinstance(error, asyncssh.PermissionDenied):
        return "ssh: handshake failed: ssh: unable to authenticate"
    return str(error) or "i/o timeout"


async def _options(hop: Properties) -> dict[str, Any]:
    """Return asyncssh's connection options for a hop."""
    keys: list[Any] = []
    if agent := hop.get("agentSocketPath", os.environ.get("SSH_AUTH_SOCK")):
        try:
            (await asyncio.open_unix_connection(agent))[1].close()
        except OSError as error:
            raise Failure(f"dial unix {agent}: connect: {error.strerror}") from None
        keys = list(await (await asyncssh.connect_agent(agent)).get_keys())
    if "privateKey" in hop:  # pulumi-command does not fall back to the agent if this key is rejected
        try:
            keys = [asyncssh.import_private_key(hop["privateKey"], hop.get("privateKeyPassword"))]
        except ValueError as error:
            raise Failure(f"ssh: no key found: {error}") from None
    options = {
        "username": hop["user"],
        "password": hop.get("password"),
        "client_keys": keys or None,
        "agent_path": None,
        "config": None,
        "known_hosts": None,
    }
    if "hostKey" in hop:
        try:
            pin = asyncssh.import_public_key(hop["hostKey"])
        except ValueError as error:
            raise Failure(f"failed to parse host key: {error}") from None
        # For RSA this is ssh-rsa, with SHA-1, which a current sshd does not offer.
        options |= {"known_hosts": ([pin], [], []), "server_host_key_algs": [pin.get_algorithm()]}
    return options


async def _direct(hop: Properties) -> asyncssh.SSHClientConnection:
    options = await _options(hop)
    return await _retried(hop, lambda: asyncssh.connect(hop["host"], int(hop["port"]), **options))


async def dial(connection: Properties) -> asyncssh.SSHClientConnection:
    """Connect to a host, through its proxy if it has one."""
    if "proxy" not in connection:
        return await _direct(connection)
    options = await _options(connection)

    async def through(proxy: asyncssh.SSHClientConnection) -> asyncssh.SSHClientConnection:
        try:
            return await asyncssh.connect(
                connection["host"], int(connection["port"]), tunnel=proxy, **options
            )
        except asyncssh.ChannelOpenError:
            raise
        except (OSError, asyncssh.Error):
            # The plugin repeats the handshake on the connection that the first failure closed.
            limit = int(connection["dialErrorLimit"])
            raise Failure(f"after {limit} failed attempts: ssh: handshake failed: EOF") from None

    try:
        proxy = await _direct(connection["proxy"])
        return await _retried(connection, lambda: through(proxy))
    except Failure as failure:
        raise Failure(f"proxy: {failure}") from None
