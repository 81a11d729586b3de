"""Zones and certificates: what is declared, and what is refused."""

import json

import pytest

from rackwright.services.dns import names
from rackwright.services.dns.records import normal_value
from tests.unit.configs import EXISTING, OPENSTACK, SALT, ZONE, edited
from tests.unit.mocks import built, declare_stack, refusal


def wanted(graph, name):
    return json.loads(graph[name].inputs["environment"]["RACKWRIGHT_DNS"])


@pytest.mark.parametrize(
    ("typed", "whole"),
    [
        ("@", "example.org"),
        (" WWW ", "www.example.org"),
        ("www.Example.org.", "www.example.org"),
        ("*", "*.example.org"),
        ("Bücher", "xn--bcher-kva.example.org"),
        ("straße", "xn--strae-oqa.example.org"),
    ],
)
def test_names_have_one_form(typed, whole):
    assert names.owner(typed, "example.org") == whole


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("AAAA", "2001:DB8:0::1", "2001:db8::1"),
        ("MX", "10  Mail", "10 mail.example.org."),
        ("TXT", '"v=spf1 " "-all"', "v=spf1 -all"),
        ("TXT", r"v=DMARC1\; p=reject", "v=DMARC1; p=reject"),
        ("TXT", '( "v=DKIM1; "\n\t"p=MIGf" )  ; the key of mail', "v=DKIM1; p=MIGf"),
        ("MX", "( 10 @ ) ; the first", "10 example.org."),
        ("MX", "0 .", "0 ."),
        ("NS", "NS1.Example.NET", "ns1.example.net."),
        ("CNAME", "Straße.example.net", "xn--strae-oqa.example.net."),
        ("CAA", '0 iodef "mailto:a@example.org" ; who', '0 iodef "mailto:a@example.org"'),
        ("CAA", "0 ISSUE letsencrypt.org", '0 issue "letsencrypt.org"'),
    ],
)
def test_values_have_one_form(kind, one, other):
    assert normal_value(kind, one, "example.org") == other


CLOUDFLARE = {"dns.main.ns1": None, "dns.main.cloudflare.api_token": "x"}


