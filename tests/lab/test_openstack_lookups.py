"""Every key of a filter, against the real Neutron."""

import pytest

from rackwright import ConfigError
from rackwright.clouds.openstack.api import Api
from rackwright.clouds.openstack.lookup import Lookup
from rackwright.clouds.openstack.references import Network, SecurityGroup
from rackwright_lab import paths

TAGS = {"a": ["all", "red"], "b": ["all", "red", "big"], "c": ["all", "blue"]}
CASES = [
    ({"tags": "red,big"}, "b"),
    ({"TagsAny": ["big", "blue"]}, "bc"),
    ({"tags": "all", "notTags": "red,big"}, "ac"),
    ({"tags": "all", "NotTagsAny": "big,blue"}, "a"),
    ({"tags": "all", "sortKey": "name", "sortDir": "DESC", "limit": 2}, "bc"),
    ({"tags": "all", "sortKey": "name", "marker": "{a}"}, "bc"),
    ({"tags": "all", "projectId": "{project}"}, "abc"),
    ({"tags": "all", "TenantID": "{project}"}, "abc"),
    ({"id": "{c}"}, "c"),
    ({"name": "b"}, "b"),
]


@pytest.fixture(scope="module")
def lookup(cloud, os_cloud):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OS_CLIENT_CONFIG_FILE", str(paths.CLOUDS_YAML))
        yield Lookup(Api("cloud", {"cloud": os_cloud}), "ours")


@pytest.fixture(scope="module")
def networks(cloud):
    made = {name: cloud.network.create_network(name=name, is_admin_state_up=name != "c") for name in TAGS}
    for name, network in made.items():
        cloud.network.set_tags(network, TAGS[name])
    yield {name: network.id for name, network in made.items()}
    for network in made.values():
        cloud.network.delete_network(network)


@pytest.fixture(scope="module")
def groups(cloud):
    made = {name: cloud.network.create_security_group(name=name) for name in TAGS}
    for name, group in made.items():
        cloud.network.set_tags(group, TAGS[name])
    yield {name: group.id for name, group in made.items()}
    for group in made.values():
        cloud.network.delete_security_group(group)


def filled(selection, ids, cloud):
    return {
        key: value.format(**ids, project=cloud.current_project_id) if isinstance(value, str) else value
        for key, value in selection.items()
    }


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        *CASES,
        ({"tags": "all", "adminStateUp": False}, "c"),
        ({"tags": "all", "status": "active", "shared": False}, "abc"),
    ],
    ids=str,
)
def test_network_filters(lookup, networks, cloud, selection, expected):
    found = lookup.networks(Network(filter=filled(selection, networks, cloud)), "path")
    assert {each.network_id for each in found} == {networks[name] for name in expected}


@pytest.mark.parametrize(("selection", "expected"), CASES, ids=str)
def test_security_group_filters(lookup, groups, cloud, selection, expected):
    found = lookup.security_groups(SecurityGroup(filter=filled(selection, groups, cloud)), "path")
    assert set(found) == {groups[name] for name in expected}


def test_a_shared_network_is_found(lookup, cloud):
    (found,) = lookup.networks(Network(filter={"shared": True}), "path")
    assert found.network_id == cloud.network.find_network("provider").id


def test_name_and_filter_must_both_match_and_no_match_shows_them(lookup, groups):
    assert lookup.security_groups(SecurityGroup(name="a", filter={"tags": "red"}), "path") == [groups["a"]]
    with pytest.raises(ConfigError, match=r"path: none of the security groups matches .*'a'.*blue"):
        lookup.security_groups(SecurityGroup(name="a", filter={"tags": "blue"}), "path")
