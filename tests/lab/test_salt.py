"""The salt program: a master and two minions, their certificates and their states. The tests run in order."""

import json
import ssl
import urllib.request

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from cryptography.x509.verification import PolicyBuilder, Store

from rackwright_lab.site import pki
from tests.lab.harness import OPERATORS, await_boot, connects, eventually, lab, on_host, run
from tests.lab.zones import ACME, SERVER, add_by_hand, new_zone, served

pytestmark = pytest.mark.long

TOP = "base:\n  web:\n    - match: nodegroup\n    - site\n"
SITE = """
/srv/greeting:
  file.managed:
    - contents_pillar: greeting
"""
# It notes which certificate it finds each time that it is reloaded.
CONSUMER = "systemd-run -u consumer -p 'ExecReload=cp /etc/ssl/minion/cert.pem /run/reloaded' sleep 9999"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def salt(*arguments):
    return json.loads(on_host("salt", f"salt --out=json --static --timeout=20 {' '.join(arguments)}"))


def accepted():
    return on_host("salt", "ls /etc/salt/pki/master/minions").split()


def pem(host, name="cert.pem"):
    return on_host(host, f"cat /etc/ssl/minion/{name}")


def verify(chain, root, name):
    leaf, *rest = x509.load_pem_x509_certificates(chain.encode())
    store = Store([x509.load_pem_x509_certificate(root.encode())])
    return PolicyBuilder().store(store).build_server_verifier(x509.DNSName(name)).verify(leaf, rest)


@pytest.fixture(scope="module")
def acme_root(site):
    context = ssl.create_default_context(cafile=pki.PUBLIC.certificate)
    context.check_hostname = False
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(0, context)
    )
    return opener.open(f"https://{SERVER}:15000/roots/0").read().decode()


@pytest.fixture(scope="module")
def config(new_host, key):
    hosts = {name: new_host(name) for name in ("salt", "one", "two")}
    return {
        "program": "salt",
        "name": "fleet",
        "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(key)}}},
        "salt_master": {
            "allow_from": OPERATORS,
            "source": {"folder": "srv"},
            "highstate": True,
            "master_config": {"worker_threads": 3},
        },
        "minions": {
            "front": {"nodes": ["one"], "roles": ["web", "db"]},
            "back": {"nodes": ["two"], "roles": "db"},
        },
        "dns": {"main": new_zone("fleet.test") | {"components": ["salt", "front"]}},
        "certbot": {
            "fleet": {
                "directory": ACME,
                "email": "admin@fleet.test",
                "certificates": {
                    "one": {"domains": ["fleet.test", "*.fleet.test"], "reload": "consumer"},
                    "two": ["two.fleet.test", "db.fleet.test"],
                },
            }
        },
    }


@pytest.fixture(scope="module")
def stack(config, new_stack):
    stack = new_stack("salt")
    pillar = {"pillar/top.sls": "base: {'*': [common]}", "pillar/common.sls": "greeting: hello"}
    write(stack.folder / "srv", {"salt/top.sls": TOP, "salt/site.sls": SITE, **pillar})
    await_boot("salt")
    on_host("salt", "mkdir /srv/salt; echo precious >/srv/salt/old.sls")
    stack.configure(config)
    stack.up()
    return stack


def test_roles_are_nodegroups(stack):
    assert salt("-N salt-masters test.ping") == {"salt": True}
    assert salt("-N db test.version") == {"one": "3008.4", "two": "3008.4"}


def test_the_highstate_follows_the_top_file_and_what_was_in_srv_is_kept(stack):
    assert on_host("one", "cat /srv/greeting") == "hello"
    on_host("two", "test ! -e /srv/greeting")
    assert on_host("salt", "cat /srv/salt.before-rackwright/old.sls") == "precious"


def test_components_add_their_records(stack, config):
    hosts = config["existing_hosts"]["hosts"]
    assert [served(f"{name}.fleet.test", "A") for name in hosts] == [
        [hosts["salt"]["address"]],
        [hosts["one"]["address"]],
        [],
    ]


def test_each_minion_holds_its_own_valid_certificate(stack, acme_root):
    for host, name in ("one", "fleet.test"), ("one", "any.fleet.test"), ("two", "db.fleet.test"):
        assert verify(pem(host, "fullchain.pem"), acme_root, name)
        private = load_pem_private_key(pem(host, "privkey.pem").encode(), None)
        assert private.public_key() == x509.load_pem_x509_certificate(pem(host).encode()).public_key()
    assert on_host("one", "stat -c %a /etc/ssl/minion/privkey.pem") == "600"
    assert served("_acme-challenge.fleet.test", "TXT") == []


