"""The settings and credentials of each DNS service that can host a `DnsZone`."""

import base64
import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pulumi import Input, Output
from pydantic import AfterValidator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Domain, Line, Port, Text, Url, Word, matching
from rackwright.services.dns.names import ZoneName
from rackwright_dns import cloudflare, ns1

Token = Annotated[Text, matching(r"[!-~]+", "Give it alone, with no spaces in it")]


class Backend(Model):
    """The base class of a DNS service's settings."""

    kind: ClassVar[str]
    """The service's name as a module of `rackwright_dns`, as a key of a stack's config and as a pip extra."""
    secrets: ClassVar[tuple[str, ...]]
    """The names of the fields that are stored as Pulumi secrets."""
    variables: ClassVar[Mapping[str, str]] = {}
    """Maps each credential's field to the environment variable that is read if no credential is set."""
    creates_zones: ClassVar[bool] = True
    """Whether Rackwright can create a zone at this service."""
    delegates: ClassVar[bool] = True
    """Whether the service takes NS records."""
    ttl_range: ClassVar[tuple[int, int] | None] = None
    """The shortest and the longest TTL that the service takes, if it has limits of its own."""

    def refuses(self, kind: str, ttl: int) -> str | None:
        """Return why the service would refuse a record of this type and TTL, or None if it takes it."""
        if kind == "NS" and not self.delegates:
            return f"{self.kind} has no NS records. Keep the name's records in this zone"
        if self.ttl_range and not self.ttl_range[0] <= ttl <= self.ttl_range[1]:
            return "got the ttl {}, but {} takes {} to {} seconds".format(ttl, self.kind, *self.ttl_range)
        return None

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        """Return advice on what the user must change in these settings, or None if they are sufficient.

        `create` says that the zone may have to be created, and `on_host` that a host will edit it.
        """
        return None

    def _from_environment(self) -> dict[str, str]:
        """Return the credentials from environment variables, or none if the settings hold any credential."""
        if self.model_fields_set & self.variables.keys():
            return {}
        found = {key: os.environ.get(variable, "").strip() for key, variable in self.variables.items()}
        return {key: value for key, value in found.items() if value}

    def access(self, domain: str, *, on_host: bool = False) -> dict[str, Input[Any]]:
        """Return the settings and secrets for a zone, in the form that `rackwright_dns.api.connect` takes.

        Credentials from environment variables are included only with `on_host`. On the machine that runs
        Pulumi, the client reads those variables itself.
        """
        given = {key: value for key, value in self if value is not None} | (
            self._from_environment() if on_host else {}
        )
        return {
            "kind": self.kind,
            "domain": domain,
            "settings": {key: value for key, value in given.items() if key not in self.secrets},
            "secrets": {key: Output.secret(given[key]) for key in self.secrets if key in given},
        }


class Cloudflare(Backend):
    """The login to Cloudflare, as the `backend` of a `DnsZone`. It needs `rackwright[cloudflare]`.

    Give `api_token`, or `email` and `api_key`. With none of them, the credentials come from the
    `CLOUDFLARE_*` environment variables.
    """

    kind = "cloudflare"
    ttl_range = 60, 86400
    secrets = ("api_token", "api_key")
    variables = cloudflare.VARIABLES

    api_token: Deferred[Token] | None = None
    """A Cloudflare API token. If no credential is set, the default is the environment variable
    `CLOUDFLARE_API_TOKEN`.
    """
    email: Deferred[Token] | None = None
    """The email address of the account, to use with `api_key` instead of a token. If no credential is set,
    the default is the environment variable `CLOUDFLARE_EMAIL`.
    """
    api_key: Deferred[Token] | None = None
    """The account's API key, to use with `email` instead of a token. If no credential is set, the default is
    the environment variable `CLOUDFLARE_API_KEY`.
    """
    account_id: Deferred[Token] | None = None
    """The id of the account in which a new zone is created. It is required if the zone sets `create`."""
    endpoint: Url = "https://api.cloudflare.com/client/v4"
    """The base URL of Cloudflare's API."""

    @model_validator(mode="after")
    def _one_login(self) -> Self:
        if self.model_fields_set & self.variables.keys() not in (set(), {"api_token"}, {"email", "api_key"}):
            raise ValueError("Give either api_token, or email and api_key")
        return self

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        """Return advice if there are no credentials, or no `account_id` for a zone that is to be created."""
        login = (self.model_fields_set & self.variables.keys()) or self._from_environment().keys()
        if "api_token" not in login and not {"email", "api_key"} <= login:
            return "give api_token, or email and api_key, or set CLOUDFLARE_API_TOKEN"
        if create and self.account_id is None:
            return "give account_id, for the zone to be created in"
        return None


