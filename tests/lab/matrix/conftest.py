"""The matrix: current releases of Kubernetes, other systems, a real kernel and the real Kubespray.

The docstring of each test is its row in the table that a run prints. It may name the test's parameters.
"""

import os

import pytest

from rackwright_lab import lifecycle

_ROWS = {}


def pytest_generate_tests(metafunc):
    assert metafunc.function.__doc__, f"{metafunc.function.__name__} needs a docstring for its row"


@pytest.fixture(scope="module", autouse=True)
def _provided(request):
    """Builds a file's `ARTIFACTS`, and starts a new lab with its `REQUIREMENTS`.

    This comes before the process enters the lab, from which it cannot download.
    """
    lifecycle.stop()
    for artifact in getattr(request.module, "ARTIFACTS", ()):
        artifact.get()
    lifecycle.start(request.module.REQUIREMENTS)
    yield
    if not os.environ.get("KEEP_LAB"):
        lifecycle.stop()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    row = item.function.__doc__.splitlines()[0].format(**parameters).rstrip(".")
    if _ROWS.get(row, "passed") == "passed":
        _ROWS[row] = report.outcome
    return report


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("the matrix")
    for line in (
        "| Check | Result |",
        "|---|---|",
        *(f"| {row} | {result} |" for row, result in _ROWS.items()),
    ):
        terminalreporter.line(line)
