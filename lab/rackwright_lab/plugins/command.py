"""A stand-in for pulumi-command: `local.Command` and `remote.Command`."""

import asyncio
import json
import os
import secrets
from asyncio.subprocess import PIPE

import asyncssh

from rackwright_lab.plugins import dialling
from rackwright_lab.plugins.protocol import Failure, Properties, ResourceType, serve, show_status


class Command(ResourceType):
    """What `local.Command` and `remote.Command` have in common."""

    outputs = ("stdout", "stderr")
    untyped_lists = ("triggers",)

    async def execute(self, command: str, state: Properties) -> tuple[str | None, bytes, bytes]:
        """Run a command, and return its error message (None on success), its stdout and its stderr."""
        raise NotImplementedError

    async def _run(self, command: str | None, state: Properties) -> Properties:
        if command is None:
            return {name: state.get(name, "") for name in self.outputs}
        failure, *streams = await self.execute(command, state)
        texts = [stream.decode(errors="replace") for stream in streams]
        for name, text in zip(self.outputs, texts, strict=True):
            if name in state.get("logging", "stdoutAndStderr").lower():
                await show_status(text.splitlines())
        if failure:
            raise Failure(f"{failure}: running {json.dumps(command)}:\n{''.join(texts)}")
        return {name: text.removesuffix("\n") for name, text in zip(self.outputs, texts, strict=True)}

    def _previous(self, state: Properties) -> dict[str, str]:
        """Return the environment variables that give a command the output of its previous run."""
        names = self.outputs if state.get("addPreviousOutputInEnv", True) else ()
        return {f"PULUMI_COMMAND_{name.upper()}": state[name] for name in names if state.get(name)}

    def replaces(self, name: str) -> bool:
        return name == "triggers"

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        return name + secrets.token_hex(4), await self._run(inputs.get("create"), inputs)

    async def update(self, state: Properties, inputs: Properties) -> Properties:
        earlier = {name: state.get(name, "") for name in self.outputs}
        return await self._run(inputs.get("update", inputs.get("create")), inputs | earlier)

    async def delete(self, state: Properties) -> None:
        await self._run(state.get("delete"), state)


class Local(Command):
    async def execute(self, command: str, state: Properties) -> tuple[str | None, bytes, bytes]:
        try:
            process = await asyncio.create_subprocess_exec(
                *(state.get("interpreter") or ["/bin/sh", "-c"]),
                command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=state.get("dir"),
                env=os.environ | state.get("environment", {}) | self._previous(state),
            )
        except OSError as error:
            return str(error), b"", b""
        stdout, stderr = await process.communicate(state.get("stdin", "").encode())
        return f"exit status {process.returncode}" if process.returncode else None, stdout, stderr


class Remote(Command):
    always_secret = ("connection",)

    def __init__(self) -> None:
        self._connections: list[asyncssh.SSHClientConnection] = []  # open until the run ends

    def with_defaults(self, inputs: Properties) -> Properties:
        def filled(hop: object) -> object:
            if not isinstance(hop, dict):  # an unknown value, during a preview
                return hop
            return dialling.DEFAULTS | hop | ({"proxy": filled(hop["proxy"])} if "proxy" in hop else {})

        return inputs | {"connection": filled(inputs["connection"])}

    async def execute(self, command: str, state: Properties) -> tuple[str | None, bytes, bytes]:
        connection = await dialling.dial(state["connection"])
        self._connections.append(connection)
        environment = state.get("environment", {})
        try:
            # asyncssh does not report a variable that sshd refused, which the plugin treats as fatal.
            for name in environment:
                if (await connection.run(f"printenv {name}", env={name: "x"})).returncode:
                    raise Failure(f'could not set environment variable "{name}": ssh: setenv failed')
            process: asyncssh.SSHClientProcess[bytes] = await connection.create_process(
                command, env=environment | self._previous(state), encoding=None
            )
            process.stdin.write(state.get("stdin", "").encode())
            process.stdin.write_eof()
            stdout, stderr = await process.communicate()
        except (OSError, asyncssh.Error) as error:
            return str(error), b"", b""
        if process.returncode is None:
            return "wait: remote command exited without exit status or exit signal", stdout, stderr
        return (
            f"Process exited with status {process.returncode}" if process.returncode else None,
            stdout,
            stderr,
        )


if __name__ == "__main__":
    serve("command", {"command:local:Command": Local(), "command:remote:Command": Remote()})