class Route53(Backend):
    """The login to Amazon Route 53, as the `backend` of a `DnsZone`. It needs `rackwright[route53]`.

    Without an access key it uses your AWS profile. A host does not get that profile, so a zone with dynamic
    records or a `CertBot` needs an access key.
    """

    kind = "route53"
    secrets = ("secret_access_key",)

    access_key_id: Deferred[Token] | None = None
    """The id of an AWS access key. By default your AWS profile is used, but a zone that a host edits, for
    dynamic records or certificates, needs a key.
    """
    secret_access_key: Deferred[Token] | None = None
    """The secret of the access key that `access_key_id` names."""
    zone_id: Deferred[Token] | None = None
    """The id of the hosted zone. It is needed only if several zones have the same name, and cannot be
    combined with `create`.
    """
    endpoint: Url | None = None
    """The URL of the Route 53 API. The default is AWS's own."""

    @model_validator(mode="after")
    def _whole_key(self) -> Self:
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("Give both access_key_id and secret_access_key")
        return self

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        """Return advice if `zone_id` is set for a zone to be created, or if a host needs an access key."""
        if create and self.zone_id is not None:
            return "leave out zone_id, since the zone is to be created"
        if on_host and self.access_key_id is None:
            return (
                "give access_key_id and secret_access_key: a host edits this zone, and does not get your own"
            )
        return None


class NS1(Backend):
    """The login to NS1, as the `backend` of a `DnsZone`."""

    kind = "ns1"
    secrets = ("api_key",)
    variables = ns1.VARIABLES

    api_key: Deferred[Token] | None = None
    """An NS1 API key. The default is the environment variable `NS1_APIKEY`."""
    endpoint: Url = "https://api.nsone.net/v1"
    """The base URL of NS1's API."""

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        """Return advice if neither the settings nor the environment hold an API key."""
        if self.api_key is None and not self._from_environment():
            return "give api_key, or set NS1_APIKEY"
        return None


TotpSecret = Annotated[
    Text,
    matching(
        r"([A-Z2-7]{8}){2,}([A-Z2-7]{2}|[A-Z2-7]{4,5}|[A-Z2-7]{7})?",
        "Give the base32 key that Hover shows when you add an authenticator app, not a code",
        lambda text: text.upper().replace(" ", "").rstrip("="),
    ),
]


class Hover(Backend):
    """The login to Hover, as the `backend` of a `DnsZone`. It needs `rackwright[hover]`.

    Hover's API is unofficial, and the zone must exist already.
    """

    kind = "hover"
    delegates = False
    ttl_range = 60, 86400
    secrets = ("password", "totp_secret")
    creates_zones = False

    username: Deferred[Line]
    """The user name of the Hover account."""
    password: Deferred[Line]
    """The password of the Hover account."""
    totp_secret: Deferred[TotpSecret]
    """The base32 key that Hover shows when you add an authenticator app. It is not a one-time code."""
    endpoint: Url = "https://www.hover.com"
    """The base URL of Hover's API."""


def _base64(text: str) -> str:
    try:
        base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError(
            "Give the key's secret in base64, as tsig-keygen prints it, without quotes"
        ) from None
    return text


class Rfc2136(Backend):
    """A name server that takes dynamic updates (RFC 2136) with a TSIG key, as the `backend` of a `DnsZone`.

    The zone must exist on the server already.
    """

    kind = "rfc2136"
    secrets = ("secret",)
    creates_zones = False

    server: Deferred[Domain]
    """The name or address of the name server that takes the updates."""
    port: Port = 53
    """The port on which the name server listens."""
    key_name: ZoneName
    """The name of the TSIG key that signs the updates."""
    secret: Deferred[Annotated[Token, AfterValidator(_base64)]]
    """The secret of the TSIG key, in base64 as `tsig-keygen` prints it."""
    algorithm: Word[Literal["hmac-sha1", "hmac-sha256", "hmac-sha384", "hmac-sha512"]] = "hmac-sha256"
    """The algorithm of the TSIG key."""
