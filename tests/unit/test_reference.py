"""The schema for editors, and the reference page."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from stacks.reference.__main__ import ROOT, files
from tests.unit import configs
from tests.unit.configs import OPENSTACK, edited
from tests.unit.test_examples import CONFIGS

SCHEMA = json.loads((ROOT / "stacks/schema.json").read_text())


def admits(config):
    keys = {f"rackwright:{key}": value for key, value in config.items()}
    return Draft202012Validator(SCHEMA).is_valid(
        {"config": keys | {"pulumi:tags": {}}, "encryptionsalt": "x"}
    )


def test_the_generated_files_are_fresh():
    Draft202012Validator.check_schema(SCHEMA)
    assert [file.name for file, text in files().items() if file.read_text() != text] == [], (
        "Run make reference"
    )


def test_every_setting_has_a_description():
    sections = {"config": SCHEMA["properties"]["config"], **SCHEMA["$defs"]}
    settings = {
        f"{name}.{key}": setting
        for name, section in sections.items()
        if name != "file"
        for key, setting in section.get("anyOf", [section])[0].get("properties", {}).items()
    }
    assert len(settings) > 500
    assert [path for path, setting in settings.items() if not setting.get("description")] == []


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_the_schema_admits_an_example(file):
    Draft202012Validator(SCHEMA).validate(yaml.safe_load(file.read_text()))


@pytest.mark.parametrize("name", ["OPENSTACK", "EXISTING", "SALT", "LIBVIRT", "SWARM"])
def test_the_schema_admits_the_configs_of_these_tests(name):
    assert admits(getattr(configs, name))


@pytest.mark.parametrize(
    ("edits", "is_right"),
    [
        ({"pools.general.count": "2", "control_plane.run_workloads": "true"}, True),
        ({"openstack.ssh.private_key": {"secure": "v1:x"}, "bastion.allow_from": [{"secure": "v1:x"}]}, True),
        ({"dns.main": configs.ZONE | {"records": {"name": "@", "type": "mx", "value": "10 mail"}}}, True),
        ({"pools.general.cloud_init": {"file": "init.yaml"}, "kubeadm.cloud_controller": True}, True),
        ({"pools.general.cloud_options": {"root_volume": 20, "networks": "storage"}}, True),
        ({"polls": {}}, False),
        ({"pools.general.cuont": 2}, False),
        ({"pools.general.count": "two"}, False),
        ({"pools.general.count": 2001}, False),
        ({"pools.general.cloud_options": {"flavour": 1}}, False),
        ({"control_plane.endpoint": {"kind": "elb"}}, False),
        ({"kubeadm.version": 1.30}, False),
    ],
    ids=str,
)
def test_the_schema_tells_right_from_wrong(edits, is_right):
    assert admits(edited(OPENSTACK, edits)) == is_right
