"""The components, as another Pulumi program uses them."""

import subprocess
import sys

import pulumi
import pulumi_openstack
import pytest
from pulumi import Output, ResourceOptions
from rackwright.needs import Listener, Needs

from rackwright import Bastion, ConfigError, ControlPlane, WorkerPool
from rackwright.clouds import ExistingHosts, OpenStack
from rackwright.clouds.boot import Ignition
from rackwright.distribution import Distribution, Formation, Founding
from rackwright.kubeadm import Kubeadm
from tests.unit.configs import EXISTING
from tests.unit.mocks import declare

RANGE = "198.51.100.0/24"


def cluster(name, opts=None, later=lambda value: value, cloud=None):
    cloud = cloud or OpenStack(name, image=later("debian-12"), opts=opts)
    gate = Bastion(f"{name}-gate", cloud=cloud, size=later("small"), allow_from=[later(RANGE)], opts=opts)
    control = ControlPlane(
        f"{name}-control",
        cloud=cloud,
        bastion=gate,
        size=later("small"),
        distribution=Kubeadm(version=later("1.36.2"), api_names=[later("api.example.org")]),
        opts=opts,
    )
    WorkerPool(
        f"{name}-pool",
        control_plane=control,
        size=later("large"),
        count=1,
        labels={"a": later("b")},
        opts=opts,
    )
    return control


def test_the_kubeconfig_is_a_secret():
    graph = declare(lambda: cluster("a").kubeconfig)
    assert "admin-key" in graph.result
    assert graph.result_is_secret


def test_two_clusters_share_a_program_and_even_a_cloud():
    def program():
        shared = OpenStack("shared", image="debian-12")
        return [
            each.address for each in (cluster("a"), cluster("b", cloud=shared), cluster("c", cloud=shared))
        ]

    assert len(set(declare(program).result)) == 3


def test_outputs_are_accepted_as_values():
    graph = declare(lambda: cluster("a", later=Output.from_input).address)
    assert graph["a-a-pool-1"].inputs["flavorId"] == "large-id"
    assert graph["a-a-gate:tcp-22-from-output.1"].inputs["remoteIpPrefix"] == RANGE
    assert "api.example.org" in graph["a-a-control:found"].inputs["stdin"]


def test_an_output_cannot_decide_how_many_nodes_there_are():
    with pytest.raises(ConfigError, match=r"pool\.count: .* cannot be an Output"):
        declare(lambda: WorkerPool("pool", control_plane=cluster("a"), count=Output.from_input(2)))


def test_parent_provider_and_protect_are_honoured():
    def program():
        parent = pulumi.ComponentResource("own:index:Site", "site")
        provider = pulumi_openstack.Provider("mine", cloud="elsewhere")
        cluster("a", ResourceOptions(parent=parent, providers=[provider], protect=True))

    graph = declare(program)
    assert graph["a-pool"].request.parent.endswith("::site")
    made = [each.request for each in graph.values() if each.request.type.startswith("openstack:")]
    assert all("::mine::" in each.provider for each in made)
    assert {each.type.rpartition(":")[2] for each in made if not each.protect} == {"SecGroupRule"}


def test_depends_on_holds_back_what_a_component_makes():
    def program():
        first = pulumi.Stash("first", input=1)
        control = cluster("a")
        WorkerPool(
            "late", control_plane=control, size="small", count=1, opts=ResourceOptions(depends_on=[first])
        )

    assert "first" in declare(program).waits_for("late")


class Appliance(Distribution, Formation):
    """Boots from Ignition, with one more role and an internal listener."""

    def needs(self):
        listeners = [
            Listener("api", 6443, 6443),
            Listener("config", 22623, 22623, ["control", "seed"], False),
        ]
        return Needs(boot=Ignition, extra_roles={"seed": 1}, listeners=listeners)

    def plan(self, cluster):
        return self

    def boot_data(self, role, node, address):
        return Ignition(Output.concat(role, " at ", address))

    def form(self, groups, after):
        return Founding(resource=after[0], fixed={}, applied_once={})

    def add_pool(self, pool):
        pass


def test_a_distribution_may_have_more_roles_and_machines_without_ssh():
    def program():
        cloud = OpenStack("a", image="debian-12")
        return ControlPlane(
            "c", cloud=cloud, distribution=Appliance(), size="small", allow_from=[RANGE], endpoint="octavia"
        ).nodes

    graph = declare(program)
    assert graph["a-c-seed-1"].inputs["userData"] == f"seed at {graph.result['c-seed-1']}"
    assert graph.of_type("Command") == {}
    assert RANGE not in graph["a-c-config:listener"].inputs["allowedCidrs"]


def test_a_pairing_that_cannot_work_is_refused_with_the_reason():
    def program():
        cloud = ExistingHosts("racks", **EXISTING["existing_hosts"])
        ControlPlane("c", cloud=cloud, distribution=Appliance(), allow_from=[RANGE])

    with pytest.raises(
        ConfigError, match="Appliance boots machines with Ignition, which ExistingHosts cannot do"
    ):
        declare(program)


def test_no_cloud_sdk_and_no_lab_is_loaded_until_it_is_used():
    code = "import sys, stacks; from rackwright.clouds import ExistingHosts; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"openstack", "pulumi_openstack", "rackwright_lab"} & set(loaded.split()) == set()
