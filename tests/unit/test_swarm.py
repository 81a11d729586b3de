"""The Swarm distribution's graph, and the settings that it refuses."""

import json

import pytest

from rackwright import ControlPlane, clouds
from rackwright.addons.swarm.compose import ComposeStack
from rackwright.addons.swarm.containers import Container
from rackwright.config import ConfigError
from rackwright.kubeadm import Kubeadm
from rackwright.state.history import plain_digest
from rackwright.swarm import Workloads
from rackwright_controller.operations import operation_of
from rackwright_controller.request import read_request
from rackwright_controller.swarm.cluster import machine_label
from rackwright_controller.swarm.operations import OPERATIONS
from rackwright_controller.swarm.views import MTU_OPTION
from tests.unit.configs import EXISTING, OPENSTACK, SWARM, ZONE, edited
from tests.unit.mocks import built, declare, declare_stack, refusal

WEB = "services: {web: {image: nginx}}"
ON_OPENSTACK = OPENSTACK | {"program": "swarm", "name": "grid"}


def changes(edits):
    earlier = built(SWARM)
    return declare_stack(edited(SWARM, edits), earlier).changes_since(earlier)


def request_of(step):
    return json.loads(step.inputs["stdin"])


def test_the_controller_understands_every_request():
    earlier = built(edited(SWARM, {"workloads.stacks.a": WEB}))
    graph = declare_stack(edited(SWARM, {"workloads.stacks.a": WEB, "pools.work.replace": ["w1"]}), earlier)
    requests = [each.inputs["stdin"] for each in graph.values() if '"swarm.' in each.inputs.get("stdin", "")]
    assert {type(operation_of(read_request(each))) for each in requests} == set(OPERATIONS.values())


def test_the_controller_knows_a_machine_by_the_label_that_running_nodes_have():
    assert machine_label("id-grid-w1") == plain_digest("id-grid-w1")


def test_managers_join_in_turn_and_workers_together_after_the_ingress():
    graph = built(SWARM)
    assert {"grid-m1:join", "grid-m2:join"} <= graph.waits_for("grid-m3:join")
    assert "grid-control:ingress" in graph.waits_for("grid-w2:join")
    assert not [name for name in graph.waits_for("grid-w2:join") if name.endswith(":join")]


def opened(config):
    rules = [each.inputs for each in built(config).of_type("SecGroupRule").values()]
    return [rule for rule in rules if rule["direction"] == "ingress" and rule.get("portRangeMin") != 22]


def test_the_firewall_opens_the_swarms_ports_to_members_only():
    rules = opened(ON_OPENSTACK)
    assert {(rule["protocol"], rule["portRangeMin"]) for rule in rules} == {
        *(("tcp", 2377), ("tcp", 7946), ("udp", 7946), ("udp", 4789))
    }
    assert all("remoteGroupId" in rule for rule in rules)
    assert len({rule["securityGroupId"] for rule in rules if rule["portRangeMin"] == 2377}) == 1
    assert not built(ON_OPENSTACK).of_type("LocallySignedCert")


def test_the_tls_api_brings_its_port_and_certificates():
    config = edited(ON_OPENSTACK, {"swarm.tls_api": True})
    assert [rule for rule in opened(config) if rule.get("portRangeMin") == 2376]
    graph = built(config)
    uses = sorted(each.inputs["allowedUses"][-1] for each in graph.of_type("LocallySignedCert").values())
    assert uses == ["client_auth", *["server_auth"] * 3]
    assert sorted(graph.result["docker_certificates"]) == ["ca.pem", "cert.pem", "key.pem"]


def test_overlays_take_the_mtu_that_the_managers_report():
    graph = built(SWARM)
    for step in "grid-control:ingress", "grid-control:network:site":
        assert json.loads(request_of(graph[step])["arguments"]["request"])["Options"][MTU_OPTION] == "1450"


def test_another_container_touches_no_other_one():
    changed = changes({"workloads.containers.aaa": {"host": "w1", "image": "redis"}})
    assert {name for name, how in changed.items() if how == "change"} == {
        f"workloads:hosts:{node}" for node in SWARM["existing_hosts"]["hosts"]
    }
    assert changes({"workloads.containers": dict(reversed(SWARM["workloads"]["containers"].items()))}) == {}


def test_a_container_that_moves_keeps_its_lease():
    changed = changes({"workloads.containers.db.host": "w2"})
    assert "workloads:db:container" in changed
    assert "workloads:db:address" not in changed


def test_labels_and_availability_run_one_step():
    edits = {"pools.work.labels": {"disk": "ssd"}, "pools.work.availability": {"w2": "Drain"}}
    assert changes(edits) == {"grid-control:work:nodes": "change"}


def test_a_zone_gets_the_containers_names():
    graph = built(edited(SWARM, {"dns.main": ZONE | {"components": "workloads"}}))
    assert graph.result["containers"]["spare"]["fqdn"] == "spare.example.org"
    assert graph.result["containers"]["spare"]["address"] in json.dumps(
        graph["main:spare.example.org:A"].inputs
    )