def test_a_minion_is_not_given_the_others_key(stack):
    seen = on_host("two", "salt-call pillar.items unmask=True --out=json; salt-call cp.list_master")
    assert pem("two", "privkey.pem").splitlines()[1] in seen
    assert pem("one", "privkey.pem").splitlines()[1] not in seen
    assert "file_tree_pillar" not in seen


def test_the_master_is_pinned_and_takes_no_strangers(stack):
    assert stack.outputs()["salt_fingerprint"] in on_host("one", "cat /etc/salt/minion.d/zz-rackwright.conf")
    assert not connects(stack.outputs()["salt_master"], 4506)
    config = f"root_dir: /tmp/c\nmaster: {stack.outputs()['salt_master']}\nid: stranger"
    stranger = f"mkdir /tmp/c; echo '{config}' >/tmp/c/minion; timeout 8 salt-call -c /tmp/c test.ping"
    on_host("two", stranger, fails=True)
    assert on_host("salt", "ls /etc/salt/pki/master/minions_pre") == "stranger"
    assert accepted() == ["one", "salt", "two"]


def test_an_unchanged_up_and_a_run_of_the_timer_issue_nothing(stack):
    before = pem("one")
    assert (stack.changes(), stack.drift()) == ({}, [])
    on_host("salt", "systemctl start rackwright-certbot-fleet")
    assert pem("one") == before
    assert "00,12:00:00" in on_host("salt", "systemctl show rackwright-certbot-fleet.timer")


def test_a_forced_renewal_reaches_the_minion_and_reloads_its_service(stack, acme_root):
    before, other = pem("one"), pem("two")
    on_host("one", CONSUMER)
    on_host("salt", "rackwright-certbot-fleet --force-renewal one")
    assert before != pem("one") == on_host("one", "cat /run/reloaded")
    assert verify(pem("one", "fullchain.pem"), acme_root, "fleet.test")
    assert pem("two") == other


def test_the_timer_renews_a_certificate_that_is_due(stack):
    before = pem("two")
    on_host(
        "salt",
        "sed -i '1i renew_before_expiry = 100 days' /var/lib/rackwright/certbot-fleet/*/renewal/two.conf",
    )
    on_host("salt", "systemctl start rackwright-certbot-fleet")
    assert pem("two") != before


def test_a_failed_state_from_git_is_named_and_a_removed_minion_loses_its_key(stack, config):
    tree = stack.folder / "srv"
    write(tree, {"salt/site.sls": "doomed:\n  cmd.run:\n    - name: exit 3\n"})
    git = "git", "-C", tree, "-c", "user.name=test", "-c", "user.email=test@example.test"
    for command in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "Break it"]:
        run(*git, *command)
    config["salt_master"]["source"] = {"git": str(tree), "ref": "main"}
    stack.configure(config)
    assert "a state failed on one: doomed in site" in stack.up(fails=True)

    write(tree, {"salt/site.sls": SITE, "pillar/common.sls": "greeting: again"})
    run(*git, "commit", "-am", "Mend it")
    del config["minions"]["back"], config["certbot"]["fleet"]["certificates"]["two"]
    stack.configure(config)
    stack.up()
    assert on_host("one", "cat /srv/greeting") == "again"
    assert accepted() == ["one", "salt"]
    assert salt("-N db test.ping") == {"one": True}
    assert on_host("salt", "find /etc/salt/file_tree_pillar/hosts/two -type f") == ""
    on_host("two", "! systemctl is-active salt-minion")


def test_a_rebuilt_minion_is_accepted_with_its_new_key(stack, config, new_host, key):
    before = pem("one")
    lab("host", "remove", "one")
    config["existing_hosts"]["hosts"] |= yaml.safe_load(lab("host", "add", "one", f"{key}.pub"))
    stack.configure(config)
    stack.up()
    assert salt("one test.ping") == {"one": True}
    assert pem("one") == before


def test_a_challenge_that_cannot_be_published_fails_the_step(stack, config):
    broken = json.loads(json.dumps(config))
    add_by_hand(config["dns"]["main"], "_acme-challenge.salt", "CNAME", "elsewhere.test.")
    broken["certbot"]["fleet"]["certificates"]["salt"] = "salt.fleet.test"
    stack.configure(broken)
    assert "_acme-challenge.salt.fleet.test has a CNAME record" in stack.up(fails=True)


def test_a_private_ca_takes_over(stack, config):
    config["certbot"]["fleet"]["directory"] = "private"
    stack.configure(config)
    stack.up()
    root = stack.outputs()["ca_certificates"]["fleet"]
    assert eventually(lambda: verify(pem("one", "fullchain.pem"), root, "any.fleet.test"))
    assert stack.changes() == {}


def test_destroy_stops_salt_and_keeps_the_states(stack):
    stack.destroy()
    on_host("salt", "! systemctl is-active salt-master salt-minion && test -e /srv/salt/top.sls")
    on_host("one", "! systemctl is-active salt-minion")
