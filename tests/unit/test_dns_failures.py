"""What a DNS service does not show is not taken for absent."""

from types import SimpleNamespace

import dns.message
import dns.opcode
import dns.query
import dns.rcode
import dns.rrset
import pytest

from rackwright_dns import resources
from rackwright_dns.api import DnsError, connect

RECORD = {"name": "www.example.org", "type": "CNAME", "values": ["ours.example.org"], "ttl": 300}


def server(monkeypatch, queries, updates):
    """A client whose server answers queries with one code and no record, and updates with another."""
    changes = []

    def answer(message, *_, **__):
        reply, is_update = dns.message.Message(), message.opcode() == dns.opcode.UPDATE
        reply.set_rcode(updates if is_update else queries)
        changes.extend(message.update if is_update else ())
        return reply

    monkeypatch.setattr(dns.query, "tcp", answer)
    settings = {
        "server": "127.0.0.1",
        "port": 53,
        "key_name": "k",
        "secret": "AAAA",
        "algorithm": "hmac-sha256",
    }
    return connect({"kind": "rfc2136", "domain": "example.org", "settings": settings, "secrets": {}}), changes


@pytest.mark.parametrize(
    ("queries", "cause"), [(dns.rcode.REFUSED, "refuses queries"), (dns.rcode.NOERROR, "does not show")]
)
def test_a_record_that_cannot_be_read_is_not_overwritten(monkeypatch, queries, cause):
    api, changes = server(monkeypatch, queries, dns.rcode.NOERROR)
    with pytest.raises(DnsError, match=cause):
        resources.set_record(api, RECORD, {})
    assert changes == []


def test_a_zone_that_refuses_queries_is_not_taken_for_deleted(monkeypatch):
    api, _ = server(monkeypatch, dns.rcode.REFUSED, dns.rcode.NOERROR)
    with pytest.raises(DnsError, match="refuses queries"):
        resources.remove_record(api, RECORD, {"type": "CNAME"})


def test_a_record_whose_zone_is_not_to_be_found_is_noted(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    api, _ = server(monkeypatch, dns.rcode.REFUSED, dns.rcode.NOTAUTH)
    resources.remove_record(api, RECORD, {"type": "CNAME"})
    assert "delete the record www.example.org CNAME" in (tmp_path / "rackwright-remains.txt").read_text()


@pytest.mark.parametrize(("kinds", "is_deleted"), [(["NS"], True), (["NS", "MX"], False), ([], False)])
def test_ns1_deletes_only_a_zone_that_it_has_seen_whole_and_empty(monkeypatch, kinds, is_deleted):
    methods, records = [], [{"domain": "example.org", "type": kind} for kind in kinds]

    def send(_, method, path):
        methods.append(method)
        return SimpleNamespace(ok=True, links={}, json=lambda: {"records": records})

    monkeypatch.setattr("rackwright_dns.web.Web.send", send)
    zone = {"kind": "ns1", "domain": "example.org", "settings": {"endpoint": ""}, "secrets": {"api_key": "k"}}
    connect(zone).delete_zone_if_empty()
    assert ("DELETE" in methods) == is_deleted
