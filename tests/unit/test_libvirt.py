"""Guests, and the machines that a bastion installs."""

import pytest

from tests.unit.configs import LIBVIRT, OPENSTACK, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, refusal

OTHER = {"address": "192.0.2.11", "host_key": HOST_KEY}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"libvirt.network.vlan": 102}, "needs open_vswitch"),
        ({"libvirt.guests.salt": "10.0.1.5"}, "outside 10.0.0.0/24"),
        ({"libvirt.guests.salt": "10.0.0.1"}, "the network itself uses"),
        ({"libvirt.guests.more": "10.0.0.5"}, "given twice"),
        ({"libvirt.guests.salt": {"address": "10.0.0.5", "mac": 41135167355}}, "in quotes"),
        ({"libvirt.guests.salt": {"address": "10.0.0.5", "mac": "01:00:5e:00:00:01"}}, "unicast"),
        ({"libvirt.images.debian": "http://images.test/a"}, "checksum"),
        ({"libvirt.hosts.other": OTHER}, "home.hypervisor: Name one of: metal, other"),
        ({"libvirt.ssh": None}, "need an SSH key"),
        ({"salt_master.size": "huge"}, "Name one of: small"),
        ({"salt_master.volumes": {"data": {"size_gb": 1}}}, "one disk"),
        ({"salt_master.node": "stray"}, "Name nodes from: metal, salt"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(edits, cause):
    assert cause in refusal(edited(LIBVIRT, edits))


def test_openstack_allows_no_netboot():
    assert "lets no machine answer DHCP" in refusal(edited(OPENSTACK, {"bastion.netboot": True}))


def test_no_edit_touches_a_running_guest():
    before = built(LIBVIRT)
    edits = {"libvirt.sizes.small.vcpus": 2, "libvirt.images.debian": "https://images.test/new.qcow2"}
    after = declare_stack(edited(LIBVIRT, edits), before)
    assert after.changes_since(before) == {}
    assert ["salt is out of date (image, size)" in each for each in after.warnings] == [True]


@pytest.mark.parametrize(
    "edits",
    [{"libvirt.guests.salt": "10.0.0.6"}, {"libvirt.hosts.other": OTHER, "libvirt.hypervisor": "other"}],
)
def test_a_guest_cannot_be_moved(edits):
    assert "cannot be changed" in refusal(edited(LIBVIRT, edits), built(LIBVIRT))


def test_a_new_host_key_of_the_hypervisor_deletes_no_guest():
    graph = built(LIBVIRT)
    assert HOST_KEY not in str(graph["home-salt:removal"].inputs["triggers"])
    assert graph["home-salt:removal"].inputs["triggers"] == graph["home-salt:domain"].inputs["triggers"][:1]


def test_a_pxe_guest_starts_once_the_bastion_knows_it():
    bastion = {"node": "metal", "allow_from": "198.51.100.0/24", "netboot": True}
    graph = declare_stack(edited(LIBVIRT, {"bastion": bastion, "salt_master.image": "pxe"}))
    assert "bastion:netboot:machine:salt" in graph.waits_for("home-salt:domain")
    assert "52-54-00-00-00-05" in graph["bastion:netboot:machine:salt"].inputs["stdin"]
