"""The OpenShift stack's graph, its refusals, and its pure parts."""

import base64
import ipaddress
import json
import os
import subprocess

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from rackwright.distributions.openshift import approver, boot_files
from rackwright.openshift import OpenShift
from rackwright.remote.script import source
from rackwright_controller.openshift.join import for_older_images
from tests.unit.configs import ZONE, edited
from tests.unit.mocks import built, declare_stack, refusal

SECRET = {"auths": {"quay.io": {"auth": "hush-pull"}}}
CONFIG = {
    "program": "openshift",
    "name": "ocp",
    "openstack": {"image": "rhcos"},
    "bastion": {"size": "small", "image": "debian-12", "allow_from": "198.51.100.0/24"},
    "openshift": {"version": "4.20.2", "domain": "ocp.example.org", "pull_secret": SECRET},
    "control_plane": {"size": "small", "count": 3},
    "pools": {"general": {"size": "small", "count": 2}},
    "dns": {"main": ZONE},
}
METAL = edited(CONFIG, {"openstack": None, "equinix_metal": {"metro": "am"}, "bastion.image": None})


def stdin(graph, name):
    return graph[name].inputs["stdin"]


def test_the_steps_come_in_the_documented_order():
    graph = built(CONFIG)
    assert {
        "ocp-control:ignition",
        "ocp-control-bootstrap-1",
        "main:api-int.ocp.example.org:A",
    } <= graph.waits_for("ocp-control:bootstrap")
    assert "ocp-control:bootstrap" in graph.waits_for(
        "ocp-control-bootstrap:haproxy:withdrawal"
    ) & graph.waits_for("ocp-general-1:join")
    assert "ocp-general-2:join" in graph.waits_for("ocp-control:install-complete")
    assert {
        f"main:{name}.ocp.example.org:A" for name in ("api", "*.apps", "control-3", "general-2")
    } <= graph.keys()
    assert [name for name, each in graph.items() if "hush" in each.visible] == []
    assert (
        yaml.safe_load(graph.result["kubeconfig"])["clusters"][0]["cluster"]["tls-server-name"]
        == "api-int.ocp.example.org"
    )


@pytest.mark.parametrize(("workers", "word"), [(0, "true"), (1, "true"), (2, "false")])
def test_control_nodes_are_schedulable_until_two_workers_can_run_the_routers(workers, word):
    graph = built(edited(CONFIG, {"pools.general.count": workers}))
    assert f"IS_SCHEDULABLE={word}" in stdin(graph, "ocp-control:ignition")


def test_the_bootstrap_node_goes_in_the_next_run_and_never_comes_back():
    second = declare_stack(CONFIG, built(CONFIG))
    changes = second.changes_since(built(CONFIG))
    assert changes["ocp-control-bootstrap-1"] == "delete"
    assert [name for name in changes if "bootstrap" not in name] == []
    assert declare_stack(edited(CONFIG, {"openshift.bootstrap": False}), second).changes_since(second) == {}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"openshift.version": "4.21.0"}, "built with '4.20.2', which cannot be changed"),
        ({"control_plane.replace": "control-2"}, "control-2 is not replaced"),
        (
            {"control_plane.count": None, "control_plane.nodes": ["a", "b", "control-1"]},
            "control.nodes: got 'a, b, control-1'",
        ),
    ],
)
def test_what_cannot_work_on_a_running_cluster_is_refused(edits, cause):
    assert cause in refusal(edited(CONFIG, edits), built(CONFIG))


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"openshift.bootstrap": False}, "has not been installed"),
        ({"openshift.pull_secret": None}, "Give pull_secret or cluster_manager_token"),
        ({"openshift.pull_secret": "hush, but no JSON"}, "Give the whole JSON"),
        ({"openshift.version": 4.20}, "Put it in quotes"),
        ({"openshift.mirror": "http://mirror.test"}, "add the checksum"),
        ({"openshift.service_cidr": "100.64.0.0/16"}, "overlaps 100.64.0.0/16"),
        ({"openshift.domain": "a" * 50 + ".example.org"}, "longer than 63"),
        ({"control_plane.count": 1}, "three control nodes"),
        ({"bastion": None, "control_plane.allow_from": "192.0.2.1/32"}, "boot from a Bastion"),
        ({"data_foundation": True}, "needs 3 workers, and general has 2"),
        ({"virtualization": True}, "need storage"),
        ({"nfs": True}, "would be lost with the bastion"),
    ],
)
def test_refusals(edits, cause):
    said = refusal(edited(CONFIG, edits))
    assert cause in said
    assert "hush" not in said


