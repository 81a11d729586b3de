"""What a preview derives from a cloud's offers, and what it refuses because of them."""

import json
from ipaddress import IPv4Address

import pytest
import yaml

from rackwright import ConfigError
from rackwright.clouds.openstack import login, operator
from rackwright.clouds.openstack.api import Api
from tests.unit.configs import OPENSTACK, edited
from tests.unit.conftest import RECORDS
from tests.unit.mocks import built, declare_stack, refusal

SMALL = edited(OPENSTACK, {"control_plane.count": 1, "pools.general.count": 1})
CONTROLLED = edited(SMALL, {"kubeadm.cloud_controller": {"cinder": True}})
BALANCED = edited(CONTROLLED, {"control_plane.endpoint": "octavia"})
IMAGE_ID = "11111111-1111-4111-8111-111111111111"


@pytest.fixture
def offer(monkeypatch):
    """Sets what the cloud answers. `providers=None` is a cloud that does not list them."""

    def offer(providers=("amphora",), nova=(), cinder=(), has_octavia=True, **others):
        answers = {
            ("load_balancer", "/lbaas/providers"): providers
            and {"providers": [{"name": each} for each in providers]},
            ("compute", "/os-availability-zone"): {
                "availabilityZoneInfo": [{"zoneName": each} for each in nova]
            },
            ("block_storage", "/os-availability-zone"): {
                "availabilityZoneInfo": [{"zoneName": each} for each in cinder]
            },
            ("compute", "/limits"): {"limits": {"absolute": others}},
            ("compute", "/os-keypairs"): {"keypairs": []},
            ("block_storage", "/types"): {"volume_types": [{"id": "1", "name": "ssd"}]},
        }
        monkeypatch.setattr(Api, "read", lambda self, *key: answers.get(key, {}))
        monkeypatch.setattr(Api, "has_service", lambda self, kind: has_octavia)

    return offer


@pytest.fixture
def list_as(monkeypatch):
    return lambda kind, *records: monkeypatch.setitem(RECORDS, kind, [*RECORDS.get(kind, ()), *records])


def image(name, **others):
    return {"id": f"{name}-id", "name": name, "status": "active", "created_at": "2026", **others}


def addons(graph):
    manifests = json.loads(graph["prod-control:addons"].inputs["stdin"])["arguments"]["manifests"]
    return list(yaml.safe_load_all(manifests[-1]))


def balancer_options(graph):
    lines = addons(graph)[0]["stringData"]["cloud.conf"].partition("[LoadBalancer]\n")[2].splitlines()
    options = {key: json.loads(value) for key, _, value in (line.partition(" = ") for line in lines)}
    return {key: value for key, value in options.items() if not key.endswith("-id")}


def as_of_0_2(graph):
    """The state that release 0.2.0 would have left, which has no record of the defaults."""
    del graph.outputs["pulumi:index:Stash", "prod:defaults"]
    return graph


OVN = {"lb-provider": "ovn", "lb-method": "SOURCE_IP_PORT", "manage-security-groups": "true"}


def test_a_cloud_with_only_ovn_needs_no_setting(offer):
    offer(providers=["ovn"])
    graph = declare_stack(BALANCED)
    assert balancer_options(graph) == OVN
    assert graph["prod-control:balancer"].inputs["loadbalancerProvider"] == "ovn"
    assert graph["prod-control-api:pool"].inputs["lbMethod"] == "SOURCE_IP_PORT"
    assert "allowedCidrs" not in graph["prod-control-api:listener"].inputs
    offer(providers=None)
    assert "prod-control:addons:cloud" not in graph
    assert declare_stack(BALANCED, graph).changes_since(graph) == {}


@pytest.mark.parametrize(
    "edits",
    [
        {"control_plane.endpoint": {"kind": "octavia", "provider": "OVN"}},
        {"kubeadm.cloud_controller.config": {"LoadBalancer": {"lb-provider": "ovn"}}},
    ],
)
def test_choosing_ovn_brings_what_it_needs(offer, edits):
    offer(providers=["amphora", "ovn"])
    assert balancer_options(declare_stack(edited(CONTROLLED, edits))) == OVN


def test_amphora_is_named_where_ovn_might_be_the_default(offer):
    offer(providers=["amphora", "ovn"])
    graph = declare_stack(BALANCED)
    assert (graph["prod-control:balancer"].inputs["loadbalancerProvider"], balancer_options(graph)) == (
        "amphora",
        {},
    )


def test_a_running_cluster_that_works_keeps_its_controllers_settings(offer):
    offer(providers=["amphora", "ovn"], nova=["nova", "gpu"], cinder=["nova"])
    running = built(CONTROLLED)
    assert declare_stack(CONTROLLED, running).changes_since(running) == {}