def record(name, kind, value):
    return {"name": name, "type": kind, "value": value}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"dns.main.records": [record("www", "A", "192.0.2")]}, "like this: 192.0.2.1"),
        ({"dns.main.records": [record("@", "CNAME", "other.test")]}, "cannot be a CNAME"),
        (
            {"dns.main.records": [record("a", "CNAME", "b"), record("a", "TXT", "c")]},
            "CNAME must stand alone",
        ),
        ({"dns.main.records": [record("www.other.test.", "A", "192.0.2.1")]}, "not in the zone"),
        ({"dns.main.records": [record("brain", "A", "192.0.2.1")], "dns.main.components": "salt"}, "already"),
        ({"dns.main.records": [record("@", "NS", "ns.other.test")]}, "own NS records"),
        (
            {"dns.main.records": [record("a.lab", "A", "192.0.2.1"), record("lab", "NS", "ns.test")]},
            "is delegated",
        ),
        ({"dns.main.records": [record("a", "CAA", "0 issue ca.test; x=y")]}, "in double quotes"),
        ({"dns.main.records": [record("a", "A", "192.0.2.1\n192.0.2.2")]}, "as an item of a list"),
        ({"dns.main.ttl": "an hour"}, "such as 5m"),
        (
            CLOUDFLARE | {"dns.main.records": [record("a", "A", "192.0.2.1") | {"ttl": 30}]},
            "takes 60 to 86400",
        ),
        (
            {"dns.main.domain": "a.lan", "certbot.fleet.certificates.left": "www.a.lan"},
            "below a public domain",
        ),
        ({"dns.main.components": "slat"}, "no slat"),
        ({"dns.main.ns1": None}, "exactly one of"),
        ({"dns.main.ns1": None, "dns.main.route53": {}}, "a host edits this zone"),
        ({"dns.main.dynamic": {"nobody": {"names": "@", "interface": "eth0"}}}, "no nobody"),
        ({"salt_master.dns_name": "salt"}, "no zone to put it in"),
        ({"certbot.fleet.certificates.left": "left.example.net"}, "example.org does not hold"),
        ({"certbot.fleet.certificates.left": "a.*.example.org"}, "DNS name"),
        ({"certbot.fleet.certificates.right": "right.example.org"}, "after its minion"),
        ({"certbot.fleet.directory": "http://acme.test"}, "https://"),
        ({"certbot.fleet.reload": "nginx; reboot"}, "systemd unit"),
        ({"certbot.more": {"certificates": {"left": "example.org"}}}, "has its certificate from fleet"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(edits, cause):
    assert cause in refusal(edited(SALT, edits))


def test_no_credential_shows_in_a_preview_or_an_error():
    dynamic = {"dns.main.dynamic": {"left": {"names": "@", "interface": "eth0"}}}
    graph = declare_stack(edited(SALT, dynamic))
    assert [name for name, each in graph.items() if "hush-ns1" in json.dumps(each.inputs)]
    assert [name for name, each in graph.items() if "hush-ns1" in each.visible] == []
    assert "hush" not in refusal(edited(SALT, {"dns.main.ns1.api_key": "hush with spaces"}))


def test_a_host_gets_only_the_credentials_that_its_certificates_need():
    other = {"domain": "example.net", "ns1": {"api_key": "hush-other"}}
    assert (
        "hush-other" not in declare_stack(edited(SALT, {"dns.other": other}))["fleet:install"].inputs["stdin"]
    )


@pytest.mark.parametrize(
    ("word", "host"),
    [(None, "acme-v02.api.letsencrypt.org"), (" Staging", "acme-staging-v02.api.letsencrypt.org")],
)
def test_the_usual_directories_have_short_names(word, host):
    graph = built(edited(SALT, {"certbot.fleet.directory": word} if word else {}))
    assert f"DIRECTORY=https://{host}/directory" in graph["fleet:certificate:left"].inputs["stdin"]


def test_components_add_their_records_and_the_api_certificate_holds_its_name():
    zone = ZONE | {"components": ["bastion", "control", "general"]}
    before = built(OPENSTACK)
    graph = declare_stack(edited(OPENSTACK, {"dns.main": zone, "bastion.dns_name": "ssh"}), before)
    outputs = graph.result
    assert wanted(graph, "main:ssh.example.org:A")["values"] == [outputs["bastion_address"]]
    assert wanted(graph, "main:api.example.org:A")["values"] == [outputs["endpoint"]]
    assert wanted(graph, "main:general-2.example.org:A")["values"] == [
        outputs["pools"]["general"]["general-2"]
    ]
    assert "- api.example.org" in "".join(each.inputs.get("stdin", "") for each in graph.values())
    changed = [name for name, how in graph.changes_since(before).items() if how != "create"]
    assert changed == ["prod-control:control:settings"]


def test_a_host_that_is_known_by_name_gets_a_cname():
    by_name = {
        "existing_hosts.hosts.gate.address": "gate.isp.test",
        "existing_hosts.hosts.gate.private_address": "192.0.2.10",
    }
    graph = declare_stack(edited(EXISTING, by_name | {"dns.main": ZONE | {"components": "bastion"}}))
    assert wanted(graph, "main:gate.example.org:CNAME")["values"] == ["gate.isp.test."]


def test_a_name_is_delegated_with_its_glue_and_a_ttl_as_in_a_zone_file():
    records = [
        record("lab", "NS", "ns.lab.example.org") | {"ttl": "1h30m"},
        record("ns.lab", "A", "192.0.2.53"),
    ]
    graph = built(edited(SALT, {"dns.main.records": records}))
    delegation = wanted(graph, "main:lab.example.org:NS")
    assert (delegation["values"], delegation["ttl"]) == (["ns.lab.example.org."], 5400)
    assert "main:ns.lab.example.org:A" in graph.waits_for("main:lab.example.org:NS")


@pytest.mark.parametrize(
    ("directory", "covered"), [("letsencrypt", ""), ("https://ca.test", "www.example.org ")]
)
def test_lets_encrypt_is_not_asked_for_a_name_that_a_wildcard_covers(directory, covered):
    domains = ["example.org", "www.example.org", "a.b.example.org", "*.example.org"]
    graph = built(
        edited(SALT, {"certbot.fleet": {"directory": directory, "certificates": {"left": domains}}})
    )
    ordered = f"DOMAINS=(example.org {covered}a.b.example.org "
    assert ordered in graph["fleet:certificate:left"].inputs["stdin"]
