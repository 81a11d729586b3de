"""The lab, a Pulumi project in it, and a stopwatch."""

import functools
import json
import math
import os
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
from rackwright_lab.build import golang
from rackwright_lab.requirements import Requirements

ROOT = Path(__file__).parents[1]
OPERATORS = "198.51.100.0/24"
BASELINE = "8a62f4e"
"""The commit of release 0.2.0, which the present code is compared with."""
RUNS = int(os.environ.get("RUNS") or 3)
"""How often each time to Ready and of `status` is taken. The median counts."""
NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true"}


@dataclass(frozen=True)
class Figure:
    """A measured value, with its target if it has one."""

    name: str
    value: float
    at_most: float = math.inf
    below: float = math.inf
    at_least: float = -math.inf

    @property
    def is_missed(self) -> bool:
        return not (self.at_least <= self.value <= self.at_most and self.value < self.below)

    def __str__(self) -> str:
        targets = {"at most": self.at_most, "below": self.below, "at least": self.at_least}
        target = "".join(f"{word} {bound}" for word, bound in targets.items() if math.isfinite(bound))
        return f"{self.name:64} {self.value:9.2f}  {target}{'  MISSED' * self.is_missed}".rstrip()


@dataclass(frozen=True)
class Run:
    seconds: float
    gib: float
    """The peak of all its processes together."""
    output: str


@contextmanager
def running_lab() -> Iterator[None]:
    """Run the lab. One that runs already is left running."""
    preflight.check()
    is_ours = not lifecycle.process()
    try:
        lifecycle.start(Requirements())
        yield
    finally:
        if is_ours:
            lifecycle.stop()


@functools.cache
def _cli() -> Path:
    """Return the installed Pulumi CLI, or else one that is compiled with optimisation, unlike the lab's."""
    return toolchain.official_cli() or golang.optimised_pulumi_cli.get() / "pulumi"


def search_path() -> str:
    """Return the PATH of the commands that are measured."""
    return f"{_cli().parent}:{access.environment()['PATH']}"


def programs() -> list[str]:
    """Return a line about Pulumi and about each plugin that is measured."""
    return [
        f"pulumi {run('pulumi', 'version').output.strip()}: {_cli()}",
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
    """Time a command in the lab's network. With `weigh`, also watch its memory."""
    line = access.in_site(list(map(str, command)))
    variables = access.environment() | {"PATH": search_path()} | dict(env or {})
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


class Project:
    """A Pulumi project with one stack, which is named like its folder."""

    def __init__(self, folder: Path, program: str, commit: str | None) -> None:
        self.folder, source = folder, ROOT
        self.env: dict[str, str] = {}
        folder.mkdir()
        if commit:
            source = folder / "source"
            source.mkdir()
            run("git", "archive", "-o", source / "all.tar", commit)
            run("tar", "-xf", "all.tar", cwd=source)
            self.env["PYTHONPATH"] = str(source / "components")
        # pip compiles a package that it installs, but not a checkout.
        run(sys.executable, "-m", "compileall", "-q", "components", "stacks", cwd=source)
        settings = yaml.safe_load((ROOT / "Pulumi.yaml").read_text())
        settings["runtime"]["options"]["virtualenv"] = sys.prefix
        (folder / "Pulumi.yaml").write_text(yaml.safe_dump(settings))
        shutil.copy(source / program, folder / "__main__.py")
        (folder / "stacks").symlink_to(source / "stacks")

    def configure(self, config: Mapping[str, Any]) -> None:
        file = self.folder / f"Pulumi.{self.folder.name}.yaml"
        keys = {f"rackwright:{key}": value for key, value in json.loads(json.dumps(config)).items()}
        file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | {"config": keys}))

    def pulumi(self, *arguments: str, env: Mapping[str, str] | None = None, weigh: bool = False) -> Run:
        stack = f"--stack={self.folder.name}"
        return run("pulumi", *arguments, stack, cwd=self.folder, env=self.env | dict(env or {}), weigh=weigh)

    def set_up(self) -> None:
        """Create the resources as quickly as Pulumi can, for a measurement that comes afterwards."""
        self.pulumi("up", "--yes", "--skip-preview", env=NO_CHECKPOINTS)

    def state_kib(self) -> float:
        return len(self.pulumi("stack", "export").output) / 1024


@contextmanager
def project(
    folder: Path, name: str, program: str = "__main__.py", commit: str | None = None
) -> Iterator[Project]:
    """Yield a temporary project that runs a program of this checkout, or of an earlier commit."""
    made = Project(folder / name, program, commit)
    made.pulumi("stack", "init")
    try:
        yield made
    finally:
        made.pulumi("stack", "rm", "--yes", "--force")
        shutil.rmtree(made.folder)