def test_a_running_cluster_that_is_broken_is_mended_by_a_step_of_its_own(offer):
    offer(providers=None)
    running = declare_stack(CONTROLLED)
    offer(providers=["ovn"])
    mended = declare_stack(CONTROLLED, running)
    steps = {name: how for name, how in mended.changes_since(running).items() if mended[name].type != "Stash"}
    assert steps == {"prod-control:addons:cloud": "create"}
    assert "SOURCE_IP_PORT" in mended["prod-control:addons:cloud"].inputs["stdin"]
    assert declare_stack(CONTROLLED, mended).changes_since(mended) == {}
    offer(providers=["amphora"])
    assert declare_stack(CONTROLLED, mended).changes_since(mended) == {"prod-control:addons:cloud": "change"}


def test_a_running_kubespray_cluster_that_is_broken_is_told_what_to_set(offer, monkeypatch):
    config, warnings = edited(SMALL, {"program": "kubespray", "name": "spray"}), []
    offer(providers=None)
    running = declare_stack(config)
    offer(providers=["ovn"])
    monkeypatch.setattr("pulumi.log.warn", warnings.append)
    assert declare_stack(config, running).changes_since(running) == {}
    assert "needs external_openstack_lbaas_provider: ovn, " in "".join(warnings)


def test_a_cloud_without_octavia(offer):
    offer(providers=None, has_octavia=False)
    assert balancer_options(declare_stack(CONTROLLED)) == {"enabled": "false"}
    assert "this cloud has no Octavia. Use the kind floating-ip" in refusal(BALANCED)


def test_kubespray_gets_the_same_settings(offer):
    offer(providers=["ovn"])
    graph = declare_stack(edited(SMALL, {"program": "kubespray", "name": "spray"}))
    variables = yaml.safe_load(graph.result["inventory"])["all"]["vars"]
    found = [
        variables[f"external_openstack_lbaas_{key}"]
        for key in ("provider", "method", "manage_security_groups")
    ]
    assert found == ["ovn", "SOURCE_IP_PORT", True]


@pytest.mark.parametrize(("cinder", "zone", "flags"), [(["nova"], None, 2), (["a", "b", "c"], "b", 0)])
def test_volumes_follow_their_nodes_zone_only_if_cinder_has_it(offer, cinder, zone, flags):
    offer(nova=["a", "b", "c"], cinder=cinder)
    graph = declare_stack(
        edited(CONTROLLED, {"pools.general.zone": "b", "pools.general.volumes.data.size_gb": 1})
    )
    assert graph["prod-general-1:volume:data"].inputs.get("availabilityZone") == zone
    assert json.dumps(addons(graph)).count("--with-topology=false") == flags


def test_all_that_the_cloud_would_refuse_is_shown_together(offer, list_as, monkeypatch):
    offer(providers=["ovn"], nova=["nova"], cinder=["nova"], maxServerGroupMembers=2)
    monkeypatch.setattr(Api, "is_restricted", True)
    list_as("images", image("Fedora CoreOS 41"), image("big", min_disk=30, min_ram=8192))
    list_as(
        "flavors/detail",
        {"id": "1", "name": "tiny", "vcpus": 1, "ram": 1024, "disk": 10},
        {"id": "2", "name": "diskless", "vcpus": 2, "ram": 4096, "disk": 0},
    )
    list_as("security-groups", {"name": "prod-control", "description": "Made by Rackwright for prod"})
    edits = {
        "openstack.cidr": "10.42.0.0/29",
        "kubeadm.pod_cidr": "10.244.0.0/22",
        "bastion.size": "diskless",
        "bastion.image": "Fedora CoreOS 41",
        "control_plane": {"size": "tiny", "count": 3, "endpoint": {"kind": "octavia", "provider": "amphora"}},
        "pools.general.image": "big",
        "pools.general.zone": "east",
        "pools.general.cloud_options": {"root_volume": 20, "key_name": "mine"},
        "pools.general.volumes.data": {"size_gb": 1, "type": "fast", "zone": "west"},
        "pools.more": {
            "count": 1,
            "size": "smal",
            "image": "ubuntu 24.04",
            "cloud_init": {"runcmd": ["x" * 50000]},
        },
    }
    message = refusal(edited(CONTROLLED, edits))
    for line in (
        "prod: another stack in this project has this name",
        "prod.cidr: 10.42.0.0/29 has addresses for 4 machines, but there are 6",
        "prod.application_credential: you log in with a restricted application credential",
        "bastion.size: the flavor diskless has no disk. Add cloud_options.root_volume",
        "bastion.image: Fedora CoreOS 41 looks like coreos",
        "control.size: this node needs 2 CPUs and 1700 MB",
        "control.anti_affinity: a server group may have 2 servers, but there are 3",
        "control.endpoint.provider: got 'amphora', but Octavia has only ovn",
        "control.distribution.pod_cidr: it has subnets for 4 nodes, but the cluster has 5",
        "general.size: the image needs 8192 MB",
        "general.zone: Nova has no zone 'east'",
        "general.cloud_options.root_volume: got 20 GB, but the image needs 30",
        "general.cloud_options.key_name: you have no key pair 'mine'",
        "general.volumes.data.type: Cinder has no type 'fast'",
        "general.volumes.data.zone: Cinder has no zone 'west'",
        "more.size: there is no flavor 'smal'. There are: small,",
        "more.image: there is no image 'ubuntu 24.04'. There are: Ubuntu 24.04,",
        "more.cloud_init: the user data would take",
    ):
        assert line in message


