"""The parts of `DnsZone`: the DNS services, the record sets, and the steps that manage the records."""
