"""Named network namespaces. The names exist only in the lab's own /run."""

from dataclasses import dataclass
from pathlib import Path

from rackwright_lab.build.debian import tool
from rackwright_lab.process import run


def ip(*commands: str) -> None:
    """Run `ip` commands in the lab's main network namespace."""
    run("ip", "-batch", "-", stdin="\n".join(commands) + "\n")


@dataclass(frozen=True)
class Namespace:
    """A network namespace, which exists only between `create` and `delete`."""

    name: str

    @property
    def enter(self) -> list[str | Path]:
        """The prefix of a command that is to run in this namespace."""
        return ["nsenter", f"--net=/run/netns/{self.name}"]

    def create(self, *sysctls: str) -> None:
        ip(f"netns add {self.name}")
        self.ip("link set lo up")
        if sysctls:
            run(*self.enter, *tool("sysctl"), "--write", *sysctls)

    def delete(self) -> None:
        ip(f"netns delete {self.name}")

    def ip(self, *commands: str) -> None:
        run(*self.enter, "ip", "-batch", "-", stdin="\n".join(commands) + "\n")

    def replace_ruleset(self, ruleset: str) -> None:
        run(*self.enter, *tool("nft"), "--file", "-", stdin=f"flush ruleset\n{ruleset}")
