"""OpenShift's machines boot from the bastion: an emulated guest, and servers behind a Redfish emulator."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build import debian, openshift
from tests.lab import hypervisors, openshifts
from tests.lab.harness import OPERATORS, connects, eventually, on_host, run

pytestmark = pytest.mark.scenario

SYSTEM = "/redfish/v1/Systems/27946b59-9e44-4fa7-8e91-f3527a1ef094"
GUEST = "192.0.2.221"


@pytest.fixture(scope="module", autouse=True)
def release():
    """Before this process enters the lab, from which it cannot download."""
    return openshift.settings()


@pytest.fixture(scope="module")
def controller(site, tmp_path_factory):
    """OpenStack's sushy-emulator, with one system that is off."""
    import bcrypt

    folder = tmp_path_factory.mktemp("redfish")
    (folder / "users").write_bytes(b"admin:" + bcrypt.hashpw(b"hush 'bmc\"", bcrypt.gensalt(4)))
    (folder / "config").write_text(
        f"SUSHY_EMULATOR_STATE_DIR = '{folder}'\nSUSHY_EMULATOR_AUTH_FILE = '{folder}/users'\n"
    )
    command = [
        Path(sys.executable).parent / "sushy-emulator",
        "--fake",
        "-i",
        SERVICES,
        "-p",
        "8444",
        "--config",
        folder / "config",
    ]
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(folder)}, stderr=subprocess.DEVNULL
    ) as emulator:
        eventually(lambda: connects(SERVICES, 8444))
        yield {"url": f"http://{SERVICES}:8444", "user": "admin", "password": "hush 'bmc\""}
        emulator.terminate()


def system(controller):
    session = requests.Session()
    session.trust_env = False
    return session.get(controller["url"] + SYSTEM, auth=(controller["user"], controller["password"])).json()


def test_machines_are_started_and_a_guest_runs_our_script_up_to_its_kernel(
    release, controller, new_host, new_stack, key
):
    config = hypervisors.config("iron", new_host("iron"), key)
    on_host("iron", hypervisors.BRIDGE)
    servers = {
        name: {"mac": f"02:00:00:00:00:a{number}", "address": f"192.0.2.23{number}"}
        for number, name in enumerate(["control-bootstrap-1", "control-2", "control-3"])
    }
    servers["control-2"]["redfish"] = controller
    sizes = {"small": {"vcpus": 1, "ram_mb": 128, "disk_gb": 1}}
    stack = new_stack("iron")
    stack.configure(
        {
            "program": "openshift",
            "name": "iron",
            "libvirt": config["libvirt"]
            | {"prepare": True, "sizes": sizes, "guests": {"control-1": GUEST}, "servers": servers},
            "bastion": {"node": "iron", "allow_from": OPERATORS, "netboot": True},
            "openshift": release
            | {"domain": "ocp.iron.test", "pull_secret": openshifts.PULL_SECRET, "ready_timeout_seconds": 1},
            "control_plane": {"size": "small", "count": 3},
        }
    )
    assert "control-bootstrap-1 accepts no login" in stack.up(fails=True)
    assert (system(controller)["PowerState"], system(controller)["Boot"]["BootSourceOverrideTarget"]) == (
        "On",
        "Pxe",
    )
    eventually(
        lambda: on_host(
            "iron", f"grep '^{GUEST} .*GET /coreos/kernel .* 200 1048576' /srv/rackwright-boot/access.log"
        ),
        240,
    )

    on_host("iron", "virsh destroy iron-control-1; ip address add 192.0.2.232/32 dev lo")
    ask = "curl -s --interface 192.0.2.232 http://$(hostname -I | cut -d ' ' -f 1):8080"
    assert "coreos.inst.install_dev=/dev/rackwright-only-disk" in on_host("iron", f"{ask}/boot.ipxe")
    live = on_host("iron", f"{ask}/coreos/live.ign")
    assert run(debian.ignition.path / "ignition-validate", "-", input=live, both=True) == ""
    assert "role.ign" in on_host("iron", f"{ask}/config.ign")
    assert on_host("iron", f"{ask}/boot.ipxe") == "#!ipxe\nexit"
    assert "install_dev=/dev/vda " in on_host("iron", f"cat /srv/rackwright-boot/nodes/{GUEST}/boot.ipxe")

    stack.edit({"openshift.install_disks": {"control-3": "/dev/nvme0n1"}})
    stack.up(fails=True)
    assert "coreos.inst.install_dev=/dev/nvme0n1" in on_host("iron", f"{ask}/boot.ipxe")
    stack.destroy()
    assert system(controller)["PowerState"] == "Off"
    on_host("iron", "test ! -e /srv/rackwright-boot")
