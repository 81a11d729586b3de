"""Stops a file of lab tests at its first failure, if its tests depend on their order.

Tests that share a file's stacks or hosts each start from what the one before has left. After a failure they
would only fail too, slowly, and hide the cause.
"""

import pytest

_SHARED = {"new_stack", "new_host"}
_FAILED = pytest.StashKey[str]()


def _depends_on_order(item):
    return not _SHARED.isdisjoint(item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and _depends_on_order(item):
        item.getparent(pytest.Module).stash.setdefault(_FAILED, item.name)
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    failed = item.getparent(pytest.Module).stash.get(_FAILED, None)
    if failed and _depends_on_order(item):
        pytest.skip(f"it starts from the state that {failed} should have left")
