"""Drift on the stack `dev` is named by `rackwright status`, and undone by `repair`."""

import json
import re

import pytest

from rackwright_lab import control
from rackwright_lab.requirements import Requirements
from tests.lab import stores
from tests.lab.harness import eventually, on_host, server_ids, shipped_config
from tests.lab.zones import delete_by_hand, served

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]


@pytest.fixture(scope="module")
def stack(new_stack):
    control.call("provide", requirements=Requirements(dns_zones=(("rfc2136", "adrift.test"),)))
    stack = new_stack("adrift")
    with stores.s3("adrift", {"KEY"}) as endpoint:
        stack.configure(shipped_config("dev"))
        stack.edit(
            {
                "name": "adrift",
                "dns.main.domain": "adrift.test",
                "certbot.fleet.certificates": {"control-1": ["adrift.test"]},
                "control_plane.backup": stores.s3_backup(endpoint, "adrift", "KEY", schedule="yearly"),
                "pools.general.labels": {"tier": "web"},
                "pools.general.taints": ["tier=web:PreferNoSchedule"],
            }
        )
        stack.up()
        yield stack


def test_an_untouched_stack_has_none(stack):
    on_host("adrift-control-1", "rackwright-backup-adrift-control now")
    report = json.loads(stack.rackwright("status", "--json"))
    assert (report["drift"], report["unchecked"], report["healthy"]) == ([], [], True)
    assert re.search(r"adrift-control: the last backup succeeded \d+ minutes? ago", stack.status())


def test_each_kind_is_named_and_put_back(stack, cloud):
    servers, group = server_ids(cloud, "adrift-"), cloud.network.find_security_group("adrift-bastion")
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    cloud.network.create_security_group_rule(security_group_id=group.id, remote_ip_prefix="0.0.0.0/0", **rule)
    workers = cloud.network.find_security_group("adrift-control-workers").security_group_rules
    cloud.network.delete_security_group_rule(next(e["id"] for e in workers if e["port_range_min"] == 10250))
    section = shipped_config("dev")["dns"]["main"] | {"domain": "adrift.test"}
    delete_by_hand(section, "bastion", "A")
    stack.kubectl("label", "node", "general-1", "tier-")
    stack.kubectl("taint", "node", "general-2", "tier-")
    on_host("adrift-general-1", "echo 'maxPods: 7' >>/var/lib/kubelet/config.yaml")
    on_host("adrift-general-2", "echo '# by hand' >>/etc/containerd/config.toml")
    on_host("adrift-control-1", "systemctl stop rackwright-backup-adrift-control.timer")
    on_host("adrift-bastion", "salt-key --yes --delete control-1")

    assert stack.drift() == [
        "adrift-bastion: it allows 22/tcp from 0.0.0.0/0, which the stack does not declare",
        "adrift-control-workers: its rule adrift-control-workers:tcp-10250-from-control has been deleted",
        "bastion.adrift.test A: it has been deleted",
        "bastion: Salt does not accept the key of control-1",
        "control-1: rackwright-backup-adrift-control.timer is not running",
        "general-1: /var/lib/kubelet/config.yaml has been edited",
        "general-1: it lacks the label tier=web",
        "general-2: /etc/containerd/config.toml has been edited",
        "general-2: it lacks the taint tier=web:PreferNoSchedule",
    ]
    assert "Pass --yes" in stack.rackwright("repair", fails=True, input="")
    with stack.edited({"pools.general.count": 3}):
        assert "Review and run pulumi up first" in stack.rackwright("repair", "--yes", fails=True)
    assert len(stack.drift()) == 9

    assert "Everything has been put back" in stack.rackwright("repair", "--yes")
    assert on_host("adrift-general-1", "grep -c 'maxPods: 7' /var/lib/kubelet/config.yaml || true") == "0"
    assert on_host("adrift-bastion", "salt --out=txt control-1 test.ping") == "control-1: True"
    assert served("bastion.adrift.test", "A")
    assert (server_ids(cloud, "adrift-"), stack.changes()) == (servers, {})


def test_a_stopped_kubelet_is_named_as_the_cause_and_started(stack):
    on_host("adrift-general-1", "systemctl stop kubelet")
    assert "kubelet stopped" in stack.status(fails=True)
    stack.rackwright("repair", "--yes")
    eventually(stack.status)


def test_a_full_disk_is_named_and_left(stack):
    on_host("adrift-bastion", "fallocate -l $(($(df --output=avail / | tail -n 1) * 97 / 100))K /ballast")
    assert "bastion: the disk at / is nearly full" in stack.rackwright("repair", "--yes", fails=True)
    on_host("adrift-bastion", "rm /ballast")


def test_a_node_of_someone_elses_is_named_and_left(stack):
    stack.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "stray"}})
    assert "it has the node stray" in stack.rackwright("repair", "--yes", fails=True)
    assert "stray" in stack.nodes()
