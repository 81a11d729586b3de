"""A file of lab tests stops at its first failure."""

import re
import subprocess
import sys

from tests.unit.test_examples import ROOT

TESTS = """
import pytest

@pytest.fixture(scope="module")
def new_stack(): ...

@pytest.fixture(scope="module")
def stack(new_stack): ...

def test_first(stack): assert {first_passes}
def test_second(stack): ...
def test_independent(): ...
"""


def test_only_the_later_tests_that_share_its_stacks_are_skipped(tmp_path):
    (tmp_path / "test_a.py").write_text(TESTS.format(first_passes=False))
    (tmp_path / "test_b.py").write_text(TESTS.format(first_passes=True))
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "-p",
        "tests.lab.ordering",
        "--rootdir",
        tmp_path,
        tmp_path,
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    outcomes = re.findall(r"::test_\w+ ([A-Z]+)", done.stdout)
    assert outcomes == ["FAILED", "SKIPPED", "PASSED", *["PASSED"] * 3]
    assert done.returncode == 1
