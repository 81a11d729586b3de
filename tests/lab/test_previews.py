"""What a preview refuses or accepts, checked against the real OpenStack services and the real kubeadm."""

import io
import json
import re
import subprocess

import pytest
import yaml

from rackwright.distributions.kubeadm.schemas import fields_of
from rackwright_lab.build.conda import kubernetes
from tests.lab.harness import OPERATORS, VERSION, inventory, lab
from tests.unit.configs import edited

CONFIG = {
    "name": "seen",
    "openstack": {"image": "debian-12"},
    "kubeadm": {"version": VERSION},
    "control_plane": {"size": "m1.small", "allow_from": OPERATORS},
}
LATER_FIELDS = {"defaultPodSysctls", "memoryReservationPolicy", "tlsCurvePreferences"}
"""The kubelet's fields that are newer than the lab's Kubernetes."""


@pytest.fixture(scope="module")
def stack(new_stack):
    return new_stack("previewed")


def new_image(admin, name, **properties):
    data = io.BytesIO(bytes(4096))
    formats = {"disk_format": "raw", "container_format": "bare"}
    made = admin.image.create_image(
        name, data=data, validate_checksum=False, allow_duplicates=True, **formats
    )
    return admin.image.update_image(made, **properties).id


def test_glance_finds_hidden_and_community_images_and_names_with_a_colon(stack, admin):
    ids = {
        new_image(admin, "debian:13", visibility="public"),
        new_image(admin, "debian-old", visibility="public", is_hidden=True),
        (shared := new_image(admin, "debian-shared", visibility="community")),
    }
    nodes = {"a": {"image": "debian:13"}, "b": {"image": "debian-old"}, "c": {"image": shared}}
    stack.configure(edited(CONFIG, {"control_plane.nodes": nodes}))
    steps = json.loads(stack.pulumi("preview", "--json"))["steps"]
    assert {
        each["newState"]["inputs"]["imageId"] for each in steps if "instance:Instance" in each["urn"]
    } == ids


def test_all_that_the_cloud_would_refuse_is_shown_together(stack, admin, cloud):
    new_image(admin, "debian-large", visibility="public", min_disk=50)
    other = cloud.network.create_security_group(
        name="seen-control", description="Made by Rackwright for seen"
    )
    before = inventory(cloud)
    edits = {
        "openstack.image": "debian-large",
        "control_plane.allow_from": "100.200.0.0/24",
        "control_plane.endpoint": {"kind": "octavia", "provider": "ovn"},
        "control_plane.cloud_options.key_name": "mine",
        "control_plane.volumes.data": {"size_gb": 1, "type": "fast"},
        "pools.many": {"count": 101, "size": "m1.smal", "anti_affinity": "soft"},
        "openstack.check_quota": False,
    }
    stack.configure(edited(CONFIG, edits))
    said = stack.up("--skip-preview", fails=True)
    for line in (
        "another stack in this project has this name",
        "the image needs a disk of 50 GB, but m1.small has 20",
        "leaves out this machine's address, 198.51.100.1,",
        "got 'ovn', but Octavia has only lab",
        "you have no key pair 'mine'",
        "Cinder has no type 'fast'",
        "there is no flavor 'm1.smal'. There are: m1.small",
        "a server group may have 100 servers",
    ):
        assert line in said
    assert inventory(cloud) == before
    cloud.network.delete_security_group(other)


def sample(schema):
    """A value of that type, with every field set."""
    if isinstance(schema, dict):
        return {key: sample(each) for key, each in schema.items() if key not in LATER_FIELDS}
    if isinstance(schema, list):
        return [sample(schema[0])]
    known = {"integer": 1, "number": 0.5, "boolean": True, "duration": "1s", "any": None}
    return (known | {"flags": [{"name": "a", "value": "b"}]}).get(schema, schema.partition("|")[0])


@pytest.mark.parametrize(
    ("kind", "group"),
    [
        ("ClusterConfiguration", "kubeadm.k8s.io/v1beta4"),
        ("KubeletConfiguration", "kubelet.config.k8s.io/v1beta1"),
        ("KubeProxyConfiguration", "kubeproxy.config.k8s.io/v1alpha1"),
    ],
)
@pytest.mark.usefixtures("site")
def test_kubeadm_knows_every_field_with_the_type_that_the_preview_demands(tmp_path, kind, group):
    def complaints(**more):
        head = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
        documents = {
            "InitConfiguration": head | {"localAPIEndpoint": {"advertiseAddress": "192.0.2.1"}},
            "ClusterConfiguration": head | {"kubernetesVersion": VERSION},
        }
        documents[kind] = documents.get(kind, {}) | {"apiVersion": group} | sample(fields_of(kind)) | more
        (file := tmp_path / "config.yaml").write_text(
            yaml.safe_dump_all(each | {"kind": name} for name, each in documents.items())
        )
        command = [kubernetes.path / "bin/kubeadm", "config", "validate", "--config", file]
        # The made-up values may be invalid. Only the fields and their types count.
        return re.findall(
            "unknown field.*|cannot unmarshal.*",
            subprocess.run(command, capture_output=True, text=True).stderr,
        )

    assert complaints() == []
    assert complaints(madeUp=1)


@pytest.mark.usefixtures("site")
def test_names_resolve_under_exec_and_curl_trusts_the_labs_cas():
    assert "newOrder" in lab("exec", "--", "curl", "-fsS", "https://acme.lab.test:14000/dir")
