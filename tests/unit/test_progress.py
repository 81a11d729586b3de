"""What a step says while it waits, and when its disk is full."""

import re
import subprocess
import time

from rackwright.remote.script import source
from rackwright_controller import progress
from rackwright_controller.facts import wait_until


def run_step(script):
    program = source("remote/scripts/runtime.sh") + 'run_step web-1 web-1:prepare false "$1"'
    return subprocess.run(["bash", "-c", program, "-", script], capture_output=True, text=True).stderr


def test_the_controller_says_what_it_waits_for_and_for_how_long(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.01)
    said = []

    def has_spoken():
        with progress.reporting("an inner call"):
            time.sleep(0.05)
        said.extend(capsys.readouterr().err.splitlines())
        return bool(said)

    assert wait_until(has_spoken, 60, "web-1 to be ready")
    assert re.fullmatch(r"waiting for web-1 to be ready, for \d+s so far", said[0])
    assert not [line for line in said if "inner" in line]


def test_a_script_says_what_it_waits_for_and_for_how_long():
    said = run_step("tries=0; find_disk() { SECONDS=$((SECONDS + 20)); ((tries++)); }; within 600 find_disk")
    assert re.fullmatch(r"waiting for find_disk, for \d+s so far\n", said)


def test_a_full_disk_heads_the_error():
    said = run_step("write() { echo text >/dev/full || { status=$?; return $status; }; }; write")
    assert said.startswith("Step web-1:prepare failed on web-1: a disk is full.\nWhat to do: Free space")
