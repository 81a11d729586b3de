"""The OpenStack cloud's other shapes, with a distribution that only serves its host name."""

from http.client import HTTPConnection

import pytest

from rackwright_lab.addresses import PRIVATE_MIRROR, STRANGER
from rackwright_lab.cloud import services
from rackwright_lab.site import pki
from tests.lab.harness import (
    OPERATORS,
    await_boot,
    connects,
    eventually,
    host_connects,
    inventory,
    lab,
    on_host,
)

# sshd answers with a key that we do not know. Only after a step has met that key does cloud-init place ours.
pytestmark = pytest.mark.long

EARLY_SSHD = """
ssh-keygen -A; mkdir -p /run/sshd
/usr/sbin/sshd -D -E /var/log/early &
until grep -qs 'Connection closed' /var/log/early; do sleep 1; done
sleep 5; kill $!
"""


def page(address, source="0.0.0.0"):
    try:
        connection = HTTPConnection(address, 8080, timeout=3, source_address=(source, 0))
        connection.request("GET", "/")
        return connection.getresponse().read().decode().strip()
    except OSError:
        return None


@pytest.fixture
def unchanged_afterwards(cloud):
    before = inventory(cloud)
    yield
    eventually(lambda: inventory(cloud) == before, 30)


@pytest.mark.usefixtures("unchanged_afterwards")
def test_octavia_in_front_of_nodes_that_are_slow_to_place_their_keys(new_stack, cloud):
    stack = new_stack("octavia", "plain")
    rule = {"ports": 9000, "remote": "bastion"}
    config = {
        "name": "lb",
        "openstack": {"image": "debian-12", "ssh": {"user": "root"}},
        "bastion": {"size": "m1.small", "allow_from": OPERATORS},
        "control_plane": {
            "size": "m1.small",
            "count": 3,
            "anti_affinity": "hard",
            "endpoint": "octavia",
            "cloud_init": {"bootcmd": [EARLY_SSHD]},
            "volumes": {"kept": {"size_gb": 1, "mount": "/srv/kept"}},
            "rules": [rule, rule, {"protocol": "any", "remote": "0.0.0.0/0", "direction": "egress"}],
        },
    }
    stack.configure(config)
    stack.up()
    assert "Connection closed" in on_host("lb-control-1", "cat /var/log/early")
    outputs = stack.outputs()
    eventually(
        lambda: {page(outputs["endpoint"]) for _ in range(6)} == {"control-1", "control-2", "control-3"}
    )
    assert page(outputs["endpoint"], STRANGER) is None

    node = outputs["control_nodes"]["control-1"]
    on_host("lb-control-1", "for port in 9000 9001; do systemd-run python3 -m http.server $port; done")
    eventually(lambda: host_connects("lb-control-1", node, 9001) and host_connects("lb-bastion", node, 9000))
    assert not host_connects("lb-bastion", node, 9001)
    stack.up("--expect-no-changes", "--refresh")

    servers = inventory(cloud)["servers"]
    config["openstack"] |= {
        "tags": ["later"],
        "site": {"ca_certificates": {"file": str(pki.PRIVATE.certificate)}},
    }
    config["control_plane"]["rules"] = [rule | {"ports": 9001}]
    config["control_plane"]["volumes"]["kept"]["size_gb"] = 2
    stack.configure(config)
    stack.up()
    assert inventory(cloud)["servers"] == servers
    assert "later" in cloud.compute.find_server("lb-control-1", details=True).tags
    assert [host_connects("lb-bastion", node, port) for port in (9000, 9001)] == [False, True]
    assert on_host("lb-control-1", "findmnt -no FSTYPE /srv/kept") == "ext4"
    on_host("lb-control-1", f"curl -fsS https://{PRIVATE_MIRROR}/")

    stack.destroy()
    kept = [volume for volume in cloud.block_storage.volumes() if volume.name.endswith("-kept")]
    assert [volume.size for volume in kept] == [2, 2, 2]
    for volume in kept:
        cloud.block_storage.delete_volume(volume)


@pytest.mark.usefixtures("unchanged_afterwards")
def test_a_provider_network_behind_the_sites_jump_host_with_an_application_credential(
    new_stack, cloud, new_host, key
):
    jump = new_host("site-jump")
    await_boot("site-jump")
    credential = cloud.identity.create_application_credential(cloud.current_user_id, name="own")
    stack = new_stack("provider", "plain")
    stack.env = {
        "OS_CLOUD": "",
        "OS_CLIENT_CONFIG_FILE": "/nonexistent",
        "OS_AUTH_TYPE": "v3applicationcredential",
        "OS_AUTH_URL": services.KEYSTONE.public_url,
        "OS_APPLICATION_CREDENTIAL_ID": credential.id,
        "OS_APPLICATION_CREDENTIAL_SECRET": credential.secret,
        "OS_CACERT": pki.PRIVATE.certificate,
        "CLUSTER_API_OPENSTACK_INSTANCE_CREATE_TIMEOUT": 7,
    }
    config = {
        "name": "flat",
        "openstack": {
            "image": "debian-12",
            "network": "provider",
            "disable_server_tags": True,
            "ssh": {"private_key": {"file": str(key)}},
        },
        "jump_host": jump | {"user": "debian"},
        "control_plane": {"size": "m1.small", "allow_from": OPERATORS},
    }
    before = inventory(cloud)
    stack.configure(config)
    assert "flat.network: it belongs to another project" in stack.pulumi("preview", fails=True)
    config["openstack"]["address_pairs_allowed"] = True
    stack.configure(config)
    assert "allowed_address_pairs:ip_address))) is disallowed by policy" in stack.up(fails=True)
    config["control_plane"]["endpoint"] = "octavia"
    stack.configure(config)
    stack.up()
    after = inventory(cloud)
    assert [after[kind] == before[kind] for kind in ("networks", "routers", "addresses")] == [
        True,
        True,
        True,
    ]
    assert cloud.compute.find_server("flat-control-1", details=True).tags == []
    assert '"create": 420' in stack.state_in_clear()
    outputs = stack.outputs()
    assert eventually(lambda: page(outputs["endpoint"])) == "control-1"
    assert not connects(outputs["control_nodes"]["control-1"], 22)

    lab("host", "kill", "flat-control-1")
    stack.destroy()
    stack.env = {}
    cloud.identity.delete_application_credential(cloud.current_user_id, credential)
