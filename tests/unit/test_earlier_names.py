"""The imports, names and script paths of release 0.2.0 still work."""

import importlib

import pytest

from rackwright.remote import Script

NAMES = {
    "backup": "Backup Backups",
    "clouds.base": "Balancer Cloud Firewall Frontage Machine Request Rule Seat",
    "clouds.boot": "CloudInit Ignition Ipxe",
    "distribution": "Cluster Distribution Formation Founding",
    "entry": "JumpHost",
    "extras": "require",
    "group": "Group",
    "login": "Login Ssh",
    "membership": "CustomStep Taint",
    "needs": "Flow Listener Needs",
    "node_plan": "NodePlan Volume",
    "remote": "Farewell",
    "remote.first_contact": "ThrowawayKey pin",
    "site": "PACKAGES Site",
    "subnet": "Subnet",
    "traffic": "CONTROL WORKERS tcp udp",
}


@pytest.mark.parametrize("module", NAMES)
def test_a_module_still_has_its_names(module):
    imported = importlib.import_module(f"rackwright.{module}")
    assert [name for name in NAMES[module].split() if not hasattr(imported, name)] == []


@pytest.mark.parametrize(
    ("earlier", "present"),
    [
        ("scripts/packages.sh", "remote/scripts/packages.sh"),
        ("backup/store.sh", "services/backup/scripts/store.sh"),
        ("clouds/existing/claim.sh", "clouds/existing/scripts/claim.sh"),
        ("kubeadm/scripts/api.sh", "distributions/kubeadm/scripts/api.sh"),
        ("swarm/scripts/backup.sh", "distributions/swarm/scripts/backup.sh"),
        ("openshift/scripts/registry.sh", "addons/openshift/scripts/registry.sh"),
    ],
)
def test_a_script_is_found_under_its_earlier_path(earlier, present):
    assert Script.packaged(earlier).text == Script.packaged(present).text
