"""Settings as people write them: empty values, files in place of mappings, names, URLs and keys."""

import base64
import json
import subprocess

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from rackwright import ConfigError, JumpHost, Site, Ssh
from rackwright.cli.status.settings import Setting
from rackwright.config import parse
from rackwright.config.documents import load_yaml
from rackwright.model.node_plan import MachineSettings
from stacks.environment import checked
from stacks.kubernetes import Kubernetes
from stacks.salt import Salt
from stacks.swarm import DockerSwarm
from tests.unit.configs import EXISTING, OPENSTACK, SALT, SWARM, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, refusal
from tests.unit.test_config import RSA

ECDSA = (
    ec.generate_private_key(ec.SECP256R1())
    .public_key()
    .public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    .decode()
)
PROGRAMS = {"prod": Kubernetes, "racks": Kubernetes, "fleet": Salt, "grid": DockerSwarm}


def parsed(config, edits):
    config = edited(config, edits)
    config.pop("program", None)
    return checked(PROGRAMS[config["name"]], config).chosen()


def said(model, **data):
    with pytest.raises(ConfigError) as caught:
        parse(model, data, "it")
    return str(caught.value)


@pytest.mark.parametrize(
    "edits",
    [
        {"pools.general.image": "", "kubeadm.version": " "},
        {"pools": OPENSTACK["pools"] | {"spare": None}},
        {"pools.general.volumes": {"data": None}},
        {"bastion.allow_from": [None, "198.51.100.0/24", ""]},
        {"kubeadm.kubelet_args": {"v": None, "max-pods": ""}},
        {"openstack.site.registry_mirrors": {"docker.io": None}},
        {"control_plane.force": {"general-1": None}},
    ],
    ids=str,
)
def test_an_empty_value_counts_as_left_out(edits):
    assert parsed(OPENSTACK, edits) == parsed(OPENSTACK, {})


@pytest.mark.parametrize("ports", ["", [None]])
def test_blank_ports_do_not_open_all_ports(ports):
    assert "ports are blank" in said(MachineSettings, rules={"ports": ports, "remote": "0.0.0.0/0"})


def test_metadata_without_a_value_is_left_out_and_an_empty_text_is_kept():
    metadata = {"owner": None, "note": ""}
    graph = built(edited(OPENSTACK, {"pools.general.cloud_options.metadata": metadata}))
    stored = graph["prod-general-1"].inputs["metadata"]
    assert ("owner" in stored, stored["note"]) == (False, "")


@pytest.mark.parametrize(
    ("config", "path", "value"),
    [
        (SALT, "salt_master.master_config", {"worker_threads": 8}),
        (SALT, "salt_master.minion_config", {"log_level": "info"}),
        (SALT, "salt_master.enrol", {"left": None}),
        (SALT, "existing_hosts.hosts", SALT["existing_hosts"]["hosts"]),
        (SALT, "dns.main", SALT["dns"]["main"]),
        (SALT, "certbot.fleet.certificates", {"left": "left.example.org"}),
        (OPENSTACK, "pools", OPENSTACK["pools"]),
        (OPENSTACK, "pools.general.labels", {"rack": 7, "gpu": None}),
        (OPENSTACK, "pools.general.cloud_options", {"root_volume": 20}),
        (OPENSTACK, "openstack.site", {"proxy": "http://proxy.test:3128"}),
        (OPENSTACK, "kubeadm.kubelet_args", {"v": 2}),
        (OPENSTACK, "kubeadm.cloud_controller.config", {"Global": {"region": "two"}}),
        (EXISTING, "pools.work.nodes", {"left": None}),
        (SWARM, "swarm.networks", {"plain": None}),
        (SWARM, "workloads.containers.db.environment", {"A": "1", "B": None}),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_gives_the_same_as_the_mapping_in_it(tmp_path, config, path, value):
    (file := tmp_path / "part.yaml").write_text(yaml.safe_dump(value))
    assert parsed(config, {path: {"file": str(file)}}) == parsed(config, {path: value})


def test_a_label_may_be_called_file():
    assert parsed(OPENSTACK, {"pools.general.labels": {"file": "yes"}})["pools"]["general"]["labels"] == {
        "file": "yes"
    }


def test_a_missing_file_is_named():
    assert "Cannot read gone.yml" in refusal(
        edited(OPENSTACK, {"pools.general.labels": {"file": "gone.yml"}})
    )


@pytest.mark.parametrize("path", ["pools", "openstack.site", "openstack.ssh.public_keys"])
def test_an_empty_file_removes_nothing(tmp_path, path):
    (file := tmp_path / "part.yaml").touch()
    assert " is empty" in refusal(edited(OPENSTACK, {path: {"file": str(file)}}))


def renamed(config, old, new):
    return json.loads(json.dumps(config).replace(f'"{old}"', f'"{new}"'))


def test_an_existing_host_goes_by_its_full_name_in_any_case():
    graph = built(
        edited(renamed(EXISTING, "left", "Left.Example.org."), {"pools.work.nodes": "left.example.ORG"})
    )
    assert graph.result["pools"] == {"work": {"left.example.org": "192.0.2.12"}}
    assert "name: left.example.org\\n" in graph["racks-left.example.org:join"].inputs["stdin"]


def test_status_quotes_a_full_name_in_a_path():
    assert Setting("", {})["hosts"].named("a.example.org").path == 'hosts["a.example.org"]'


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (renamed(EXISTING, "left", "k8s_node1"), "the name by which a host is reached goes in its address"),
        (renamed(EXISTING, "right", "LEFT"), "left is given twice"),
        (edited(OPENSTACK, {"pools.general": {"size": "small", "nodes": "a.b"}}), "Only an existing host"),
    ],
)
def test_a_name_that_cannot_be_a_nodes_is_refused(config, cause):
    assert cause in refusal(config)


