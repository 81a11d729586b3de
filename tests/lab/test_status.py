"""`rackwright status` on a swarm of existing hosts behind a bastion. The last test reinstalls a host."""

import re

import pytest
import yaml

from tests.lab import swarms
from tests.lab.harness import OPERATORS, await_boot, eventually, lab, on_host
from tests.lab.outages import stopped

pytestmark = pytest.mark.long

EDIT = "pulumi config set"


@pytest.fixture(scope="module")
def stack(new_host, new_stack, key):
    hosts = {name: new_host(name) for name in ("door", "boss", "aide")}
    stack = new_stack("seen")
    stack.configure(
        {
            "program": "swarm",
            "name": "seen",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "bastion": {"node": "door", "allow_from": OPERATORS},
            "control_plane": {"nodes": ["boss"]},
            "swarm": {"daemon_configuration": {"max-concurrent-downloads": 5}},
            "pools": {"work": {"nodes": ["aide"], "labels": {"tier": "web"}}},
        }
    )
    for name in hosts:
        await_boot(name)
    stack.up()
    return stack


def row(said, node):
    return next(line for line in said.splitlines() if line.startswith(f"{node} "))


def test_an_untouched_swarm_has_no_drift_and_its_firewall_is_put_back(stack):
    assert stack.drift() == []
    on_host("aide", "nft delete table inet rackwright")
    on_host("boss", "nft insert rule inet rackwright guard accept")
    assert stack.drift() == [
        "aide: the firewall's nftables table has been deleted",
        "boss: the firewall's nftables table has been edited",
    ]
    stack.rackwright("repair", "--yes")
    assert "drop" in on_host("aide", "nft list table inet rackwright")


def test_a_label_and_a_setting_of_docker_are_put_back(stack):
    on_host("boss", "docker node update --label-rm tier aide")
    on_host("aide", """echo '{"max-concurrent-downloads": 1, "debug": true}' >/etc/docker/daemon.json""")
    assert stack.drift() == [
        "aide: Docker's settings differ from the stack's",
        "aide: it lacks the label tier=web",
    ]
    stack.rackwright("repair", "--yes")
    assert (
        on_host("aide", """jq -c '[."max-concurrent-downloads", .debug]' /etc/docker/daemon.json""")
        == "[5,true]"
    )
    assert on_host("boss", "docker node inspect -f '{{.Spec.Labels.tier}}' aide") == "web"


def test_a_swarm_that_is_well_shows_its_versions_and_certificates(stack):
    said = stack.status()
    version = on_host("aide", "docker version -f '{{.Server.Version}}'")
    for node in "boss", "aide":
        assert re.search(rf"{re.escape(version)} +ready\S* +until \d{{4}}-", row(said, node)), said
    assert row(said, "door").endswith(" up")


def test_a_stopped_docker_is_named_and_left_stopped(stack):
    with stopped("aide", "docker"):
        said = stack.status("aide", fails=True)
        assert on_host("aide", "systemctl is-active docker || true") == "inactive"
    assert "sudo systemctl start docker" in said
    assert EDIT not in said


def test_a_refused_login_is_told_from_silence(stack):
    on_host("aide", "mv ~debian/.ssh ~debian/away")
    try:
        said = stack.status(fails=True)
    finally:
        on_host("aide", "mv ~debian/away ~debian/.ssh")
    assert "refuses the login" in row(said, "aide")
    assert EDIT not in said


def test_nodes_behind_a_silent_bastion_are_not_given_up(stack):
    with stopped("door", "ssh"):
        said = stack.status("boss", "aide", fails=True)
    assert "behind door" in row(said, "boss")
    assert "allow_from" in said
    assert EDIT not in said


def test_a_reinstalled_host_is_repaired_by_the_edit_that_is_printed(stack, key):
    lab("host", "remove", "aide")
    fresh = yaml.safe_load(lab("host", "add", "aide", f"{key}.pub"))["aide"]
    await_boot("aide")
    assert stack.repair() == {"existing_hosts.hosts.aide.host_key": fresh["host_key"]}
    assert swarms.roles("boss") == {"boss": "manager", "aide": "worker"}
    eventually(stack.status)