def test_virtualization_waits_for_storage_and_a_server_of_the_users_gets_the_addresses():
    graph = built(edited(CONFIG, {"nfs": {"server": "files.example.org"}, "virtualization": True}))
    assert "nfs:provisioner" in graph.waits_for("virtualization:virtualization")
    assert len(graph.result["nfs_clients"]) == 5
    assert "nfs:server" not in graph


def test_on_equinix_machines_boot_our_script_and_guard_themselves():
    graph = built(METAL)
    device = graph["ocp-general-1"].inputs
    assert (device["operatingSystem"], device["userData"][:6]) == ("custom_ipxe", "#!ipxe")
    assert "rackwright-guard.service" in stdin(graph, "ocp-general-1:join")
    assert graph["ocp-bastion"].inputs["operatingSystem"] == "debian_12"
    rolled = declare_stack(edited(METAL, {"pools.general.generation": 2}), graph)
    assert "ocp-general-1:join" in rolled.waits_for("ocp-general-2")


def test_a_pull_secret_is_the_same_however_it_is_given(tmp_path):
    (file := tmp_path / "secret.json").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(SECRET, indent=1).replace("\n", "\r\n").encode()
    )
    given = SECRET, json.dumps(SECRET) + "\n", file, {"file": str(file)}
    found = {
        OpenShift(version="4.20.2", domain="a.b", pull_secret=each).settings.pull_secret for each in given
    }
    assert found == {json.dumps(SECRET, separators=(",", ":"))}


def test_okd_needs_no_account_and_comes_from_its_own_releases():
    settings = OpenShift(version="4.21.0-okd-scos.0", domain="okd.example.org").settings
    assert "fake" in settings.given_pull_secret
    assert settings.release_url == "https://github.com/okd-project/okd/releases/download/4.21.0-okd-scos.0"


def fetch(tmp_path, machine, file, *, spoil=False):
    """With a release in a folder, on a machine that `uname` makes up."""
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {machine}\n")
    (tmp_path / "uname").chmod(0o755)
    release = f"mkdir r; echo real >oc; tar -czf r/{file} oc; rm oc; (cd r; sha256sum {file} >sha256sum.txt)"
    release += f"; echo >>r/{file}" * spoil
    call = (
        'fetch_tool "file://$PWD/r" 4.20.2 "$(sha256 <r/sha256sum.txt)" openshift-client oc got; cat got/oc'
    )
    script = 'say() { :; }; fail() { echo "$1"; exit 1; }\n' + source(
        "distributions/openshift/scripts/tools.sh"
    )
    script += f"{release}; {call}"
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    return subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize(
    ("machine", "word"),
    [
        ("Linux x86_64", "linux"),
        ("Linux aarch64", "linux-arm64"),
        ("Darwin x86_64", "mac"),
        ("Darwin arm64", "mac-arm64"),
    ],
)
def test_the_programs_are_those_for_the_operators_machine(tmp_path, machine, word):
    assert fetch(tmp_path, machine, f"openshift-client-{word}-4.20.2.tar.gz") == "real\n"


def test_a_program_with_another_checksum_is_refused(tmp_path):
    assert "does not match" in fetch(
        tmp_path, "Linux x86_64", "openshift-client-linux-4.20.2.tar.gz", spoil=True
    )


def request(node, user, signer, names=(), organization="system:nodes"):
    subject = x509.Name.from_rfc4514_string(f"CN=system:node:{node},O={organization}")
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    builder = builder.add_extension(x509.SubjectAlternativeName(names), False) if names else builder
    text = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(
        serialization.Encoding.PEM
    )
    return {"request": base64.b64encode(text), "username": user, "signerName": f"kubernetes.io/{signer}"}


