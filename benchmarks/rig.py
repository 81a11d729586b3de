"""The lab, a Pulumi project in it, and a stopwatch."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

from rackwright_lab import access, lifecycle, preflight, toolchain
from rackwright_lab.requirements import Requirements

ROOT = Path(__file__).parents[1]
OPERATORS = "198.51.100.0/24"
RUNS = 3
"""Of each time that a ratio is made of. Those that are compared take turns, and the median counts."""
NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true"}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_most: float | None = None
    below: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.value > (self.at_most if self.at_most is not None else self.value) or (
            self.below is not None and self.value >= self.below
        )

    def __str__(self) -> str:
        targets = {"at most": self.at_most, "below": self.below}
        target = "".join(f"{word} {bound}" for word, bound in targets.items() if bound is not None)
        return f"{self.name:64} {self.value:9.2f}  {target}{'  MISSED' * self.is_missed}".rstrip()


@dataclass(frozen=True)
class Run:
    seconds: float
    gib: float
    """The peak of all its processes together."""
    output: str


@contextmanager
def running_lab() -> Iterator[None]:
    """One that runs already is left running."""
    preflight.check()
    is_ours = not lifecycle.process()
    try:
        lifecycle.start(Requirements())
        yield
    finally:
        if is_ours:
            lifecycle.stop()


def programs() -> list[str]:
    return [
        f"pulumi {run('pulumi', 'version').output.strip()}",
        *(
            f"{name} plugin: {toolchain.official_plugin(name) or 'that of the lab'}"
            for name in ("command", "openstack", "tls")
        ),
    ]


def _resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for each in process, *process.children(recursive=True):
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total


def run(*command: object, cwd: Path = ROOT, env: Mapping[str, str] | None = None, weigh: bool = False) -> Run:
    """In the lab's network. Only with `weigh` is its memory watched."""
    line, variables = access.in_site(list(map(str, command))), access.environment() | dict(env or {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.monotonic(), 0
        process = psutil.Popen(
            line, cwd=cwd, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.25 if weigh else None)
                break
            peak = max(peak, _resident(process))
        seconds = time.monotonic() - started
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{output.read()[-5000:]}{errors.read()[-5000:]}")
        return Run(seconds, peak / 2**30, output.read())


@contextmanager
def project(folder: Path, name: str, program: Path = ROOT / "__main__.py") -> Iterator["Project"]:
    made = Project(folder / name, program)
    made.pulumi("stack", "init")
    try:
        yield made
    finally:
        made.pulumi("stack", "rm", "--yes", "--force")
        shutil.rmtree(made.folder)


class Project:
    def __init__(self, folder: Path, program: Path) -> None:
        self.folder = folder
        self.env: dict[str, str] = {}
        folder.mkdir()
        settings = yaml.safe_load((ROOT / "Pulumi.yaml").read_text())
        settings["runtime"]["options"]["virtualenv"] = sys.prefix
        (folder / "Pulumi.yaml").write_text(yaml.safe_dump(settings))
        shutil.copy(program, folder / "__main__.py")
        (folder / "stacks").symlink_to(ROOT / "stacks")

    def configure(self, config: Mapping[str, Any]) -> None:
        file = self.folder / f"Pulumi.{self.folder.name}.yaml"
        keys = {f"rackwright:{key}": value for key, value in json.loads(json.dumps(config)).items()}
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"config": keys}))

    def pulumi(self, *arguments: str, env: Mapping[str, str] | None = None, weigh: bool = False) -> Run:
        stack = f"--stack={self.folder.name}"
        return run("pulumi", *arguments, stack, cwd=self.folder, env=self.env | dict(env or {}), weigh=weigh)

    def up(self, env: Mapping[str, str] | None = None) -> Run:
        return self.pulumi("up", "--yes", "--skip-preview", env=env)

    def preview(self) -> Run:
        """As `rackwright review` runs it."""
        return self.pulumi("preview", "--json", "--show-sames", env=NO_CHECKPOINTS, weigh=True)
