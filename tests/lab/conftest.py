"""One lab for all of these tests, apart from any that the developer has running.

Two test files can run in it side by side. Each has an OpenStack project of its own, and must give its stacks,
hosts and DNS zones names that no other file uses. A file that stops the lab is marked `alone`, and one that
runs a whole Kubernetes cluster is marked `heavy`.
"""

import ctypes
import os
from pathlib import Path

import pytest

os.environ["RACKWRIGHT_LAB_INSTANCE"] = "-tests"

from rackwright_lab import control, lifecycle, paths
from rackwright_lab.requirements import Requirements
from tests.lab.harness import Stack, lab, new_key
from tests.lab.ordering import pytest_runtest_makereport, pytest_runtest_setup  # noqa: F401 - pytest finds hooks here


def enter_network(namespace):
    assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each file on one worker of pytest-xdist, and all heavy files on the same one.

    Two Kubernetes clusters on two cores starve each other, and take four times as long as they do in turn.
    """
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("heavy" if item.get_closest_marker("heavy") else item.path.stem)
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    """Stops the lab before the first test and after the last. A worker of pytest-xdist does neither."""
    if "PYTEST_XDIST_WORKER" in os.environ or session.config.option.collectonly:
        return (yield)
    lab("stop")
    try:
        return (yield)
    finally:
        if not os.environ.get("KEEP_LAB"):
            lab("stop")


@pytest.fixture(scope="module")
def site():
    """Moves this process into the lab's network, which has no way out."""
    lab("start")
    with (
        Path("/proc/self/ns/net").open() as outside,
        Path(f"/proc/{lifecycle.running().pid}/ns/net").open() as inside,
    ):
        enter_network(inside)
        yield
        enter_network(outside)


def connect(name):
    import openstack

    return openstack.connection.Connection(
        config=openstack.config.OpenStackConfig(
            config_files=[str(paths.CLOUDS_YAML)], load_envvars=False
        ).get_one(name)
    )


@pytest.fixture(scope="module")
def os_cloud(site, request):
    """Makes an OpenStack project for this test file, and returns its name in clouds.yaml."""
    control.call("provide", requirements=Requirements(projects=(request.path.stem,)))
    return request.path.stem


@pytest.fixture(scope="module")
def cloud(os_cloud):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        for name in "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE":
            patch.delenv(name, raising=False)
        yield connect(os_cloud)


@pytest.fixture(scope="module")
def admin(cloud):
    return connect("admin")


@pytest.fixture(scope="module")
def new_stack(os_cloud, tmp_path_factory):
    made = []

    def make(name, program=None, env=None):
        made.append(Stack(tmp_path_factory.mktemp(name), name, program, env, os_cloud))
        return made[-1]

    yield make
    if not os.environ.get("KEEP_LAB"):
        for stack in made:
            stack.destroy()


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return new_key(tmp_path_factory.mktemp("key") / "id")


@pytest.fixture(scope="module")
def new_host(site, key):
    """Boots a host outside OpenStack, and returns its inventory entry."""
    import yaml

    made = []

    def make(name, image="debian-12"):
        made.append(name)
        return yaml.safe_load(lab("host", "add", name, f"{key}.pub", "--image", image))[name]

    yield make
    if not os.environ.get("KEEP_LAB"):
        for name in made:
            lab("host", "remove", name)
