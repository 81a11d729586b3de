"""The order of a cluster's resources, and what they hold."""

import pytest
import yaml

from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, with_remote_steps


@pytest.fixture
def graph():
    return built(OPENSTACK)


def rules(graph, group):
    names = [name.partition(":") for name in graph.of_type("SecGroupRule")]
    return {rule for owner, _, rule in names if owner == f"prod-{group}"}


def test_workers_are_prepared_while_the_control_plane_starts_and_join_together(graph):
    assert [name for name in graph.waits_for("prod-general-1:prepare") if "control-1" in name] == []
    waits = graph.waits_for("prod-general-2:join")
    assert "prod-control:found" in waits
    assert [name for name in waits if name.endswith(":join") or "general-1" in name] == []


def test_control_nodes_are_placed_join_and_leave_one_at_a_time(graph):
    for part in "", ":join", ":leave":
        assert {f"prod-control-1{part}", f"prod-control-2{part}"} <= graph.waits_for(f"prod-control-3{part}")


def test_a_leave_follows_its_own_machine_alone_and_is_skipped_by_destroy(graph):
    leave = graph["prod-general-1:leave"]
    assert leave.inputs["triggers"] == ["id-prod-general-1"]
    assert leave.request.deletedWith.endswith("ControlPlane::control")
    assert "create" not in leave.inputs


def test_no_host_step_has_a_delete_and_each_pins_both_hops():
    with with_remote_steps():
        graph = declare_stack(OPENSTACK)
    steps = [
        each.inputs for name, each in graph.items() if "connection" in each.inputs and "bastion" not in name
    ]
    assert len(steps) == 8
    for step in steps:
        assert "delete" not in step
        assert step["connection"]["hostKey"] == step["connection"]["proxy"]["hostKey"] == HOST_KEY


def test_floating_ips_go_before_the_router_interface(graph):
    addresses = graph.of_type("FloatingIp")
    assert len(addresses) == 2
    assert all("prod:router-interface" in graph.waits_for(name) for name in addresses)


def test_the_rules_are_only_those_that_the_cluster_needs(graph):
    assert rules(graph, "bastion") == {"tcp-22-from-198.51.100.0/24"}
    both = {
        "tcp-22-from-bastion",
        "tcp-10250-from-control",
        "udp-8472-from-control",
        "udp-8472-from-control-workers",
        *(
            f"{protocol}-30000-32767-from-{peer}"
            for protocol in ("tcp", "udp")
            for peer in ("control", "control-workers")
        ),
    }
    assert rules(graph, "control-workers") == both
    assert rules(graph, "control") == both | {
        "112-from-control",
        "tcp-6443-from-router",
        "tcp-2379-2380-from-control",
        *(f"tcp-6443-from-{peer}" for peer in ("control", "control-workers", "198.51.100.0/24")),
    }


def test_repeated_and_default_rules_are_declared_once_or_not_at_all():
    own = [
        {"ports": 22, "remote": "198.51.100.0/24"},
        {"protocol": 6, "ports": "80-80", "remote": "10.0.0.1"},
        {"protocol": "TCP", "ports": ["80"], "remote": "10.0.0.1/32"},
        {"protocol": "all", "direction": "egress", "remote": "0.0.0.0/0"},
    ]
    graph = declare_stack(edited(OPENSTACK, {"bastion.rules": own}))
    assert rules(graph, "bastion") == {"tcp-22-from-198.51.100.0/24", "tcp-80-from-10.0.0.1/32"}


def test_no_secret_shows_in_a_preview():
    step = {"name": "licence", "script": "true", "secrets": {"KEY": "planted-1"}}
    edits = {
        "pools.general.before_join": [step],
        "pools.general.cloud_init": {"runcmd": ["echo planted-2"]},
        "openstack.site": {"proxy": "http://user:planted-3@proxy.test"},
        "openstack.application_credential": {"id": "mine", "secret": "planted-4"},
        "kubeadm.cloud_controller": True,
    }
    graph = declare_stack(edited(OPENSTACK, edits))
    held, shown = (
        str([each.inputs for each in graph.values()]),
        str([each.visible for each in graph.values()]),
    )
    for secret in "planted-1", "planted-2", "planted-3", "planted-4", "private-prod":
        assert secret in held
        assert secret not in shown


def test_the_kubeconfig_leads_to_the_public_endpoint(graph):
    server = yaml.safe_load(graph.result["kubeconfig"])["clusters"][0]["cluster"]["server"]
    assert server == f"https://{graph.result['endpoint']}:6443"
    assert graph.result["endpoint"].startswith("203.0.113.")


@pytest.mark.parametrize(
    ("image", "user"), [("debian-13", "debian"), ("Ubuntu 24.04", "ubuntu"), ("Rocky-9", "rocky")]
)
def test_the_login_follows_the_image(image, user):
    graph = declare_stack(edited(OPENSTACK, {"pools.general.image": image}))
    assert yaml.safe_load(graph["prod-general-1"].inputs["userData"])["user"] == {"name": user}


def test_tags_are_on_all_that_takes_them():
    edits = {"openstack.tags": ["team"], "control_plane.endpoint": "octavia"}
    graph = declare_stack(edited(OPENSTACK, edits))
    kinds = "Network Subnet Router Port SecGroup FloatingIp Instance LoadBalancer Listener Pool Member"
    for kind in kinds.split():
        assert {"team" in each.inputs["tags"] for each in graph.of_type(kind).values()} == {True}, kind
    untagged = declare_stack(edited(OPENSTACK, edits | {"openstack.disable_server_tags": True}))
    assert "tags" not in untagged["prod-general-1"].inputs
    assert "team" in untagged["prod-general-1:port"].inputs["tags"]


def test_a_timeout_comes_from_the_config_or_else_the_environment(monkeypatch):
    for action in "CREATE", "DELETE":
        monkeypatch.setenv(f"CLUSTER_API_OPENSTACK_INSTANCE_{action}_TIMEOUT", "7")
    graph = declare_stack(edited(OPENSTACK, {"openstack.delete_timeout_minutes": 3}))
    timeouts = graph["prod-general-1"].request.customTimeouts
    assert (timeouts.create, timeouts.delete) == ("7m", "3m")


def test_a_data_volume_is_kept_unless_the_config_says_otherwise():
    volumes = {"kept": {"size_gb": 1}, "scratch": {"size_gb": 1, "delete_with_node": True}}
    graph = declare_stack(edited(OPENSTACK, {"pools.general.volumes": volumes}))
    assert [graph[f"prod-general-1:volume:{name}"].request.retainOnDelete for name in volumes] == [
        True,
        False,
    ]


def test_without_a_bastion_every_node_has_an_address_open_to_the_named_ranges():
    graph = declare_stack(edited(OPENSTACK, {"bastion": None, "control_plane.allow_from": "10.9.0.0/16"}))
    assert len(graph.of_type("FloatingIp")) == 6
    assert "tcp-22-from-10.9.0.0/16" in rules(graph, "control-workers")
    assert "ProxyJump" not in graph["prod-general-1:prepare"].inputs["stdin"]
