"""Hosts that take any step over SSH and do nothing, so that only Pulumi and its plugin take time.

As a program it serves all loopback addresses on a free port, and prints that and its key.
"""

import asyncio
from typing import Any

import asyncssh

BASH = """#!/bin/sh
# Stands in for the steps that run on the operator's machine. It answers as the program expects. Those that
# only relay a program to a host do run, because an earlier release's plugin really connects for them.
program=$(cat)
case $(printf '%s\\n' "$program" | grep -m 1 '^: ') in
  *:firewall | *:prepare) printf '%s\\n' "$program" | /bin/bash -s ;;
  *:kubeconfig*) echo '{"clusters": [{"cluster": {}}]}' ;;
  *) echo $$ ;;
esac
"""
PYTHON = """#!/bin/sh
# Stands in for the controller in the same way. A step first asks with -c whether it can be imported.
[ "$1" = -m ] || exit 0
if [ "$(grep -c '"operation":"kubeadm.kubeconfig"')" = 1 ]; then
  echo '{"clusters": [{"cluster": {}}]}'
fi
"""


class _Open(asyncssh.SSHServer):
    def begin_auth(self, username: str) -> bool:
        return False


async def _swallow(process: asyncssh.SSHServerProcess[Any]) -> None:
    await process.stdin.read()
    process.exit(0)


async def _serve() -> None:
    key = asyncssh.generate_private_key("ssh-ed25519")
    server = await asyncssh.listen(
        "0.0.0.0", 0, server_factory=_Open, server_host_keys=[key], process_factory=_swallow
    )
    print(server.get_port(), key.export_public_key().decode().strip(), flush=True)
    await server.wait_closed()


if __name__ == "__main__":
    asyncio.run(_serve())
