"""A Salt master that also runs certbot is lost, and its successor takes over its keys and certificates."""

import json

import pytest
import yaml

from tests.lab import released, stores
from tests.lab.harness import OPERATORS, await_boot, eventually, lab, on_host
from tests.lab.zones import ACME, new_zone

pytestmark = pytest.mark.scenario

ACCOUNTS = "cat /var/lib/rackwright/certbot-web/*/accounts/*/*/*/private_key.json"


@pytest.fixture(scope="module")
def store(site):
    with stores.s3("salt", {"KEY"}) as endpoint:
        yield endpoint


def test_a_reinstalled_master_keeps_its_identity(store, new_stack, new_host, key):
    hosts, stack = {name: new_host(name) for name in ("chief", "hand-1")}, new_stack("keep")
    backup = stores.s3_backup(store, "salt", "KEY")
    stack.configure(
        {
            "program": "salt",
            "name": "keep",
            "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(key)}}},
            "salt_master": {"node": "chief", "allow_from": OPERATORS, "backup": backup},
            "minions": {"hand": {"count": 1}},
            "dns": {"main": new_zone("kept.test")},
            "certbot": {
                "web": {"directory": ACME, "certificates": {"hand-1": "kept.test"}, "backup": backup}
            },
        }
    )
    for name in hosts:
        await_boot(name)
    stack.up()
    released.record(stack, "salt")

    def identity():
        certificate = on_host("chief", "cat /etc/salt/file_tree_pillar/hosts/hand-1/cert.pem")
        return stack.outputs()["salt_fingerprint"], on_host("chief", ACCOUNTS), certificate

    before = identity()
    lab("host", "remove", "chief")
    fresh = yaml.safe_load(lab("host", "add", "chief", f"{key}.pub"))["chief"]
    await_boot("chief")
    assert stack.repair() == {"existing_hosts.hosts.chief.host_key": fresh["host_key"]}
    assert identity() == before
    ping = "salt --out=json --static --timeout=20 '*' test.ping"
    eventually(lambda: json.loads(on_host("chief", ping)) == {"chief": True, "hand-1": True})
    stack.status()
    lab("host", "kill", "chief")
    stack.destroy()
