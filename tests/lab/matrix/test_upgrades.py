"""One cluster on Debian 13 goes through every current release. Each test takes it as the last left it."""

import pytest

from rackwright_lab.requirements import Requirements
from tests.lab import shop as shops
from tests.lab.harness import OPERATORS, VERSION, floating_address, on_host

RELEASES = ("1.35.4", "1.36.8", "1.37.2")
REQUIREMENTS = Requirements().plus(["debian-13"], RELEASES)
CONTROL, GENERAL = ["control-1", "control-2", "control-3"], ["general-1", "general-2"]


@pytest.fixture(scope="module")
def stack(new_stack):
    stack = new_stack("climb")
    stack.configure(
        {
            "name": "climb",
            "openstack": {"image": "debian-13"},
            "bastion": {"size": "m1.small", "allow_from": OPERATORS},
            "kubeadm": {"version": VERSION},
            "control_plane": {"size": "m1.medium", "nodes": CONTROL},
            "pools": {
                "general": {
                    "size": "m1.small",
                    "nodes": GENERAL,
                    "cloud_options": {"floating_ip": True},
                    "rules": {"ports": shops.PORT, "remote": OPERATORS},
                }
            },
        }
    )
    stack.up()
    return stack


@pytest.fixture(scope="module")
def shop(stack, cloud):
    with shops.Shop(stack, [floating_address(cloud, f"climb-{node}") for node in GENERAL]) as shop:
        yield shop


@pytest.mark.parametrize("version", RELEASES)
def test_upgrade(stack, shop, version):
    """A cluster that began on 1.34.3 is upgraded to {version}, and its workload answers throughout."""
    stack.edit({"kubeadm.version": version})
    stack.up()
    kubelets = {node["status"]["nodeInfo"]["kubeletVersion"] for node in stack.nodes().values()}
    assert kubelets == {f"v{version}"}
    for node in CONTROL:
        served = on_host(f"climb-{node}", "curl -sk https://127.0.0.1:6443/version")
        assert f'"gitVersion": "v{version}"' in served
    shop.assert_whole(*CONTROL, *GENERAL)
