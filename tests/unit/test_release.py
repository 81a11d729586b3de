"""Giving an existing host back: the controller's operation, with the real script on a folder."""

import shlex
from pathlib import Path

import pytest

from rackwright_controller.errors import Failure, Unreachable
from rackwright_controller.handover import Handover
from rackwright_controller.hosts.operations import Release
from rackwright_controller.log import Log
from rackwright_controller.process import Outcome
from rackwright_controller.step import FORCE_VARIABLE, Step
from tests.unit.sandbox import Sandbox

REMAINS = Path("rackwright-remains.txt")


class Host(Sandbox):
    def call(self, node, scripts, *call):
        if self.has("unreachable"):
            raise Unreachable(f"{node} does not answer")
        outcome = self.run(*scripts, then=shlex.join(call))
        if not outcome.succeeded:
            raise Outcome(1, "", outcome.said).error(call[0])
        return outcome.said

    def release(self, claim_id="ours"):
        Release(node="left", claim_id=claim_id).run(Step(self, Handover({}), Log()))


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    host = Host(tmp_path)
    host.write(
        {
            "etc/rackwright/id": "ours",
            "etc/rackwright/owner": "stack",
            "var/lib/rackwright/notes": "",
            "etc/rackwright/release.d/10-first": "echo first >>ROOT/calls",
            "etc/rackwright/release.d/40-node": "test -e ROOT/mended",
            "etc/rackwright/release.d/90-firewall": "echo firewall >>ROOT/calls",
        }
    )
    return host


def test_it_stops_at_an_undo_script_that_fails_and_goes_on_from_there(host):
    with pytest.raises(Failure, match="40-node has failed"):
        host.release()
    assert host.read("calls") == "first\n"
    assert host.has("var/lib/rackwright/notes")

    host.write({"mended": ""})
    host.release()
    assert host.read("calls") == "first\nfirewall\n"
    assert not host.has("etc/rackwright")
    assert not REMAINS.exists()


def test_forcing_keeps_the_script_that_failed_and_the_owner(host, monkeypatch):
    monkeypatch.setenv(FORCE_VARIABLE, "left")
    host.release()
    left = sorted(file.name for file in (host.root / "etc").rglob("*") if file.is_file())
    assert left == ["40-node", "owner"]
    assert "40-node" in REMAINS.read_text()


def test_a_host_that_does_not_answer_is_noted(host):
    host.write({"unreachable": ""})
    host.release()
    assert "left accepts no login" in REMAINS.read_text()


def test_another_claims_host_is_left_alone(host):
    host.release("earlier")
    assert host.read("calls") == ""
