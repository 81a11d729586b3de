"""How long certbot's hook waits for a DNS-01 challenge."""

import pytest

from rackwright_dns import challenge


@pytest.mark.parametrize(
    ("kind", "own", "answers", "events"),
    [
        ("rfc2136", {}, [True], [0, "ask"]),
        ("cloudflare", {}, [True], [60, "ask"]),
        ("route53", {}, [False, True], [60, "ask", 1, "ask", 60]),
        ("ns1", {"propagation_delay_seconds": 5}, [True], [5, "ask"]),
    ],
)
def test_the_servers_that_cannot_be_asked_get_their_time(monkeypatch, tmp_path, kind, own, answers, events):
    seen, replies = [], iter(answers)
    (journal := tmp_path / "journal").write_text("_acme-challenge.example.org token\n")
    monkeypatch.setenv("CERTBOT_ALL_DOMAINS", "example.org")
    monkeypatch.setattr(challenge.time, "sleep", seen.append)
    monkeypatch.setattr(challenge, "_serves", lambda *_: seen.append("ask") or next(replies))
    zones = [{"kind": kind, "domain": "example.org"}]
    challenge._await_servers(
        {"journal": journal, "zones": zones, "name_servers": ["ns.test"], "propagation_seconds": 9, **own}
    )
    assert seen == events
