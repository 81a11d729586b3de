"""Refuses records that an NS record would hide."""

from rackwright.config import report
from rackwright.services.dns import names
from rackwright.services.dns.records import RecordSet


class Delegations:
    """The records of one zone, some of which may delegate a name to other name servers.

    A zone answers for nothing at or below a delegated name, except for the addresses of those servers.
    """

    def __init__(self) -> None:
        self._records: list[RecordSet] = []
        self._delegations: list[RecordSet] = []

    def check(self, records: RecordSet, path: str) -> None:
        """Note a record set, and refuse it if it hides an earlier one or is hidden by one."""
        pairs = [(delegation, records) for delegation in self._delegations]
        if records.type == "NS":
            pairs += [(records, other) for other in self._records]
            self._delegations.append(records)
        self._records.append(records)
        for delegation, other in pairs:
            may_be_glue = any(
                not isinstance(each, str) or each == f"{other.name}." for each in delegation.values
            )
            if names.is_within(other.name, delegation.name) and not (
                other.type in ("A", "AAAA") and may_be_glue
            ):
                report(
                    path,
                    f"{delegation.name} is delegated, so this zone would not serve {other.name} "
                    f"{other.type}. Move that record to the delegated zone",
                )
