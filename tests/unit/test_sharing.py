"""Stacks that share a project and a zone: quotas, limits, subdomains, and config that is secret."""

import json
from importlib.util import find_spec

import pytest
import yaml

from rackwright.clouds.openstack.api import Api
from rackwright.config import extras
from rackwright.config.documents import load_yaml
from tests.unit.configs import OPENSTACK, ZONE, edited
from tests.unit.mocks import built, declare_stack, refusal

SMALL = edited(OPENSTACK, {"control_plane.count": 1})


@pytest.fixture
def quota(monkeypatch):
    def give(ports=-1, **absolute):
        answer = {"limits": {"absolute": absolute}, "quota": {"port": {"limit": ports, "used": 1}}}
        monkeypatch.setattr(Api, "read", lambda self, service, path: answer)

    return give


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        (
            {"maxTotalCores": 10, "totalCoresUsed": 3},
            "cores is 10, with 3 in use. As far as prod-general-2, this run needs 8",
        ),
        ({"maxTotalRAMSize": 0}, "ram is 0"),
        ({"maxTotalVolumeGigabytes": 59}, "needs 60 more"),
        ({"ports": 5}, "port is 5"),
    ],
)
def test_a_run_beyond_the_quota_is_refused(quota, limits, said):
    quota(**limits)
    disks = {"pools.general.volumes.data.size_gb": 10, "pools.general.cloud_options.root_volume": 20}
    assert said in refusal(edited(SMALL, disks))


def test_only_what_is_new_counts_against_the_quota(quota):
    earlier, grown = built(SMALL), edited(SMALL, {"pools.general.count": 3})
    quota(maxTotalInstances=5, totalInstancesUsed=4)
    assert "prod-general-3" in declare_stack(grown, earlier)
    quota(maxTotalInstances=2, totalInstancesUsed=4)
    assert "prod-general-2" in declare_stack(SMALL, earlier)
    assert "needs 1 more" in refusal(grown, earlier)


def test_too_many_nodes_are_refused():
    assert "2502 nodes" in refusal(edited(SMALL, {"pools.a": {"count": 1500}, "pools.b": {"count": 999}}))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("&a [*a]", "are recursive"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)),
            "expand to more than",
        ),
        ("[" * 5000, "too deeply"),
    ],
    ids=["cycle", "repeats", "depth"],
)
def test_yaml_without_end_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        load_yaml(text)


def test_a_subdomain_holds_every_name():
    zone = ZONE | {"subdomain": "Staging", "components": ["bastion", "control", "general"]}
    zone["records"] = {"name": "@", "type": "TXT", "value": "x"}
    graph = built(edited(SMALL, {"dns.main": zone}))
    names = [name.split(":")[1] for name in graph if name.startswith("main:") and name != "main:zone"]
    assert sorted(names) == [
        f"{each}staging.example.org" for each in ("api.", "bastion.", "general-1.", "general-2.", "")
    ]
    assert json.loads(graph["main:zone"].inputs["stdin"])["domain"] == "example.org"
    zone["records"] = {"name": "www.example.org", "type": "TXT", "value": "x"}
    assert "not below staging.example.org" in refusal(edited(SMALL, {"dns.main": zone}))


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: name != "botocore" and find_spec(name))
    said = refusal(edited(SMALL, {"dns.main": {"domain": "example.org", "route53": {}}}))
    assert "pip install 'rackwright[route53]'" in said


def test_secret_config_is_in_no_name_and_no_input(tmp_path, monkeypatch):
    hidden = {"secure": "v1:x"}
    stored = {
        "rackwright:bastion": {"allow_from": [hidden]},
        "rackwright:openstack": {"tags": ["open", hidden]},
    }
    (tmp_path / "Pulumi.test.yaml").write_text(yaml.safe_dump({"config": stored}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PULUMI_CONFIG_SECRET_KEYS", json.dumps(list(stored)))
    graph = declare_stack(edited(SMALL, {"openstack.tags": ["open", "planted"]}))
    visible = "".join(name + each.visible for name, each in graph.items())
    assert [each for each in ("198.51.100.", "planted", '"open"') if each in visible] == ['"open"']
    assert "planted" in graph["prod-bastion"].inputs["tags"]
