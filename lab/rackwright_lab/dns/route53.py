"""A stand-in for Route 53: moto, plus the checks and the rate limit that moto leaves out."""

from typing import Any

from flask import Response, request
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.route53 import models
from moto.route53.exceptions import ResourceRecordAlreadyExists

from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.dns.service import Served, Service


def _error(status: int, code: str, message: str) -> Response:
    error = f"<Error><Type>Sender</Type><Code>{code}</Code><Message>{message}</Message></Error>"
    return Response(f"<ErrorResponse>{error}</ErrorResponse>", status, mimetype="text/xml")


class Route53(Service):
    def __init__(self) -> None:
        super().__init__()
        self._backend = models.route53_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._change = self._backend.change_resource_record_sets
        self._backend.change_resource_record_sets = self._change_in_order  # type: ignore[method-assign]
        self.app = create_backend_app("route53")
        self.app.before_request(self._admit)

    def _admit(self) -> Response | None:
        """Return an error for a request that hits the rate limit or has the wrong access key id."""
        if self.over_limit():
            return _error(400, "Throttling", "Rate exceeded")
        if f"={ACCOUNTS['route53']['access_key_id']}/" not in request.headers.get("Authorization", ""):
            return _error(
                403, "InvalidClientTokenId", "The security token included in the request is invalid."
            )
        return None

    def _change_in_order(self, zoneid: str, change_list: list[dict[str, Any]]) -> None:
        """Apply a batch of changes, checking each CREATE as Route 53 does.

        Route 53 refuses to create a record set that exists at that point of the batch. moto also refuses one
        that existed before, so it is given each CREATE as an UPSERT.
        """
        zone = self._backend.get_hosted_zone(zoneid)
        present = {(each.name.replace("\\052", "*").strip("."), each.type) for each in zone.rrsets}
        for change in change_list:
            key = change["ResourceRecordSet"]["Name"].strip("."), change["ResourceRecordSet"]["Type"]
            if change["Action"] == "DELETE":
                present.discard(key)
            elif change["Action"] == "CREATE" and key in present:
                raise ResourceRecordAlreadyExists(*key)
        self._change(
            zoneid, [each | {"Action": each["Action"].replace("CREATE", "UPSERT")} for each in change_list]
        )

    def add_zone(self, domain: str) -> None:
        if domain not in self.contents():
            self._backend.create_hosted_zone(f"{domain}.", private_zone=False)

    def contents(self) -> dict[str, list[Served]]:
        return {
            zone.name.removesuffix("."): [
                Served(
                    each.name.replace("\\052", "*").removesuffix("."),
                    str(each.type),
                    int(each.ttl or 0),
                    text,
                )
                for each in zone.rrsets
                for text in each.records
                if each.type not in ("NS", "SOA")
                or each.name.removesuffix(".") != zone.name.removesuffix(".")
            ]
            for zone in self._backend.zones.values()
        }
