"""The lab itself."""

from pathlib import Path

import psutil
import pytest

from rackwright_lab import lifecycle, paths
from tests.lab.harness import await_boot, lab, on_host, run

pytestmark = pytest.mark.alone


def machine():
    """What a careless lab would change."""
    return {
        "links": run("ip", "-brief", "link"),
        "routes": run("ip", "route"),
        "mounts": Path("/proc/self/mounts").read_text(),
        "resolver": Path("/etc/resolv.conf").read_text(),
        "forwarding": Path("/proc/sys/net/ipv4/ip_forward").read_text(),
        "groups": sorted(Path("/sys/fs/cgroup").glob("**/rackwright-lab-*")),
    }


def test_hosts_can_be_listed_stopped_killed_and_started(key):
    lab("start", "--no-openstack")
    lab("host", "add", "pet", f"{key}.pub")
    await_boot("pet")
    on_host("pet", "echo kept >/root/note")
    for verb in "stop", "kill":
        lab("host", verb, "pet")
        assert ["pet", "off"] in [line.split()[:2] for line in lab("hosts").splitlines()]
        lab("host", "start", "pet")
        await_boot("pet")
        assert on_host("pet", "cat /root/note") == "kept"
    lab("host", "remove", "pet")
    assert "pet" in lab("host", "enter", "pet", "true", fails=True)


def test_a_crashed_lab_is_cleaned_up_and_the_machine_is_as_it_was(key):
    lab("stop")
    before = machine()
    lab("start", "--no-openstack")
    lab("host", "add", "victim", f"{key}.pub")
    await_boot("victim")
    assert machine() | {"groups": []} == before | {"groups": []}

    first = lifecycle.running()
    members = first.children(recursive=True)
    first.kill()
    _, alive = psutil.wait_procs(members, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert "not running" in lab("hosts", fails=True)

    assert "cleaning up" in lab("start", "--no-openstack", both=True)
    assert lab("hosts") == ""
    lab("stop")
    assert machine() == before
    assert not paths.RUN.exists()
