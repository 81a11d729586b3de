"""The client for Amazon Route 53."""

from __future__ import annotations

import functools
from typing import Any
from uuid import uuid4

import botocore.config
import botocore.exceptions
import botocore.session

from rackwright_dns import values
from rackwright_dns.api import Api, Change, DnsError, Entry, Zone


def _name(reported: str) -> str:
    """Return a name from Route 53 without its final dot, and with a wildcard's `*` unescaped."""
    return reported.replace("\\052", "*").removesuffix(".")


class Client(Api):
    """One hosted zone at Route 53. An entry's handle is its position in the record set and its raw text."""

    title = "Route 53"

    @functools.cached_property
    def _client(self) -> Any:
        session = botocore.session.Session()
        # This credential provider would query the instance metadata address.
        session.get_component("credential_provider").remove("iam-role")
        return session.create_client(
            "route53",
            region_name="us-east-1",
            endpoint_url=self.settings.get("endpoint"),
            aws_access_key_id=self.settings.get("access_key_id"),
            aws_secret_access_key=self.settings.get("secret_access_key"),
            config=botocore.config.Config(retries={"mode": "standard", "max_attempts": 10}),
        )

    def _call(self, operation: str, **arguments: Any) -> Any:
        try:
            return getattr(self._client, operation)(**arguments)
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError) as error:
            raise DnsError(
                f"{self.title}: {error}", "Check the credentials, and that they may edit this zone"
            ) from None

    @functools.cached_property
    def _id(self) -> str:
        return self.zone().id

    def find_zone(self) -> Zone | None:
        listed = self._call("list_hosted_zones_by_name", DNSName=self.domain)["HostedZones"]
        ids = [zone["Id"].rpartition("/")[2] for zone in listed if _name(zone["Name"]) == self.domain]
        if "zone_id" in self.settings:
            ids = [each for each in ids if each == self.settings["zone_id"]]
        if len(ids) > 1:
            raise DnsError(
                f"{self.title} has several zones {self.domain}", f"Set zone_id: {' or '.join(ids)}"
            )
        if not ids:
            return None
        servers = self._call("get_hosted_zone", Id=ids[0]).get("DelegationSet", {}).get("NameServers", [])
        return Zone(ids[0], servers)

    def create_zone(self) -> Zone:
        made = self._call("create_hosted_zone", Name=self.domain, CallerReference=str(uuid4()))
        return Zone(made["HostedZone"]["Id"].rpartition("/")[2], made["DelegationSet"]["NameServers"])

    def delete_zone_if_empty(self) -> bool:
        first = self._call("list_resource_record_sets", HostedZoneId=self._id)["ResourceRecordSets"]
        if any(_name(each["Name"]) != self.domain or each["Type"] not in ("NS", "SOA") for each in first):
            return False
        self._call("delete_hosted_zone", Id=self._id)
        return True

    def read(self, name: str, kind: str) -> list[Entry]:
        listed = self._call(
            "list_resource_record_sets", HostedZoneId=self._id, StartRecordName=name, StartRecordType=kind
        )
        for each in listed["ResourceRecordSets"]:
            if (_name(each["Name"]), each["Type"]) != (name, kind):
                continue
            if "AliasTarget" in each or "SetIdentifier" in each:
                raise DnsError(
                    f"{name} {kind} is an alias or has a routing policy", "Remove it, or use another name"
                )
            texts = [record["Value"] for record in each["ResourceRecords"]]
            return [
                Entry(values.reported(kind, text), each["TTL"], (n, text)) for n, text in enumerate(texts)
            ]
        return []

    def write(self, change: Change) -> None:
        """Replace the record set in one batch, which fails if the set has changed since it was read."""
        before = sorted([*change.kept, *change.removed], key=lambda entry: entry.handle)  # in listed order
        after = [entry.handle[1] for entry in change.kept]
        after += [values.to_zone_file(change.type, value) for value in change.added]

        def action(verb: str, texts: list[str], ttl: int) -> dict[str, Any]:
            records = [{"Value": text} for text in texts]
            whole = {"Name": change.name, "Type": change.type, "TTL": ttl, "ResourceRecords": records}
            return {"Action": verb, "ResourceRecordSet": whole}

        actions = [action("DELETE", [entry.handle[1] for entry in before], before[0].ttl)] if before else []
        actions += [action("CREATE", after, change.ttl)] if after else []
        self._call("change_resource_record_sets", HostedZoneId=self._id, ChangeBatch={"Changes": actions})
