"""Steps on real hosts: secrets, quoting, host keys and logins."""

import subprocess

import pytest

from tests.lab.harness import await_boot, eventually, new_key, on_host, run

PLANTED = "first-line-Xk29\nsecond line $(id) 'Yh55'"


@pytest.fixture(scope="module")
def hosts(new_host):
    found = {name: new_host(f"steps-{name}") for name in ("jump", "node")}
    for name in found:
        await_boot(f"steps-{name}")
    return found


@pytest.fixture(scope="module")
def stack(new_stack):
    return new_stack("steps", "steps")


@pytest.fixture
def configure(stack, hosts, key):
    def configure(script, **config):
        stack.configure({**hosts, "script": script, **config}, {"key": key.read_text(), "hidden": PLANTED})

    return configure


def test_a_failed_step_names_its_cause_and_shows_no_secret(stack, configure):
    configure('echo "sent $HIDDEN"; echo "$HIDDEN" >&2; say "$HIDDEN"; ls "/$HIDDEN"')
    said = stack.up(fails=True)
    assert "Step work failed on node" in said
    assert "sent [secret]" in said
    assert "run pulumi up again" in said
    visible = said + stack.state_in_clear() + on_host("steps-node", "cat /var/log/rackwright/*")
    assert "Xk29" not in visible
    assert "Yh55" not in visible


def test_a_secret_result_is_neither_shown_nor_stored_in_clear(stack, configure):
    configure('result "$(printf made-%s up)"', secret_result=True)
    assert "made-up" not in stack.up() + stack.state_in_clear()
    assert stack.outputs()["result"] == "made-up"


def test_a_value_stays_text_and_out_of_the_process_list(stack, configure, hosts):
    text = "a'b\"c $(touch /pwned) `touch /pwned` \\n ; é\nEOF\n}"
    script = 'result "$TEXT|$(id -un)|$(cat /proc/[0-9]*/cmdline | grep -ac "Xk[2]9" || true)"'
    configure(script, text=text, node=hosts["node"] | {"user": "debian"})
    stack.up()
    assert stack.outputs()["result"] == f"{text}|root|0"
    on_host("steps-node", "test ! -e /pwned")


@pytest.mark.parametrize("wrong", ["node", "jump"])
def test_a_wrong_host_key_stops_the_step(stack, configure, hosts, wrong, tmp_path):
    other = new_key(tmp_path / "other").with_suffix(".pub").read_text().strip()
    configure("touch /ran", **{wrong: hosts[wrong] | {"host_key": other}})
    assert "handshake failed" in stack.up(fails=True)
    on_host("steps-node", "test ! -e /ran")


def test_a_login_through_an_agent(stack, hosts, key, tmp_path):
    variables = {"SSH_AUTH_SOCK": str(tmp_path / "agent")}
    with subprocess.Popen(["ssh-agent", "-D", "-a", tmp_path / "agent"], stdout=subprocess.DEVNULL) as agent:
        try:
            eventually((tmp_path / "agent").exists)
            run("ssh-add", key, env=variables)
            stack.configure({**hosts, "script": "result agent"})
            stack.up(env=variables)
        finally:
            agent.terminate()
    assert stack.outputs()["result"] == "agent"


def test_a_users_own_cluster_step_and_farewell_have_their_functions(new_stack, hosts, key):
    stack = new_stack("own", "own_steps")
    stack.configure({"node": hosts["node"]}, {"key": key.read_text()})
    stack.up()
    assert stack.outputs()["result"] == "hello from steps-node"
    assert on_host("steps-node", "ls /root/greeting /root/visited")

    stack.pulumi("destroy", "--yes", env={"RACKWRIGHT_FORCE_REMOVE": "other,node"})
    assert on_host("steps-node", "find /root -name greeting") == ""
    remains = (stack.folder / "rackwright-remains.txt").read_text().splitlines()
    assert [line.split()[-1] for line in remains] == ["destroyed", "forced"]
