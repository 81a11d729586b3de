"""Config as people type it, and what is said when it is wrong."""

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from rackwright.remote.login import Ssh
from tests.unit.configs import EXISTING, OPENSTACK, edited
from tests.unit.mocks import built, refusal

RSA = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAAgQC7vbqajDw4o6gJy8UtmIbkcpnkO3Kwc4qsEnSZp/TR+fQi62F79RHWmwKOtFmwteURgLbj7D/WGuNLGOfa/2vse3G2eHnHl5CB8ruRX9fBl/KgwCVr2JaEuUm66bBQeP5XeBotdR4cvX38uPYivCDdPjJ1QWPdspTBKcxeFbccDw=="  # noqa: E501


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({"control_plane.count": 2}, "rackwright:control_plane.count: got 2. Use 1, 3 or 5 control nodes"),
        ({"pools.general.cuont": 2}, "pools.general.cuont: there is no such setting. Did you mean count?"),
        ({"polls": {"a": {}}}, "rackwright:polls: there is no such setting. Did you mean pools?"),
        ({"pools.general.count": None}, "pools.general: Give count or nodes"),
        ({"pools.general.count": 5000}, "less than or equal to 2000"),
        ({"pools.general.nodes": ["a"]}, "Give count or nodes, not both"),
        ({"bastion.allow_from": None}, "bastion.allow_from: this setting is required"),
        ({"bastion.allow_from": ["10.0.0.5/24"]}, "Write 10.0.0.0/24 for the whole network, or 10.0.0.5/32"),
        ({"kubeadm.version": 1.3}, "Put it in quotes"),
        ({"kubeadm.version": "1.36"}, "Give a full version"),
        ({"kubeadm.pod_cidr": "10.42.0.0/16"}, "10.42.0.0/16 overlaps the nodes' 10.42.0.0/20"),
        ({"kubeadm.pod_cidr": "10.96.0.0/16"}, "overlaps service_cidr"),
        ({"pools.general.taints": ["gpu"]}, "Write it as key=value:NoSchedule"),
        ({"pools.general.cloud_init": "#!/bin/sh\nls"}, "A shell script belongs in its runcmd"),
        ({"pools.general.cloud_options": {"flavour": 1}}, "cloud_options.flavour: there is no such setting"),
        ({"pools.general.image": "debian12"}, "there is no image 'debian12'. There are: "),
        ({"pools.general.size": None}, "general.size: name a flavor"),
        ({"openstack.external_network": "ext"}, "got 'ext', which is none of these: public"),
        ({"pools.more": {"size": "small", "nodes": ["general-1"]}}, "general-1 is in general already"),
        ({"pools.control": {"size": "small", "nodes": ["x"]}}, "Rename"),
        ({"program": "mesos"}, "rackwright:program: got 'mesos'"),
        ({"name": "[prod"}, "rackwright:name: got '[prod'"),
    ],
    ids=str,
)
def test_a_mistake_is_named_with_its_path_and_its_fix(edits, said):
    assert said in refusal(edited(OPENSTACK, edits))


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({"pools.work.nodes": ["lefft"]}, "has no host named lefft"),
        ({"existing_hosts.hosts.left.host_key": RSA}, "ssh_host_ed25519_key.pub"),
        ({"existing_hosts.hosts.left.address": "192.0.2.10"}, "192.0.2.10 is given twice"),
        ({"control_plane.endpoint": "octavia"}, "ExistingHosts has no load balancer"),
        ({"control_plane.endpoint": None}, "give a free address"),
        ({"kubeadm.cloud_controller": True}, "need an OpenStack cloud"),
        ({"pools.work.volumes": {"data": {"size_gb": 1}}}, "Rackwright does not boot an existing host"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_mistake_on_existing_hosts(edits, said):
    assert said in refusal(edited(EXISTING, edits))


def test_all_mistakes_are_shown_together_and_no_secret_among_them():
    edits = {
        "control_plane.count": 4,
        "pools.general.labels": {"a b": "c"},
        "openstack.ssh": {"private_key": "planted", "privat_key": "planted"},
        "openstack.site": {"proxy": "user:planted@proxy"},
    }
    said = refusal(edited(OPENSTACK, edits))
    assert said.startswith("The config has 5 problems")
    assert "planted" not in said


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"pools.general.count": "2", "control_plane.count": " 3"}, {}),
        ({"bastion": {"Size": "small ", "allowFrom": "198.51.100.0/24"}}, {}),
        ({"kubeadm.cloud_controller": "false"}, {}),
        ({"kubeadm.cloud_controller": "true"}, {"kubeadm.cloud_controller": True}),
        ({"control_plane.anti_affinity": "false"}, {"control_plane.anti_affinity": "none"}),
        ({"control_plane.anti_affinity": "Hard"}, {"control_plane.anti_affinity": "hard"}),
        ({"kubeadm.version": "v1.35.0"}, {"kubeadm.version": "1.35.0"}),
        ({"control_plane.endpoint": "Floating_IP"}, {}),
        (
            {"pools.general.labels": {"gpu": True, "rack": 7}},
            {"pools.general.labels": {"gpu": "true", "rack": "7"}},
        ),
        (
            {"pools.general.cloud_init": "#cloud-config\r\nruncmd: [ls]\r\n"},
            {"pools.general.cloud_init": {"runcmd": ["ls"]}},
        ),
    ],
    ids=str,
)
def test_other_spellings_give_the_same_stack(typed, clean):
    one, other = (built(edited(OPENSTACK, edits)) for edits in (typed, clean))
    assert {name: each.inputs for name, each in one.items()} == {
        name: each.inputs for name, each in other.items()
    }


def test_a_pasted_private_key_loses_its_stray_spaces():
    key = (
        Ed25519PrivateKey.generate()
        .private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
        .decode()
    )
    assert Ssh(private_key=key.strip().replace("\n", " \r\n  ")).private_key == key
