"""A kubeadm stack on each of the lab's less friendly clouds. The preview adapts it, or says what to add."""

import json
import os
import sys

import pytest

from rackwright_lab.addresses import SERVICES, STRANGER
from tests.lab.harness import OPERATORS, VERSION, Stack, eventually, host_connects, lab, on_host
from tests.unit.configs import edited

pytestmark = [pytest.mark.scenario, pytest.mark.alone]

CONFIG = {
    "name": "odd",
    "openstack": {"image": "debian-12"},
    "kubeadm": {"version": VERSION, "cloud_controller": True},
    "control_plane": {"size": "m1.medium", "run_workloads": True, "allow_from": OPERATORS},
}


def in_lab(program):
    """Evaluates Python with a connection to the lab's OpenStack as `cloud`, and returns its result."""
    code = f"import json, openstack; cloud = openstack.connect(); print(json.dumps({program}))"
    return json.loads(lab("exec", "--", sys.executable, "-c", code))


@pytest.fixture
def stack_on(tmp_path):
    def start(profile, edits=None):
        lab("stop")
        lab("start", "--cloud", profile)
        stack = Stack(tmp_path, "odd", None)
        stack.configure(edited(CONFIG, edits or {}))
        return stack

    yield start
    if not os.environ.get("KEEP_LAB"):
        lab("stop")


def check_running(stack):
    """The cloud controller has let the node take pods, and the node reaches the API's floating IP."""
    assert stack.ready_nodes() == ["control-1"]
    assert host_connects("odd-control-1", stack.outputs()["endpoint"], 6443)
    assert stack.changes() == {}


def test_no_octavia(stack_on):
    stack = stack_on("no-octavia")
    with stack.edited({"control_plane.endpoint": "octavia"}):
        assert "this cloud has no Octavia" in stack.up(fails=True)
    stack.rehearse("--cloud", "no-octavia")
    check_running(stack)
    assert "running as the cloud no-octavia" in stack.rehearse("--cloud", "ovn", fails=True)


def test_ovn_as_the_only_provider(stack_on):
    stack = stack_on("ovn", {"control_plane.endpoint": "octavia"})
    stack.up()
    check_running(stack)
    assert "Ready" in stack.kubectl("get", "nodes")
    stack.kubectl("create", "service", "loadbalancer", "web", "--tcp=80")
    providers = "[each.provider for each in cloud.load_balancer.load_balancers()]"
    eventually(lambda: in_lab(providers) == ["ovn", "ovn"])
    # ovn filters nobody, so the node's own security group must.
    knock = "curl", "-sk", "-m", "3", f"https://{stack.outputs()['endpoint']}:6443/livez"
    assert lab("exec", "--", *knock) == "ok"
    assert lab("exec", "--", *knock, "--interface", STRANGER, fails=True) == ""
    stack.destroy()
    assert in_lab(providers) == []


def test_one_zone_of_cinder_beside_three_of_nova(stack_on):
    volumes = {"data": {"size_gb": 1, "mount": "/srv/data"}}
    stack = stack_on(
        "zones",
        {
            "control_plane.zone": "az2",
            "control_plane.volumes": volumes,
            "kubeadm.cloud_controller": {"cinder": True},
        },
    )
    with stack.edited({"control_plane.zone": "nova", "control_plane.volumes.data.zone": "az2"}):
        said = stack.up(fails=True)
    assert "Nova has no zone 'nova'" in said
    assert "Cinder has no zone 'az2'" in said
    stack.up()
    check_running(stack)
    assert on_host("odd-control-1", "findmnt -no FSTYPE /srv/data") == "ext4"
    drivers = stack.kubectl(
        "get", "-n", "kube-system", "deploy,ds", "-l", "rackwright/part=cinder", "-o", "json"
    )
    assert drivers.count('"--with-topology=false"') == 2


def test_flavors_with_no_disk(stack_on):
    stack = stack_on("diskless")
    assert "has no disk. Add cloud_options.root_volume" in stack.up(fails=True)
    stack.edit({"control_plane.cloud_options.root_volume": 20})
    stack.up()
    check_running(stack)


def test_a_restricted_credential(stack_on):
    stack = stack_on("restricted")
    assert "restricted application credential" in stack.up(fails=True)
    login = in_lab("cloud.config.auth")
    credential = {key: login[f"application_credential_{key}"] for key in ("id", "secret")}
    stack.edit({"openstack.application_credential": credential})
    stack.up()
    check_running(stack)


def test_a_subnet_that_has_no_resolver(stack_on):
    stack = stack_on("no-resolver")
    assert "give the cloud dns_servers" in stack.up(fails=True)
    (server,) = in_lab("[each.id for each in cloud.compute.servers()]")
    stack.edit({"openstack.dns_servers": SERVICES})
    stack.up()
    check_running(stack)
    assert in_lab("[each.id for each in cloud.compute.servers()]") == [server]