PILLAR = """
hover:
  example.net:
    username: u
    password: p
    totp_secret: JBSWY3DPEHPK3PXP
    a_records: {interface: eth0, hosts: www}
certbot: {certs: {left.example.net: {domains: [left.example.net]}}}
"""


@pytest.mark.parametrize("master", ["brain", "brain.example.net"])
def test_a_pillar_file_goes_by_its_hosts_full_name(tmp_path, master):
    (file := tmp_path / "brain.example.net.sls").write_text(PILLAR)
    graph = declare_stack(
        edited(renamed(SALT, "brain", master), {"pillar_files": str(file), "certbot": None})
    )
    assert {f"example-net:dynamic:{master}", "brain-example-net:certificate:left"} <= graph.keys()


def test_a_pillar_file_of_an_unknown_host_is_named(tmp_path):
    (file := tmp_path / "ghost.example.net.sls").write_text(PILLAR)
    assert f"{file}, which is named after its host: this stack has no ghost" in refusal(
        edited(SALT, {"pillar_files": str(file)})
    )


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("proxy.test:3128", "http://proxy.test:3128"),
        ("HTTP://proxy.test:3128/", "http://proxy.test:3128"),
        ("http://jo:a$b'#c@proxy.test", "http://jo:a%24b%27%23c@proxy.test"),
        ("http://jo:a%2Fb@[::1]:3128", "http://jo:a%2Fb@[::1]:3128"),
    ],
)
def test_a_proxy_is_taken_as_curl_takes_it(typed, url):
    assert Site(proxy=typed).proxy == url


def test_a_slash_in_a_password_is_refused_without_showing_it():
    message = said(Site, proxy="http://jo:hush/hush@proxy.test")
    assert ("%2F" in message, "hush" in message) == (True, False)


@pytest.mark.parametrize(("keys", "pinned"), [([RSA, ECDSA, HOST_KEY], HOST_KEY), ([RSA, ECDSA], ECDSA)])
def test_the_best_key_of_ssh_keyscan_is_pinned(keys, pinned):
    scan = "".join(f"# a.test:22 SSH-2.0-OpenSSH_9.2\na.test {key}\n" for key in keys)
    assert JumpHost(address="192.0.2.1", user="jo", host_key=scan).host_key == pinned


def test_the_keys_of_two_hosts_are_refused():
    scan = f"a.test {HOST_KEY}\nb.test {ECDSA}"
    assert "several hosts" in said(JumpHost, address="192.0.2.1", user="jo", host_key=scan)


def test_a_key_in_the_wrong_place_or_format_is_called_what_it_is(tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "a phrase", "-f", key], check=True)
    exported = subprocess.check_output(["ssh-keygen", "-e", "-f", f"{key}.pub"], text=True)
    assert "has a passphrase" in said(Ssh, private_key=key)
    assert "This is a public key" in said(Ssh, private_key=HOST_KEY)
    assert "This is a private key" in said(Ssh, public_keys=[key])
    assert "ssh-keygen -i" in said(Ssh, public_keys=[exported])


def test_the_handle_of_a_security_key_is_not_taken_for_a_key_with_a_passphrase():
    def field(data):
        return len(data).to_bytes(4) + data

    public = field(b"sk-ssh-ed25519@openssh.com") + field(bytes(32)) + field(b"ssh:")
    blob = (
        b"openssh-key-v1\0"
        + field(b"none") * 2
        + field(b"")
        + (1).to_bytes(4)
        + field(public)
        + field(bytes(8))
    )
    marker = "-----{} OPENSSH PRIVATE KEY-----"
    text = "\n".join([marker.format("BEGIN"), base64.b64encode(blob).decode(), marker.format("END")])
    assert "hardware security key" in said(Ssh, private_key=text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("## template: jinja\n#cloud-config\nfqdn: {{ v1.local_hostname }}", "Jinja template"),
        ("#include\nhttps://site.test/user-data", "of the kind #include"),
        ('Content-Type: multipart/mixed; boundary="x"\nMIME-Version: 1.0', "multipart/mixed"),
        ("variant: flatcar\nversion: 1.0.0", "Butane"),
    ],
)
def test_user_data_that_cannot_be_merged_is_refused(text, cause):
    assert cause in said(MachineSettings, cloud_init=text)


def test_braces_are_plain_text_without_the_jinja_header():
    command = "docker ps --format '{{.ID}}'"
    assert MachineSettings(cloud_init=yaml.safe_dump({"runcmd": [command]})).cloud_init == {
        "runcmd": [command]
    }


def test_a_volume_may_not_hide_the_system():
    assert "hide the system's own files" in said(
        MachineSettings, volumes={"a": {"size_gb": 1, "mount": "/etc/"}}
    )


def test_aliases_may_not_repeat_a_long_text_without_bound():
    text = f"a: &a {'x' * 5000}\nb: &b [{'*a,' * 100}]\nc: [{'*b,' * 100}]"
    with pytest.raises(ValueError, match="characters"):
        load_yaml(text)
