"""A program that runs inline, in a process that lives on."""

import sys
from pathlib import Path

from tests.lab.harness import LAB, run


def test_keys_go_with_each_run_and_only_a_destroy_counts_as_one(site, tmp_path):
    program = Path(__file__).parent / "programs/inline.py"
    backend = f"PULUMI_BACKEND_URL=file://{tmp_path}"
    said = run(LAB, "exec", "--", "env", backend, sys.executable, program, tmp_path, cwd=tmp_path)
    assert said.split("\n")[:6] == [*["left False"] * 3, "up hush", "up hush", "destroy "]