def test_no_preview_shows_a_workloads_secrets():
    secret = {"secret_environment": {"PASSWORD": "hush-1"}}
    stack = {"compose": WEB, "files": {"key": "hush-2"}, **secret}
    graph = built(
        edited(
            SWARM,
            {"workloads.containers.db": {"host": "w1", "image": "x", **secret}, "workloads.stacks.a": stack},
        )
    )
    for step in "workloads:db:container", "workloads:stack:a":
        assert request_of(graph[step])["arguments"]["hidden"] == ["hush-1"]
        assert "hidden" in request_of(graph[step])["secret_arguments"]
    assert not [name for name, each in graph.items() if "hush" in each.visible]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"control_plane.nodes": ["m1", "m2"]}, "Use 1, 3 or 5"),
        ({"swarm.ingress.subnet": "10.12.0.0/16"}, "overlaps networks.site.subnet"),
        ({"swarm.networks.more": "10.200.4.0/24"}, "address_pool (10.200.0.0/16) overlaps"),
        ({"swarm.networks.more": "192.0.2.0/24"}, "overlaps the nodes'"),
        ({"swarm.networks.site.ip_range": "10.12.0.0/25"}, "must lie in 10.13.0.0/24"),
        (
            {"swarm.ingress": {"subnet": "10.1.0.0/24", "gateway": "10.2.0.1"}},
            "a host address of 10.1.0.0/24",
        ),
        ({"swarm.daemon_configuration": '{"live-restore": true}'}, "cannot run a swarm"),
        ({"pools.work.taints": "a=b:NoSchedule"}, "Use availability"),
        ({"pools.work.availability": {"w9": "drain"}}, "no such node"),
        ({"swarm.networks.site": "10.12.0.0/24"}, "no room for fixed addresses"),
        ({"workloads.containers.x": "w1"}, "no name of one character"),
        ({"workloads.containers.db.host": "w9"}, "Use one of: m1, m2, m3, w1, w2"),
        ({"workloads.containers.db.address": "10.13.0.9"}, "10.12.0.2 to 10.12.0.254"),
        ({"workloads.containers.db.ports": 80}, "port of the host"),
        ({"workloads.containers.db.image": "--privileged"}, "Give an image"),
        ({"workloads.containers.spare": {"host": "w1", "command": "ls"}}, "Give an image"),
        (
            {"workloads.containers": {n: {"host": "w1", "address": "10.12.0.9"} for n in ("aa", "bb")}},
            "aa has 10.12.0.9 too",
        ),
        ({"workloads.stacks.a": "compose.yaml"}, "as {file: path}"),
        ({"workloads.stacks.a": "services: {web: {image: 'x:${TAG}'}}"}, "Give TAG in environment"),
        ({"workloads.stacks.a": "services: {web: {user: $UID}}"}, "owns UID"),
        ({"workloads.stacks.a": "services: {web: {env_file: lost.env}}"}, "Cannot read lost.env"),
        ({"workloads.stacks.a": "services: {web: {volumes: ['./data:/data']}}"}, "web mounts ./data"),
    ],
)
def test_refused(edits, cause):
    assert cause in refusal(edited(SWARM, edits))


def test_the_address_pool_is_fixed():
    assert "cannot be changed" in refusal(edited(SWARM, {"swarm.address_pool": "10.9.0.0/16"}), built(SWARM))


def test_workloads_need_a_swarm():
    def program():
        cloud = clouds.ExistingHosts("racks", **EXISTING["existing_hosts"])
        endpoint = {"kind": "external", "address": "192.0.2.11"}
        own = {"nodes": ["brain"], "allow_from": ["198.51.100.0/24"], "endpoint": endpoint}
        Workloads("apps", control_plane=ControlPlane("c", cloud=cloud, distribution=Kubeadm(), **own))

    with pytest.raises(ConfigError, match="must be Swarm"):
        declare(program)


def test_a_container_as_compose_users_type_it():
    typed = {
        "Host": "w1",
        "image": " x ",
        "command": "echo 'a b'",
        "environment": ["A=1=2"],
        "ports": "53:53/UDP",
    }
    port = {"host": 53, "container": 53, "protocol": "udp"}
    clean = {
        "host": "w1",
        "image": "x",
        "command": ["echo", "a b"],
        "environment": {"A": "1=2"},
        "ports": [port],
    }
    assert Container.model_validate(typed) == Container.model_validate(clean)


def test_a_compose_file_brings_the_files_beside_it(tmp_path):
    (tmp_path / "key").write_bytes(b"\xff\0")
    (tmp_path / "c.yaml").write_text(WEB + "\nsecrets: {key: {file: ./key}}\nx-note: $$A ${B:-c}")
    assert ComposeStack.model_validate({"file": str(tmp_path / "c.yaml")}).attachments == {"key": "/wA="}


def test_a_stacks_own_overlays_get_the_mtu_and_keep_their_settings():
    networks = (
        f"{{a: {{attachable: true}}, b: {{external: true}}, c: {{driver_opts: {{{MTU_OPTION}: 900}}}}}}"
    )
    stack = ComposeStack.model_validate(f"version: '3.10'\n{WEB}\nnetworks: {networks}")
    ours = {"driver_opts": {MTU_OPTION: "1450"}}
    assert json.loads(stack.mtu_override(1450)) == {
        "version": "3.10",
        "networks": {
            "a": {"attachable": True, **ours},
            "c": {"driver_opts": {MTU_OPTION: 900}},
            "default": ours,
        },
    }
    assert stack.mtu_override(1500) == ""
