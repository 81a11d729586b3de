"""One contract for every DNS service. What counts is what the name server answers."""

import copy

import pytest

from rackwright_lab.dns.accounts import ACCOUNTS, CLOUDFLARE_GLOBAL_KEY
from tests.lab.harness import await_boot, eventually, on_host
from tests.lab.zones import (
    ACME,
    SERVICES,
    add_by_hand,
    api,
    delegation,
    delete_by_hand,
    new_zone,
    served,
    ttl,
)

every_service = pytest.mark.parametrize("service", SERVICES)
AWKWARD = 'say "hi"; $(touch /tmp/x) \\ back'
LONG = "k" * 300
RECORDS = [
    {"name": "@", "type": "A", "values": ["192.0.2.3", "192.0.2.1", "192.0.2.2"]},
    {"name": "*.apps", "type": "a", "value": "192.0.2.4", "ttl": 600},
    {"name": "Bücher", "type": "AAAA", "value": "2001:DB8:0:0::1"},
    {"name": "WWW", "type": "CNAME", "value": "Target.Example.NET."},
    {"name": "@", "type": "TXT", "values": [AWKWARD, LONG]},
    {"name": "@", "type": "MX", "value": "10 mail"},
    {"name": "_sip._tcp", "type": "SRV", "value": "0 5 5060 sip.example.net"},
    {"name": "@", "type": "CAA", "value": '0 issue "pebble.letsencrypt.org"'},
    {"name": "mail", "type": "A", "value": "192.0.2.25"},
]


def answers(service, name, kind, *expected):
    def check():
        assert served(f"{name}.{service}.test".removeprefix("@."), kind) == sorted(expected)
        return True

    eventually(check, 15)


