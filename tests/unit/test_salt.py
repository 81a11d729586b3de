"""The Salt fleet's graph, its sources and the pillar files."""

import json

import pytest

from rackwright.services.salt.apply import failures
from tests.unit.configs import SALT, edited
from tests.unit.mocks import built, declare_stack, refusal

LOGIN = "hover:\n  example.com:\n    username: someone\n    password: 0123\n"
ADDRESSES = """
    a_records:
      interface: eth0
      hosts:
        - '@'
        - '*'
    aaaa_records: {interface: wan6, hosts: ['@']}
"""
CERTBOT = """certbot:
  certs:
    brain:
      challenge: hover-dns
      email: someone@example.com
      hover_domain: example.com
      domains: [salt.example.com, salt-api.example.com]
    left:
      challenge: hover-dns
      hover_domain: example.com
      domains: [left.example.com]
"""


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"salt_master.master_config.auto_accept": True}, "Remove auto_accept"),
        ({"salt_master.minion_config.master_finger": ""}, "Remove master_finger"),
        ({"salt_master.version": "3008.4"}, "major version alone"),
        ({"salt_master.highstate": True}, "needs states"),
        ({"salt_master.source.folder": "nowhere"}, "cannot read nowhere/salt"),
        ({"salt_master.source": {"folder": ".", "states": ".", "pillar": "secret"}}, "Every minion can read"),
        ({"salt_master.source": {"folder": ".", "states": "../etc"}}, "inside the source"),
        ({"salt_master.source.git": "--upload-pack=x"}, "git clone"),
        ({"salt_master.source.git": "/nowhere"}, "git cannot read it"),
        ({"salt_master.enrol": ["left"]}, "left is a minion already"),
        ({"salt_master.on_bastion": True}, "Leave out node"),
        ({"salt_master.allow_from": None}, "list the CIDRs"),
        ({"minions.web.roles": "a,b"}, "name of a role"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(edits, cause):
    assert cause in refusal(edited(SALT, edits))


def test_a_new_minion_leaves_the_others_alone():
    changes = declare_stack(edited(SALT, {"minions.web.nodes": ["left", "right"]})).changes_since(built(SALT))
    assert "salt:right:join" in changes
    assert [name for name in changes if "right" not in name] == []


def test_an_edited_state_runs_only_the_upload_and_the_highstate(tmp_path):
    (tmp_path / "salt").mkdir()
    (tmp_path / "salt/top.sls").write_text("base: {}")
    config = edited(SALT, {"salt_master.source.folder": str(tmp_path), "salt_master.highstate": True})
    before = declare_stack(config)
    assert {"salt:tree", "salt:left:join", "fleet:certificate:left"} <= before.waits_for("salt:highstate")
    (tmp_path / "salt/top.sls").write_text("base: {'*': [ssl]}")
    assert declare_stack(config).changes_since(before) == {"salt:tree": "change", "salt:highstate": "change"}


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ({"cmd_|-job_|-true_|-run": {"result": True}}, []),
        ({"no_|-states_|-states_|-None": {"result": False}}, []),
        (
            {"cmd_|-job_|-x_|-run": {"result": False, "comment": "no x", "__sls__": "web"}},
            ["job in web: no x"],
        ),
        (["Rendering SLS 'base:web' failed"], ["Rendering SLS 'base:web' failed"]),
        (None, ["no answer"]),
    ],
)
def test_a_failed_state_is_named(answer, named):
    assert list(failures(answer)) == named


@pytest.fixture
def with_files(tmp_path):
    def config(addresses=LOGIN + ADDRESSES, certbot=CERTBOT + LOGIN):
        (tmp_path / "left.sls").write_bytes(addresses.encode())
        (tmp_path / "brain.sls").write_bytes(certbot.encode())
        zone = {"domain": "Example.com.", "hover": {"totp_secret": "abcd efgh ijkl mnop"}}
        files = [str(tmp_path / "left.sls"), str(tmp_path / "brain.sls")]
        return edited(SALT, {"pillar_files": files, "dns.main": zone, "certbot": None})

    return config


def test_pillar_files_load_as_config(with_files):
    graph = declare_stack(with_files())
    assert json.loads(graph["main:zone"].inputs["stdin"])["secrets"] == {
        "password": "0123",
        "totp_secret": "ABCDEFGHIJKLMNOP",
    }
    claims = [name.removeprefix("main:") for name in graph if name.endswith(":dynamic")]
    assert sorted(claims) == ["*.example.com:A:dynamic", "example.com:A:dynamic", "example.com:AAAA:dynamic"]
    assert "wan6" in graph["main:dynamic:left"].inputs["stdin"]
    assert "salt.example.com salt-api.example.com" in graph["brain:certificate:brain"].inputs["stdin"]
    assert "salt:left:join" in graph.waits_for("brain:certificate:left")

    windows = "\ufeff" + (LOGIN + ADDRESSES).replace("\n", "\r\n")
    assert declare_stack(with_files(windows)).changes_since(graph) == {}


@pytest.mark.parametrize(
    ("certbot", "cause"),
    [
        (CERTBOT + LOGIN.replace("0123", "other"), "sets a different value"),
        (CERTBOT + LOGIN.replace("0123", "{{ secret }}"), "renderers do not run"),
        (CERTBOT.replace("hover-dns", "http"), "hover-dns"),
        (CERTBOT.replace("left.example.com", "left.example.net"), "not in its hover_domain"),
        ("", "one YAML document"),
    ],
)
def test_a_bad_pillar_file_is_named(with_files, certbot, cause):
    said = refusal(with_files(certbot=certbot))
    assert "brain.sls" in said
    assert cause in said
