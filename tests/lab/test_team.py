"""Two people share a stack whose state is in S3, and rotate its DNS credentials."""

import re
import shlex
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from flask import Flask, request

from tests.lab import stores
from tests.lab.harness import ROOT, eventually, lab
from tests.lab.zones import new_zone, served
from tests.unit.test_examples import blocks

pytestmark = pytest.mark.scenario

(LOGIN,) = (each for each in blocks(ROOT / "docs/day-two.md", "sh") if "pulumi login" in each)
RECORDS = [{"name": name, "type": "A", "value": "192.0.2.1"} for name in ("kept", "dropped")]


class Gate:
    """In front of the NS1 stand-in, which has one key for good."""

    def __init__(self, account):
        self.key, self.is_open, self.has_callers = "first-key", threading.Event(), False
        self.is_open.set()
        self._account, self.app = account, Flask(__name__)
        self.app.before_request(self._pass_on)

    def _pass_on(self):
        self.has_callers = True
        self.is_open.wait()
        key = self._account["api_key"] if request.headers["X-NSONE-Key"] == self.key else "revoked"
        with requests.Session() as session:
            session.trust_env = False
            headers = {"X-NSONE-Key": key, "Content-Type": "application/json"}
            url = self._account["endpoint"] + request.full_path
            reply = session.request(request.method, url, data=request.get_data(), headers=headers)
        return reply.content, reply.status_code, dict(reply.headers)


@pytest.fixture(scope="module")
def gate(site):
    gate = Gate(new_zone("team.test", "ns1")["ns1"])
    with stores.serve(gate.app) as gate.url:
        yield gate


@pytest.fixture(scope="module")
def backend(site):
    with stores.s3("state", {"TEAM"}) as endpoint:
        yield {
            "PULUMI_BACKEND_URL": shlex.split(LOGIN.replace("https://s3.example.org", endpoint))[-1],
            "AWS_ACCESS_KEY_ID": "TEAM",
            "AWS_SECRET_ACCESS_KEY": "hush",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@pytest.fixture(scope="module")
def stack(backend, gate, new_stack):
    stack = new_stack("team", "zones", backend)
    account = {"endpoint": gate.url, "api_key": gate.key}
    stack.configure({"dns": {"main": {"domain": "team.test", "ns1": account, "records": RECORDS}}})
    return stack


def test_a_second_person_is_locked_out_during_an_up_and_then_sees_no_changes(stack, gate, tmp_path):
    theirs = "--cwd", shutil.copytree(stack.folder, tmp_path / "checkout", symlinks=True)
    gate.is_open.clear()
    with ThreadPoolExecutor() as pool:
        ours = pool.submit(stack.up)
        try:
            eventually(lambda: gate.has_callers)
            assert "the stack is currently locked" in stack.up(*theirs, fails=True)
        finally:
            gate.is_open.set()
        ours.result()
    stack.up(*theirs, "--expect-no-changes")
    assert "no stack named" in stack.pulumi(
        "stack", "export", env={"PULUMI_BACKEND_URL": f"file://{tmp_path}"}, fails=True
    )
    eventually(lambda: served("dropped.team.test", "A"), 15)


def test_the_documented_login_finds_the_stack(stack, backend, tmp_path):
    login = re.sub("s3://[^']*", backend["PULUMI_BACKEND_URL"], LOGIN)
    variables = backend | {"PULUMI_BACKEND_URL": "", "PULUMI_HOME": tmp_path}
    command = "env", *(f"{name}={value}" for name, value in variables.items()), "bash", "-ec"
    assert "team" in lab("exec", "--", *command, f"{login}pulumi stack ls", cwd=stack.folder).split("NAME")[1]


def test_a_record_is_dropped_and_the_rest_destroyed_after_the_old_key_is_revoked(stack, gate):
    gate.key = "second-key"
    stack.edit({"dns.main.ns1.api_key": gate.key, "dns.main.records": RECORDS[:1]})
    stack.up()
    eventually(lambda: not served("dropped.team.test", "A"), 15)
    assert served("kept.team.test", "A")
    stack.destroy()
    eventually(lambda: not served("kept.team.test", "A"), 15)