@pytest.fixture(scope="module")
def sections(site, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        made = {service: new_zone(f"{service}.test", service) for service in SERVICES}
        for section in made.values():
            add_by_hand(section, "@", "TXT", "not ours")
            add_by_hand(section, "theirs", "A", "192.0.2.99")
        yield made


@pytest.fixture(scope="module")
def stack(new_stack, sections):
    return new_stack("dns", "zones")


def configure(stack, sections, **settings):
    stack.configure({"dns": {name: copy.deepcopy(each | settings) for name, each in sections.items()}})


def test_a_name_is_delegated_and_taken_back(stack, sections):
    delegating = {name: each for name, each in sections.items() if name != "hover"}
    servers = ["ns.example.net.", "ns2.example.net."]
    for values in servers[:1], servers, []:
        records = [{"name": "child", "type": "NS", "values": values, "ttl": "1h"}] if values else []
        configure(stack, delegating, records=records)
        stack.up("--skip-preview")
        for service in delegating:
            eventually(
                lambda service=service, values=values: delegation(f"child.{service}.test") == values, 15
            )


class TestNewRecords:
    @pytest.fixture(scope="class", autouse=True)
    def _up(self, stack, sections):
        configure(stack, sections, records=RECORDS)
        stack.up()

    @every_service
    def test_every_type_is_served_in_its_normal_form(self, service):
        answers(service, "@", "A", "192.0.2.1", "192.0.2.2", "192.0.2.3")
        answers(service, "any.apps", "A", "192.0.2.4")
        answers(service, "xn--bcher-kva", "AAAA", "2001:db8::1")
        answers(service, "www", "CNAME", "target.example.net.")
        answers(service, "@", "MX", f"10 mail.{service}.test.")
        answers(service, "_sip._tcp", "SRV", "0 5 5060 sip.example.net.")
        answers(service, "@", "CAA", '0 issue "pebble.letsencrypt.org"')
        awkward, long = r'"say \"hi\"; $(touch /tmp/x) \\ back"', f'"{LONG[:255]}" "{LONG[255:]}"'
        answers(service, "@", "TXT", '"not ours"', awkward, long)
        assert ttl(f"any.apps.{service}.test", "A") == [600]

    def test_a_deleted_record_is_named_and_put_back(self, stack, sections):
        assert stack.drift() == []
        for section in sections.values():
            delete_by_hand(section, "mail", "A")
        assert [each.partition(":")[0] for each in stack.drift()] == [f"mail.{s}.test A" for s in SERVICES]
        stack.rackwright("repair", "--yes")
        for service in SERVICES:
            answers(service, "mail", "A", "192.0.2.25")

    def test_another_spelling_and_order_change_nothing(self, stack, sections):
        respelt = [
            {"name": "@", "type": "A", "values": ["192.0.2.1", "192.0.2.2", "192.0.2.3"]},
            RECORDS[1],
            {"name": "xn--bcher-kva", "type": "AAAA", "value": "2001:db8::1"},
            {"name": "www", "type": "CNAME", "value": "target.example.net"},
            *RECORDS[4:],
        ]
        configure(stack, sections, records=respelt[::-1])
        assert stack.changes() == {}


class TestEditedRecords:
    @pytest.fixture(scope="class", autouse=True)
    def _up(self, stack, sections):
        records = [
            {"name": "@", "type": "A", "values": ["192.0.2.1", "192.0.2.5"], "ttl": 900},
            {"name": "www", "type": "CNAME", "value": "other.example.net"},
        ]
        configure(stack, sections, records=records)
        stack.up()

    @every_service
    def test_ours_follow_the_config_and_the_others_stay(self, service):
        answers(service, "@", "A", "192.0.2.1", "192.0.2.5")
        answers(service, "www", "CNAME", "other.example.net.")
        answers(service, "@", "MX")
        answers(service, "@", "TXT", '"not ours"')
        assert ttl(f"{service}.test", "A") == [900]


class TestRefusals:
    @pytest.fixture(scope="class")
    def said(self, stack, sections):
        configure(stack, sections, records=[{"name": "theirs", "type": "A", "value": "192.0.2.99"}])
        return stack.up("--continue-on-error", fails=True)

    @every_service
    def test_a_record_that_someone_else_made_is_not_adopted(self, said, service):
        assert ("identical record" if service == "cloudflare" else f"on theirs.{service}.test A") in said

    def test_wrong_credentials_are_named_and_not_shown(self, new_stack, sections):
        wrong = copy.deepcopy(sections)
        keys = {"cloudflare": "api_token", "hover": "password", "ns1": "api_key", "rfc2136": "secret"}
        for service, key in keys.items():
            wrong[service][service][key] = "d3Jvbmctc2VjcmV0"
        wrong["route53"]["route53"]["access_key_id"] = "WRONG"
        other = new_stack("dns-wrong", "zones")
        configure(other, wrong)
        said = other.up("--continue-on-error", fails=True)
        assert [service for service in SERVICES if f"open-zone failed on {service}.test" in said] == [
            *SERVICES
        ]
        assert "d3Jvbmctc2VjcmV0" not in said


class TestDestroyed:
    @pytest.fixture(scope="class", autouse=True)
    def _destroy(self, stack):
        stack.destroy()

    @every_service
    def test_only_ours_are_gone(self, service):
        answers(service, "@", "A")
        answers(service, "www", "CNAME")
        answers(service, "@", "TXT", '"not ours"')
        answers(service, "theirs", "A", "192.0.2.99")


def test_a_zone_that_we_create_goes_again_unless_it_holds_records_of_others(new_stack, sections):
    accounts = {service: ACCOUNTS[service] for service in ("cloudflare", "ns1", "route53")}
    accounts["cloudflare"] = {**accounts["cloudflare"], **CLOUDFLARE_GLOBAL_KEY}
    del accounts["cloudflare"]["api_token"]
    made = {
        f"{use}-{service}": {"domain": f"{use}-{service}.test", service: account}
        for service, account in accounts.items()
        for use in ("empty", "shared")
    }
    stack = new_stack("dns-create", "zones")
    configure(stack, made, create=True, records=RECORDS[:1])
    stack.up()
    assert all(stack.outputs()["name_servers"].values())
    for service in accounts:
        answers(f"empty-{service}", "@", "A", "192.0.2.1", "192.0.2.2", "192.0.2.3")
        add_by_hand(made[f"shared-{service}"], "theirs", "A", "192.0.2.99")
    stack.destroy()
    assert [name for name, each in made.items() if api(each).find_zone()] == [f"shared-{s}" for s in accounts]


class TestOnAHost:
    SERIAL = "rfc2136.test", "SOA"

    @pytest.fixture(scope="class", autouse=True)
    def router(self, new_stack, new_host, key, sections):
        entry = new_host("router")
        await_boot("router")
        # Only a global address counts. These stay on a bridge with no port, inside the lab.
        on_host(
            "router",
            "ip link add wan0 type bridge; ip link set wan0 up; ip address add 9.9.9.1/32 dev wan0;"
            "ip address add 10.0.0.1/32 dev wan0; ip address add 2620:fe::1/128 dev wan0 nodad",
        )
        dynamic = {"router": {"names": ["@", "*.wan"], "interface": "wan0", "types": ["A", "AAAA"]}}
        stack = new_stack("dns-router", "router")
        domains = {service: [f"{service}.test", f"*.{service}.test"] for service in SERVICES}
        stack.configure(
            {
                "name": "edge",
                "existing_hosts": {"hosts": {"router": entry}, "ssh": {"private_key": {"file": str(key)}}},
                "bastion": {"node": "router", "allow_from": "198.51.100.0/24"},
                "dns": {name: section | {"dynamic": dynamic} for name, section in sections.items()},
                "certbot": {
                    "web": {"directory": ACME, "certificates": domains, "propagation_delay_seconds": 1}
                },
            }
        )
        stack.up()
        return stack

    @every_service
    def test_dynamic_records_are_made_from_the_public_addresses(self, service):
        answers(service, "@", "A", "9.9.9.1")
        answers(service, "any.wan", "AAAA", "2620:fe::1")

    @every_service
    def test_a_name_and_its_wildcard_get_one_certificate_and_leave_no_challenge(self, service):
        text = on_host("router", f"openssl x509 -noout -text -in /etc/ssl/rackwright/{service}/fullchain.pem")
        assert f"DNS:{service}.test" in text
        assert f"DNS:*.{service}.test" in text
        answers(service, "_acme-challenge", "TXT")

    def test_an_unchanged_address_writes_nothing(self):
        before = served(*self.SERIAL)
        on_host("router", "systemctl start rackwright-dns-rfc2136")
        assert served(*self.SERIAL) == before
        assert "*-*-* *:01:00" in on_host("router", "systemctl show rackwright-dns-rfc2136.timer")

    @every_service
    def test_a_changed_address_changes_the_record(self, service):
        on_host("router", "ip -4 address flush dev wan0; ip address add 9.9.9.2/32 dev wan0")
        # A start would only wait for a run that the timer has begun, and that has read the old address.
        on_host("router", f"systemctl restart rackwright-dns-{service}")
        answers(service, "@", "A", "9.9.9.2")
        answers(service, "any.wan", "A", "9.9.9.2")

    def test_destroy_takes_the_records_the_timers_and_the_credentials(self, router):
        router.destroy()
        for service in SERVICES:
            answers(service, "@", "A")
        assert (
            on_host("router", "find /etc/systemd /var/lib -name job.json -o -name 'rackwright*.timer'") == ""
        )
