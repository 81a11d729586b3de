"""Public keys keep their options, and a comment is no key."""

import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from rackwright import ConfigError
from rackwright.clouds.existing.settings import InventoryEntry
from rackwright.clouds.installer.usb import UsbSettings
from rackwright.config import parse
from rackwright.remote.login import Ssh
from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import declare_stack
from tests.unit.sandbox import Sandbox


def public_key(number):
    key = Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32).public_key()
    return key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


BACKUP, CA, FORMER = map(public_key, range(3))
RESTRICTED = f'from="192.0.2.0/24",command="backup --to \\"a b\\"" {BACKUP}'
FILE = f"{RESTRICTED} backup\n\ncert-authority {CA} ca\n  # {FORMER} has left\n"
KEPT = (RESTRICTED, f"cert-authority {CA}")


def test_a_file_gives_its_keys_with_their_options():
    assert Ssh(public_keys=FILE).public_keys == KEPT
    assert Ssh(public_keys=FILE.split("\n\n")).public_keys == KEPT
    assert Ssh(public_keys=f"# {FORMER}").public_keys == ()
    assert UsbSettings(hostname="box", public_keys=FILE).public_keys == KEPT


def test_a_key_inside_an_option_or_a_comment_is_not_the_key():
    line = f'command="echo {FORMER} " {BACKUP}'
    assert Ssh(public_keys=f"{line} was {CA}").public_keys == (line,)


@pytest.mark.parametrize(
    "before", ['form="192.0.2.1"', "no-ptty", "from=192.0.2.1", 'from="a" no-pty', 'from="a\\"']
)
def test_options_that_sshd_would_reject_are_refused(before):
    with pytest.raises(ConfigError, match="sshd would not understand"):
        parse(Ssh, {"public_keys": f"{before} {BACKUP}"}, "ssh")


def test_an_installer_needs_a_key_that_is_not_commented_out():
    with pytest.raises(ConfigError, match="public_keys"):
        parse(UsbSettings, {"hostname": "box", "public_keys": f"# {FORMER}"}, "usb")


def test_a_revocation_holds_whatever_surrounds_the_key():
    assert Ssh(revoked_keys=[RESTRICTED, f"# {FORMER}"]).revoked_keys == (BACKUP, FORMER)
    with pytest.raises(ConfigError, match="A revoked key is still in"):
        parse(Ssh, {"public_keys": RESTRICTED, "revoked_keys": BACKUP}, "ssh")


def test_a_host_key_is_never_a_comment_or_a_revoked_one():
    scanned = f"# 192.0.2.1:22 SSH-2.0-OpenSSH\n# {FORMER}\n192.0.2.1 {BACKUP}\n"
    assert InventoryEntry(address="192.0.2.1", host_key=scanned).host_key == BACKUP
    for text in f"# {FORMER}", f"@revoked * {FORMER}", RESTRICTED:
        with pytest.raises(ConfigError, match="Give one public key"):
            parse(InventoryEntry, {"address": "192.0.2.1", "host_key": text}, "host")


def with_keys(keys, earlier=None):
    return declare_stack(edited(OPENSTACK, {"openstack.ssh.public_keys": keys}), earlier)


def test_a_new_server_boots_with_the_options():
    user_data = with_keys(FILE)["prod-control-1"].inputs["userData"]
    assert yaml.safe_load(user_data)["ssh_authorized_keys"][1:] == list(KEPT)


@pytest.mark.parametrize(
    ("rewritten", "wanted", "before", "after"),
    [
        (BACKUP, RESTRICTED, [f"{BACKUP} backup", CA], [CA, RESTRICTED]),
        (BACKUP, BACKUP, [RESTRICTED, CA], [CA, BACKUP]),
        ("", BACKUP, [f"no-pty {BACKUP}"], [f"no-pty {BACKUP}"]),
        ("", BACKUP, [f"# {BACKUP}"], [f"# {BACKUP}", BACKUP]),
    ],
)
def test_a_running_host_gets_the_declared_options(tmp_path, rewritten, wanted, before, after):
    host, file = Sandbox(tmp_path), "home/.ssh/authorized_keys"
    host.write({file: "\n".join([*before, FORMER]), "work/ssh_config": ""})
    outcome = host.run(
        "remote/scripts/keys.sh",
        tools="getent() { echo debian:x:1:1::ROOT/home:sh; }; SSH_CONFIG=; COMMON=()",
        **{"NODE": "left", "LOGIN": "debian", "IS_EDITED": "true"},
        **{"WANTED": wanted, "REWRITTEN": rewritten, "REVOKED": FORMER},
    )
    assert outcome.succeeded, outcome.said
    assert host.read(file).splitlines() == after