def test_the_approver_takes_only_what_our_nodes_need():
    nodes, first = (
        {"new": "10.0.0.1 joining", "old": "10.0.0.2"},
        (approver._BOOTSTRAPPER, "kube-apiserver-client-kubelet"),
    )
    own = [x509.DNSName("old"), x509.IPAddress(ipaddress.ip_address("10.0.0.2"))]
    assert approver.is_ours(request("new", *first), nodes)
    assert approver.is_ours(request("old", "system:node:old", "kubelet-serving", own), nodes)
    others = [
        request("old", *first),
        request("other", *first),
        request("new", *first, organization="system:masters"),
        request("new", approver._BOOTSTRAPPER, "kube-apiserver-client"),
        request("old", "system:node:new", "kubelet-serving", own),
        request("old", "system:node:old", "kubelet-serving", [*own, x509.DNSName("api")]),
        request("old", "system:node:old", "kubelet-serving", [x509.RFC822Name("old")]),
        {"request": "bm8=", "username": "", "signerName": ""},
    ]
    assert [approver.is_ours(each, nodes) for each in others] == [False] * len(others)


@pytest.mark.parametrize(("effect", "word"), [("NoSchedule", "true"), ("PreferNoSchedule", "false")])
def test_a_tainted_pool_is_no_room_for_the_routers(effect, word):
    graph = built(edited(CONFIG, {"pools.general.taints": f"only=gpu:{effect}"}))
    assert f"IS_SCHEDULABLE={word}" in stdin(graph, "ocp-control:ignition")


def test_the_installer_is_told_the_machines_network():
    graph = built(edited(CONFIG, {"openstack.cidr": "10.7.0.0/24"}))
    assert "machineNetwork:\n  - cidr: 10.7.0.0/24" in stdin(graph, "ocp-control:ignition")


def test_only_a_mere_pointer_gets_the_older_version_of_ignition():
    pointer = {"ignition": {"version": "3.5.0", "config": {"merge": [{"source": "https://api-int"}]}}}
    older = json.loads(for_older_images(json.dumps(pointer | {"storage": {}})))
    assert older == {"ignition": pointer["ignition"] | {"version": "3.2.0"}}
    whole = json.dumps(pointer | {"kernelArguments": {"shouldExist": ["quiet"]}})
    assert for_older_images(whole) == whole


@pytest.mark.parametrize(
    ("wanted", "others", "outcome"),
    [
        ("only", "", "sda"),
        ("only", "DEV/sdb disk 0 0 usb\nDEV/sr0 rom 1 0 sata\nDEV/zram0 disk 0 0", "sda"),
        ("only", "DEV/nvme0n1 disk 0 0 nvme", "it has 2 fixed disks"),
        ("sda", "DEV/nvme0n1 disk 0 0 nvme", "sda"),
        ("vda", "", "it has no disk"),
    ],
)
def test_coreos_is_installed_only_on_a_disk_that_is_named_or_alone(tmp_path, wanted, others, outcome):
    (tmp_path / "sda").touch()
    (tmp_path / "cmdline").write_text(f"quiet coreos.inst.install_dev={tmp_path / wanted} console=tty0\n")
    (file,) = json.loads(boot_files.live_config())["storage"]["files"]
    script = base64.b64decode(file["contents"]["source"].partition(",")[2]).decode()
    listing = f"DEV/sda disk 0 0 sata\n{others}".replace("DEV", str(tmp_path))
    tools = f"udevadm() {{ :; }}; lsblk() {{ echo '{listing}'; }}; ONLY_DISK={tmp_path}/only\n"
    done = subprocess.run(
        ["bash", "-c", tools + script.replace("/proc/", "")], cwd=tmp_path, capture_output=True, text=True
    )
    assert outcome in (done.stderr if done.returncode else (tmp_path / wanted).resolve(strict=True).name)
