"""What a review says of changes that destroy nothing, but are risky."""

import pulumi
import pytest

from rackwright import ConfigError, ControlPlane, WorkerPool
from rackwright.clouds import OpenStack
from rackwright.kubeadm import Kubeadm
from rackwright.remote.meaning import REVIEW_VARIABLE
from tests.unit.configs import EXISTING, OPENSTACK, SWARM, edited
from tests.unit.mocks import built, declare, declare_stack
from tests.unit.test_review import POOL, SERVER, comment, logged, step, steps_of

WEB = {"pools.general.rules": [{"ports": 443, "remote": "192.0.2.0/24"}], "control_plane.count": 1}
HOSTS_WEB = {"pools.work.rules": [{"ports": 443, "remote": ["203.0.113.0/24", "192.0.2.0/24"]}]}


def review(monkeypatch, config, edits):
    """The comment for an edit, by its sections."""
    before = built(config)
    monkeypatch.setenv(REVIEW_VARIABLE, "1")
    after = declare_stack(edited(config, edits), before)
    changes = after.changes_since(before)
    old = {each["urn"]: each for each in steps_of(before, "delete")}
    steps = []
    for each in steps_of(after, "same"):
        name = each["urn"].split("::")[-1]
        op = {"create": "create", "change": "replace" if after[name].type == "Command" else "update"}
        steps.append(old.pop(each["urn"], {}) | each | {"op": op.get(changes.get(name), "same")})
    text, code = comment(*steps, *old.values(), diagnostics=logged(after.infos))
    assert code == 0, text
    return text.partition("**Risky**")[2].partition("**Other")[0]


def test_ports_that_open_to_everyone_or_close_are_risky(monkeypatch):
    edits = {
        "pools.general.rules": [{"ports": 80, "remote": "192.0.2.0/24"}],
        "bastion.allow_from": "0.0.0.0/0",
        "control_plane.allow_from": "203.0.113.0/24",
    }
    risky = review(monkeypatch, edited(OPENSTACK, WEB), edits)
    assert sorted(line for line in risky.splitlines() if line.startswith("  ")) == [
        "  - allows `bastion: 22/tcp from 0.0.0.0/0`, which is everyone (changed: `allow_from`)",
        "  - no longer allows `control: 6443/tcp from 198.51.100.0/24` (changed: `allow_from`)",
        "  - no longer allows `general-pool: 443/tcp from 192.0.2.0/24` (changed: `rules`)",
    ]


def test_a_listener_that_admits_fewer_is_risky(monkeypatch):
    config = edited(OPENSTACK, {"control_plane.endpoint": "octavia"})
    risky = review(monkeypatch, config, {"control_plane.allow_from": "198.51.100.0/25"})
    assert "no longer allows the load balancer's port `6443` from 198.51.100.0/24" in risky


def test_the_same_holds_for_a_hosts_own_firewall(monkeypatch):
    edits = {
        "pools.work.rules": [{"ports": 443, "remote": "192.0.2.0/24"}],
        "bastion.allow_from": "0.0.0.0/0",
    }
    risky = review(monkeypatch, edited(EXISTING, HOSTS_WEB), edits)
    assert "opens SSH on `gate` to everyone (changed: `allow_from`)" in risky
    assert "opens 6443/tcp on `gate` to everyone (changed: `allow_from`)" in risky
    assert "no longer allows 443/tcp on `left` from 203.0.113.0/24 (changed: `rules`)" in risky


@pytest.mark.parametrize(
    ("config", "edits"),
    [
        (OPENSTACK, {"pools.general.count": 3, "bastion.allow_from": "198.51.0.0/16"}),
        (EXISTING, {"pools.work.nodes": ["left", "right"], "bastion.allow_from": "198.51.0.0/16"}),
    ],
)
def test_growing_and_admitting_a_few_more_is_not_risky(monkeypatch, config, edits):
    assert review(monkeypatch, config, edits) == ""


def test_a_restart_names_its_setting(monkeypatch):
    edits = {"kubeadm.api_names": "k8s.test", "kubeadm.kubelet_args": {"v": 2}}
    risky = review(monkeypatch, edited(OPENSTACK, WEB), edits)
    assert "the only API server, on `control`, so the API is down for a while (changed: `api_names`)" in risky
    assert (
        "drains each node of `general` in turn, and restarts its kubelet (changed: `kubelet_args`)" in risky
    )


@pytest.mark.parametrize(
    ("config", "edits", "line"),
    [
        (
            SWARM,
            {"swarm.daemon_configuration.debug": True},
            "that need it, in turn (changed: `daemon_configuration`)",
        ),
        (
            edited(OPENSTACK, {"program": "kubespray", "name": "spray"}),
            {"kubespray.variables.kube_proxy_mode": "iptables"},
            "each node of `general` (changed: `kube_proxy_mode`)",
        ),
    ],
)
def test_a_restart_under_another_distribution_names_its_setting(monkeypatch, config, edits, line):
    assert line in review(monkeypatch, config, edits)


def test_a_replaced_server_is_said_to_keep_its_volumes():
    volume = step("same", "openstack:blockstorage/volume:Volume", "w-1:volume:data", "w")
    text, _ = comment(step("same", POOL, "w"), step("replace", SERVER, "w-1", "w"), volume)
    assert text.endswith("wipes the root disk of `w-1`, and keeps its data volumes")


def test_the_machines_of_a_pools_old_name_are_named_in_an_operators_words():
    text, _ = comment(step("same", POOL, "new"), step("delete", SERVER, "old-1", "old"))
    assert text.endswith("- WorkerPool `old`\n  - deletes the machine and the disk of `old-1`")


def test_an_alias_that_would_not_keep_a_pools_machines_is_refused():
    def program(name, opts=None, **size):
        cloud = OpenStack("a", image="debian-12")
        control = ControlPlane(
            "control", cloud=cloud, distribution=Kubeadm(), size="small", allow_from="192.0.2.0/24"
        )
        WorkerPool(name, control_plane=control, size="small", opts=opts, **size)

    running = declare(lambda: program("old", count=1))
    alias = pulumi.ResourceOptions(aliases=[pulumi.Alias(name="old")])
    with pytest.raises(ConfigError, match=r"give nodes=\['old-1'\]"):
        declare(lambda: program("new", alias, count=1), running)
    assert "a-old-1" in declare(lambda: program("new", nodes=["old-1"]), running)
