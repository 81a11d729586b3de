"""A pod may reach the node ports of every node, unless its cluster was created without that."""

from unittest.mock import patch

import pytest

from tests.unit.configs import EXISTING, OPENSTACK, edited
from tests.unit.mocks import built, declare_stack

PLAIN = edited(OPENSTACK, {"kubeadm.cloud_controller": False})


def node_port_rules(graph):
    rules = graph.of_type("SecGroupRule").values()
    return [rule.inputs for rule in rules if rule.inputs.get("portRangeMin") == 30000]


def test_each_role_admits_both_roles():
    rules = node_port_rules(built(PLAIN))
    groups = {rule["securityGroupId"] for rule in rules}
    assert len(groups) == 2
    assert sorted(
        (rule["securityGroupId"], rule["remoteGroupId"], rule["protocol"]) for rule in rules
    ) == sorted(
        (target, source, protocol) for target in groups for source in groups for protocol in ("tcp", "udp")
    )


def test_a_rule_of_ones_own_is_not_made_twice():
    own = {"control_plane.rules": {"ports": "30000-32767", "remote": ["control", "workers"]}}
    assert len(node_port_rules(built(edited(PLAIN, own)))) == len(node_port_rules(built(PLAIN)))


@pytest.mark.parametrize("config", [PLAIN, EXISTING], ids=["openstack", "existing"])
def test_a_running_cluster_keeps_the_firewall_that_it_was_created_with(config):
    with patch("rackwright.distributions.kubeadm.distribution.node_port_flows", return_value=[]):
        older = declare_stack(config)
    newer = declare_stack(config)
    assert newer.changes_since(older) != {}
    for graph in older, newer:
        assert declare_stack(config, graph).changes_since(graph) == {}
