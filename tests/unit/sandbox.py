"""Running the library's scripts here, with a folder for a host and stand-ins for its tools."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rackwright.remote.script import source

# A call on a host starts a new shell there, whose `set -e` no condition of the caller can switch off.
_AROUND = r"""
try_on() {
  [[ ! -e ROOT/unreachable ]] || return 255
  bash -c "$(declare -f); strict; $(printf '%q ' "${@:2}")"
}
on() { try_on "$@"; }
within() { shift; "$@"; }
handed() { cat ROOT/handed/$1 2>/dev/null || true; }
is_destroy() { false; }
say() { echo "$1" >&2; }
sleep() { :; }
systemctl() { echo "systemctl $*" >>ROOT/calls; }
"""
_OF_THE_HOST = re.compile(r"(?<![\w}.-])/(?=(etc|var|run|srv|sys|usr/local|usr/libexec)/)")


def _functions(path, *names):
    text = source(path)
    return "".join(re.search(rf"^{name}\(\) [{{(]\n.*?^[}})]\n", text, re.M | re.S)[0] for name in names)


@dataclass
class Outcome:
    succeeded: bool
    said: str


class Sandbox:
    def __init__(self, root: Path):
        self.root = root
        for folder in "run", "work":
            (root / folder).mkdir()
        (root / "calls").touch()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text.replace("ROOT", str(self.root)))

    def read(self, name):
        return (self.root / name).read_text()

    def has(self, name):
        return (self.root / name).exists()

    def run(self, *scripts, tools="", then="", **values):
        """Runs the library's files, after the stand-ins in `tools`, and then the commands in `then`."""
        library = source("remote/scripts/runtime.sh") + source("remote/scripts/host.sh")
        library += _functions("remote/scripts/ssh.sh", "remains", "is_forced", "with_library")
        assignments = "".join(
            f"{name}=({shlex.join(value)})\n" if isinstance(value, list) else f"{name}={shlex.quote(value)}\n"
            for name, value in values.items()
        )
        program = f"{library}{_AROUND}{tools}\n{assignments}strict\n{''.join(map(source, scripts))}{then}"
        done = subprocess.run(
            ["bash", "-c", _OF_THE_HOST.sub("ROOT/", program).replace("ROOT/", f"{self.root}/")],
            cwd=self.root / "work",
            env={"PATH": "/usr/bin:/bin", "RW_WORK": self.root / "work", "RW_PROJECT": self.root},
            capture_output=True,
            text=True,
        )
        return Outcome(done.returncode == 0, done.stdout + done.stderr)
