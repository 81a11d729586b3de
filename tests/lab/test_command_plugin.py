"""What the library relies on in pulumi-command, rough edges included.

It runs on the lab's stand-in, and also on the official plugin if that is installed.
"""

import os

import pytest

from rackwright_lab import toolchain
from tests.lab.harness import await_boot

OFFICIAL = toolchain.official_plugin("command")


@pytest.fixture(scope="module", params=["stand-in", *(["official"] if OFFICIAL else [])])
def stack(request, new_stack):
    stack = new_stack(request.param, "commands")
    plugin = stack.folder / "plugins/pulumi-resource-command"
    plugin.parent.mkdir()
    plugin.symlink_to(OFFICIAL) if request.param == "official" else toolchain.stand_in("command", plugin)
    stack.env["PATH"] = os.pathsep.join([str(plugin.parent), str(toolchain.BIN), os.environ["PATH"]])
    return stack


@pytest.fixture(scope="module")
def connection(new_host, key):
    entry = new_host("contract")
    await_boot("contract")
    return {
        "host": entry["address"],
        "host_key": entry["host_key"],
        "private_key": key.read_text(),
        "dial_error_limit": 2,
    }


def up(stack, fails=False, **arguments):
    stack.configure({"arguments": arguments})
    return stack.up(fails=fails)


def test_an_edit_runs_create_again_and_a_trigger_replaces(stack):
    scripts = {"create": "sed s/^/create-/ >>log", "delete": "sed s/^/delete-/ >>log"}
    up(stack, **scripts, stdin="1\n", triggers=["a"])
    up(stack, **scripts, stdin="2\n", triggers=["a"])
    up(stack, **scripts, stdin="3\n", triggers=["b"])
    assert (stack.folder / "log").read_text().split() == ["create-1", "create-2", "create-3", "delete-2"]


def test_what_comes_back_of_a_secret_is_shown_in_clear(stack):
    hidden = ["open", "sesame"]
    assert "OPEN-SESAME" in up(stack, create="tr a-z A-Z", hidden=hidden, triggers=["shown"])
    assert "OPEN-SESAME" in stack.state_in_clear()
    assert "OPEN-SESAME" in up(stack, fails=True, create="tr a-z A-Z; false", hidden=hidden, logging="none")


def test_a_secret_trigger_that_is_not_known_yet_fails_a_preview(stack):
    stack.configure({"arguments": {"create": "true", "awaited": "earlier"}})
    assert "triggers[0]: malformed secret" in stack.pulumi("preview", fails=True)


def test_a_remote_command_loses_one_newline(stack, connection):
    stack.destroy()
    up(stack, connection=connection | {"proxy": connection}, create="cat", stdin="text\n\n")
    assert stack.outputs()["stdout"] == "text\n"


def test_through_a_proxy_a_refused_login_is_only_an_eof(stack, connection):
    refused = connection | {"user": "nobody"}
    assert "unable to authenticate" in up(stack, fails=True, connection=refused, create="true")
    said = up(stack, fails=True, connection=refused | {"proxy": connection}, create="true")
    assert "proxy: after 2 failed attempts: ssh: handshake failed: EOF" in said


def test_a_variable_that_sshd_refuses_is_fatal(stack, connection):
    said = up(stack, fails=True, connection=connection, create="true", environment={"OWN": "1"})
    assert "setenv failed" in said