def test_a_running_server_is_checked_only_when_it_is_to_be_replaced():
    running, gone = built(SMALL), edited(SMALL, {"pools.general.image": "gone"})
    assert "prod-general-1" in declare_stack(gone, running)
    assert "there is no image 'gone'" in refusal(
        edited(gone, {"pools.general.replace": "general-1"}), running
    )


def test_kubeadms_minimum_gives_way_to_ignore_preflight_errors(list_as):
    list_as("flavors/detail", {"id": "1", "name": "one", "vcpus": 1, "ram": 2048})
    config = edited(SMALL, {"control_plane.size": "one", "kubeadm.ignore_preflight_errors": "NumCPU"})
    assert declare_stack(config)["prod-control-1"].inputs["flavorId"] == "1"


def test_glance_is_asked_for_hidden_and_community_images_and_for_a_name_with_a_colon(monkeypatch):
    others = Api.find
    glance = [
        ({"name": "eq:debian:13"}, "colon"),
        ({"name": "old", "os_hidden": "true"}, "hidden"),
        ({"id": IMAGE_ID, "visibility": "community"}, IMAGE_ID),
        ({"name": "shared", "visibility": "community"}, IMAGE_ID),
    ]

    def find(self, service, kind, query):
        found = [image("a", id=each) for asked, each in glance if query == asked | {"status": "active"}]
        return found or others(self, service, kind, query)

    monkeypatch.setattr(Api, "find", find)
    edits = {"bastion.image": "debian:13", "control_plane.image": "old", "pools.general.image": IMAGE_ID}
    servers = declare_stack(edited(SMALL, edits)).of_type("Instance")
    assert {each.inputs["imageId"] for each in servers.values()} == {"colon", "hidden", IMAGE_ID}
    assert f"If you trust it, give its id: {IMAGE_ID}" in refusal(
        edited(SMALL, {"openstack.image": "shared"})
    )


def test_the_router_may_reach_the_endpoint_of_a_new_stack_only():
    rule = "prod-control:tcp-6443-from-router"
    assert built(SMALL)[rule].inputs["remoteIpPrefix"] == "203.0.113.1/32"
    assert rule not in declare_stack(SMALL, as_of_0_2(declare_stack(SMALL)))


def test_the_router_gets_no_second_rule_if_allow_from_names_it():
    graph = declare_stack(edited(SMALL, {"bastion.allow_from": ["203.0.113.1/32"]}), built(SMALL))
    assert [name for name in graph if "6443-from-" in name and ("router" in name or "/" in name)] == [
        "prod-control:tcp-6443-from-203.0.113.1/32"
    ]


def test_the_provider_gets_the_region_that_the_lookups_use():
    provider = "pulumi:providers:openstack", "prod"
    assert built(SMALL).outputs[provider]["region"] == "one"
    assert "region" not in declare_stack(SMALL, as_of_0_2(declare_stack(SMALL))).outputs[provider]


@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        ("username: jo, password: @hush", "clouds.yaml: This is not valid YAML in line 2"),
        ("username: jo", "no password"),
    ],
)
def test_a_broken_clouds_yaml_is_named(tmp_path, monkeypatch, auth, cause):
    (file := tmp_path / "clouds.yaml").write_text(
        f"clouds:\n  mine: {{auth: {{auth_url: 'http://127.0.0.1:1/v3', {auth}}}}}"
    )
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(file))
    with pytest.raises(ConfigError, match=cause) as caught:
        login.connect("prod", {"cloud": "mine"})
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "is_refused"), [("203.0.113.9", True), ("198.51.100.9", False), ("10.0.0.9", False)]
)
def test_allow_from_must_hold_the_operator_unless_a_nat_hides_the_address(monkeypatch, source, is_refused):
    running = built(SMALL)
    monkeypatch.setattr(operator, "_source_towards", lambda target: IPv4Address(source))
    assert (
        any("leaves out this machine" in each for each in declare_stack(SMALL, running).warnings)
        == is_refused
    )
    if is_refused:
        assert f"bastion.allow_from: it leaves out this machine's address, {source}" in refusal(SMALL)
