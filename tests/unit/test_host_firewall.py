"""The rules that a host's own firewall gets for pods."""

import json
import re
from contextlib import nullcontext

import pytest

from rackwright import ConfigError
from rackwright.kubeadm import Kubeadm
from rackwright.kubespray import Kubespray
from tests.unit.configs import EXISTING, OPENSTACK, edited
from tests.unit.mocks import built, declare_stack, with_remote_steps


def lines_with(cidr, step):
    return set(re.findall(rf"\b\w+ \w+ \S+ {re.escape(cidr)}(?: [\w.*-]+)?", step.inputs["stdin"]))


@pytest.mark.parametrize(
    ("step", "release"),
    [("racks-left:firewall", nullcontext), ("racks-left:firewall:pods", with_remote_steps)],
)
def test_flannels_pods_are_trusted_on_its_interfaces_and_services_nowhere(step, release):
    with release():
        graph = declare_stack(
            edited(EXISTING, {"kubeadm": {"pod_cidr": "10.1.0.0/16", "service_cidr": "10.2.0.0/16"}})
        )
    assert lines_with("10.1.0.0/16", graph[step]) == {
        f"pods any - 10.1.0.0/16 {interface}" for interface in ("cni0", "flannel*")
    }
    assert lines_with("10.2.0.0/16", graph[step]) == set()


def test_a_cni_of_ones_own_can_name_its_interfaces():
    assert "mesh*" in Kubeadm(cni={"kind": "none", "interfaces": "mesh*"}).needs().pod_network.interfaces
    for name in "*", 'a" accept', "a-name-that-is-too-long":
        with pytest.raises(ConfigError, match="Give an interface's name"):
            Kubespray(interfaces=[name])


@pytest.mark.parametrize(
    ("variables", "routed"),
    [
        ({}, False),
        ({"calico_vxlan_mode": "CrossSubnet"}, True),
        ({"calico_vxlan_mode": "Never", "calico_ipip_mode": "Always"}, False),
        ({"nat_outgoing": False}, True),
        ({"kube_network_plugin": "flannel"}, False),
        ({"kube_network_plugin": "flannel", "flannel_backend_type": "host-gw"}, True),
        ({"kube_network_plugin": "cilium", "cilium_tunnel_mode": "disabled"}, True),
        ({"kube_network_plugin": "kube-router"}, True),
        ({"kube_network_plugin": "{{ chosen }}"}, True),
    ],
)
def test_kubesprays_variables_say_whether_pods_are_routed(variables, routed):
    assert Kubespray(variables=variables).needs().pod_network.routed == routed
    assert Kubespray(variables=variables, routed=not routed).needs().pod_network.routed != routed


def test_security_groups_admit_no_service_cidr_and_pods_only_while_they_may_be_routed():
    def admitted(config):
        rules = built(config).of_type("SecGroupRule").values()
        return {each.inputs.get("remoteIpPrefix") for each in rules} & {"10.1.0.0/16", "10.2.0.0/16"}

    cidrs = {"pod_cidr": "10.1.0.0/16", "service_cidr": "10.2.0.0/16"}
    kubespray = OPENSTACK | {"program": "kubespray", "name": "spray"}
    assert admitted(OPENSTACK | {"kubeadm": cidrs}) == set()
    assert admitted(kubespray | {"kubespray": cidrs}) == {"10.1.0.0/16"}
    assert admitted(kubespray | {"kubespray": cidrs | {"routed": False}}) == set()


def admissions(graph):
    """The arguments of each step that opens departing hosts to new nodes, by the step's name."""
    steps = {name: step for name, step in graph.items() if name.endswith(":arrivals")}
    return {name: json.loads(step.inputs["stdin"])["arguments"] for name, step in steps.items()}


def test_a_new_node_waits_until_the_hosts_that_any_group_drops_admit_it():
    earlier = built(EXISTING)
    assert admissions(earlier) == admissions(declare_stack(EXISTING, earlier)) == {}
    spare = EXISTING["existing_hosts"]["hosts"]["left"] | {"address": "192.0.2.77"}
    swapped = edited(
        EXISTING, {"existing_hosts.hosts.spare": spare, "pools": {"other": {"nodes": ["spare"]}}}
    )
    graph = declare_stack(swapped, earlier)
    assert admissions(graph) == {"racks-other:arrivals": {"departing": ["left"], "ranges": ["192.0.2.77/32"]}}
    assert "racks-other:arrivals" in graph.waits_for("racks-spare:prepare")
    later = declare_stack(swapped, graph)
    assert (
        later["racks-other:arrivals"].inputs["triggers"] == graph["racks-other:arrivals"].inputs["triggers"]
    )
