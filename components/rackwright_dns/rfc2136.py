"""The client for DNS servers that accept dynamic updates (RFC 2136), signed with TSIG."""

from __future__ import annotations

import socket
from typing import Any

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.rdata
import dns.rdataclass
import dns.rdatatype
import dns.tsig
import dns.update

from rackwright_dns import values
from rackwright_dns.api import Api, Change, DnsError, Entry, Zone

_KEY_ADVICE = "Check key_name, secret and algorithm, the clocks, and that the key may update this zone"
_QUERY_ADVICE = "Let the key query the zone, and check that the name is not delegated to another server"


class Client(Api):
    """One zone on a DNS server."""

    title = "The DNS server"

    def _send(self, message: dns.message.Message, *expected: dns.rcode.Rcode) -> dns.message.Message:
        """Sign and send a message, and return the reply. Any code but NOERROR and `expected` is an error."""
        settings = self.settings
        server = settings["server"]
        message.use_tsig(dns.tsig.Key(settings["key_name"], settings["secret"], settings["algorithm"]))
        try:
            reply = dns.query.tcp(message, socket.gethostbyname(server), timeout=30, port=settings["port"])
        except (OSError, EOFError, dns.exception.Timeout) as error:
            raise DnsError(f"{server} does not answer: {error}", "Check server and port, over TCP") from None
        except dns.exception.DNSException as error:
            raise DnsError(f"{server} refused the key: {error}", _KEY_ADVICE) from None
        if reply.rcode() not in (dns.rcode.NOERROR, *expected):
            raise DnsError(f"{server} answered {dns.rcode.to_text(reply.rcode())}", _KEY_ADVICE)
        return reply

    def _has_zone(self) -> bool:
        """Return whether the server is authoritative for the zone.

        It asks with an update that changes nothing, which a server answers even if it refuses queries.
        """
        probe = dns.update.UpdateMessage(self.domain)
        probe.present(f"{self.domain}.", "SOA")
        return self._send(probe, dns.rcode.NOTAUTH).rcode() != dns.rcode.NOTAUTH

    def _query(self, name: str, kind: str) -> Any:
        """Query a record set, and return None if there is none.

        A server also answers REFUSED for a zone that it lacks, so that is an error only if it has the zone.
        """
        query = dns.message.make_query(name, kind)
        query.flags &= ~dns.flags.RD
        reply = self._send(query, dns.rcode.NXDOMAIN, dns.rcode.REFUSED)
        if reply.rcode() == dns.rcode.REFUSED and self._has_zone():
            raise DnsError(f"{self.settings['server']} refuses queries for {self.domain}", _QUERY_ADVICE)
        wanted = dns.name.from_text(name), dns.rdataclass.IN, dns.rdatatype.from_text(kind)
        # For a delegated name, the NS records and their servers' addresses come as a referral.
        referral = [] if reply.flags & dns.flags.AA else reply.authority + reply.additional
        return next(
            (each for each in reply.answer + referral if each.match(*wanted, dns.rdatatype.NONE)), None
        )

    def find_zone(self) -> Zone | None:
        if not self._query(self.domain, "SOA"):
            return None
        return Zone(self.domain, [str(each.target).rstrip(".") for each in self._query(self.domain, "NS")])

    def read(self, name: str, kind: str) -> list[Entry]:
        # Test for the records with an update's prerequisite first. A query for a name without records could
        # be answered by a wildcard, but a wildcard satisfies no prerequisite.
        probe = dns.update.UpdateMessage(self.domain)
        probe.present(f"{name}.", kind)
        if self._send(probe, dns.rcode.NXRRSET).rcode() == dns.rcode.NXRRSET:
            return []
        found = self._query(name, kind)
        if not found:
            raise DnsError(f"{name} has {kind} records that the server does not show", _QUERY_ADVICE)
        return [Entry(values.reported(kind, each.to_text()), found.ttl, each) for each in found]

    def write(self, change: Change) -> None:
        update, name = dns.update.UpdateMessage(self.domain), f"{change.name}."
        for entry in change.removed:
            update.delete(name, entry.handle)
        for value in change.added:
            text = values.to_zone_file(change.type, value)
            update.add(name, change.ttl, dns.rdata.from_text("IN", change.type, text))
        if self._send(update, dns.rcode.REFUSED).rcode() == dns.rcode.REFUSED:
            raise DnsError(
                f"{self.settings['server']} refused the change",
                "Check that the key may update this name, and that an MX record's server has an address",
            )
        # A server silently drops values that its zone cannot hold, so read them back.
        if missing := set(change.added) - {entry.value for entry in self.read(change.name, change.type)}:
            raise DnsError(f"the server ignored {len(missing)} of the values", "See its log")
