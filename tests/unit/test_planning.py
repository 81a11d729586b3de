"""Properties of the pure planning code."""

from collections import Counter
from operator import add
from string import ascii_lowercase, digits

from hypothesis import given
from hypothesis import strategies as st

from rackwright.model.node_plan import GroupSettings, plan_nodes
from rackwright.model.traffic import FirewallRule

names = st.builds(add, st.sampled_from(ascii_lowercase), st.text(ascii_lowercase + digits, max_size=5))
zones = st.lists(names, unique=True, max_size=4)


def placed(**settings):
    return {node.name: node.settings.zone for node in plan_nodes("pool", GroupSettings(**settings))}


@given(st.lists(names, unique=True, min_size=1), zones, st.data())
def test_no_node_depends_on_which_others_exist_or_on_their_order(nodes, zones, data):
    some = data.draw(st.lists(st.sampled_from(nodes), unique=True))
    assert placed(nodes=some, zones=zones).items() <= placed(nodes=nodes, zones=zones).items()


@given(st.integers(0, 60), zones)
def test_a_count_is_a_list_of_names_spread_evenly_over_the_zones(count, zones):
    plan = placed(count=count, zones=zones)
    assert plan == placed(nodes=[f"pool-{number + 1}" for number in range(count)], zones=zones)
    per_zone = [Counter(plan.values())[zone] for zone in zones or [None]]
    assert sum(per_zone) == count
    assert max(per_zone) - min(per_zone) <= 1


@given(st.integers(1, 65535), st.integers(1, 65535), st.sampled_from(["{}-{}", "{}:{}", " {} - {} "]))
def test_a_port_range_has_one_normal_form(one, other, form):
    first, last = sorted([one, other])
    (traffic,) = FirewallRule(protocol="17", ports=form.format(first, last), remote="workers").traffic
    assert (traffic.protocol, traffic.ports or (1, 65535)) == ("udp", (first, last))
    assert FirewallRule(protocol="UDP", ports=traffic.port_text or (), remote="workers").traffic == [traffic]
