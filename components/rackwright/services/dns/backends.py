"""How to log in to each DNS service."""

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
    kind: ClassVar[str]
    """Its module in `rackwright_dns`, its key in a stack's config, and the name of its extra."""
    secrets: ClassVar[tuple[str, ...]]
    variables: ClassVar[Mapping[str, str]] = {}
    """Where credentials come from when none is given."""
    creates_zones: ClassVar[bool] = True

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        """What the user must add for this use, if anything."""
        return None

    def _ambient(self) -> dict[str, str]:
        if self.model_fields_set & self.variables.keys():
            return {}
        found = {key: os.environ.get(variable, "").strip() for key, variable in self.variables.items()}
        return {key: value for key, value in found.items() if value}

    def access(self, domain: str, *, on_host: bool = False) -> dict[str, Input[Any]]:
        """As `rackwright_dns.api.connect` takes it. Only a host's holds credentials from the environment."""
        given = {key: value for key, value in self if value is not None} | (
            self._ambient() if on_host else {}
        )
        return {
            "kind": self.kind,
            "domain": domain,
            "settings": {key: value for key, value in given.items() if key not in self.secrets},
            "secrets": {key: Output.secret(given[key]) for key in self.secrets if key in given},
        }


class Cloudflare(Backend):
    kind = "cloudflare"
    secrets = ("api_token", "api_key")
    variables = cloudflare.VARIABLES

    api_token: Deferred[Token] | None = None
    """By default CLOUDFLARE_API_TOKEN."""
    email: Deferred[Token] | None = None
    """With `api_key`, in place of a token."""
    api_key: Deferred[Token] | None = None
    account_id: Deferred[Token] | None = None
    """The account that a new zone goes into."""
    endpoint: Url = "https://api.cloudflare.com/client/v4"

    @model_validator(mode="after")
    def _one_login(self) -> Self:
        if self.model_fields_set & self.variables.keys() not in (set(), {"api_token"}, {"email", "api_key"}):
            raise ValueError("Give either api_token, or email and api_key")
        return self

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        login = (self.model_fields_set & self.variables.keys()) or self._ambient().keys()
        if "api_token" not in login and not {"email", "api_key"} <= login:
            return "give api_token, or email and api_key, or set CLOUDFLARE_API_TOKEN"
        return (
            "give account_id, for the zone to be created in" if create and self.account_id is None else None
        )


class Route53(Backend):
    kind = "route53"
    secrets = ("secret_access_key",)

    access_key_id: Deferred[Token] | None = None
    """By default that of your AWS profile."""
    secret_access_key: Deferred[Token] | None = None
    zone_id: Deferred[Token] | None = None
    """Which one, if several zones have the name."""
    endpoint: Url | None = None

    @model_validator(mode="after")
    def _whole_key(self) -> Self:
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("Give both access_key_id and secret_access_key")
        return self

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        if create and self.zone_id is not None:
            return "leave out zone_id, since the zone is to be created"
        if on_host and self.access_key_id is None:
            return (
                "give access_key_id and secret_access_key: a host edits this zone, and does not get your own"
            )
        return None


class NS1(Backend):
    kind = "ns1"
    secrets = ("api_key",)
    variables = ns1.VARIABLES

    api_key: Deferred[Token] | None = None
    """By default NS1_APIKEY."""
    endpoint: Url = "https://api.nsone.net/v1"

    def lacks(self, *, create: bool, on_host: bool) -> str | None:
        return "give api_key, or set NS1_APIKEY" if self.api_key is None and not self._ambient() else None


TotpSecret = Annotated[
    Text,
    matching(
        r"([A-Z2-7]{8}){2,}([A-Z2-7]{2}|[A-Z2-7]{4,5}|[A-Z2-7]{7})?",
        "Give the base32 key that Hover shows when you add an authenticator app, not a code",
        lambda text: text.upper().replace(" ", "").rstrip("="),
    ),
]


class Hover(Backend):
    kind = "hover"
    secrets = ("password", "totp_secret")
    creates_zones = False

    username: Deferred[Line]
    password: Deferred[Line]
    totp_secret: Deferred[TotpSecret]
    """The key that Hover shows when you add an authenticator app."""
    endpoint: Url = "https://www.hover.com"


def _base64(text: str) -> str:
    try:
        base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError(
            "Give the key's secret in base64, as tsig-keygen prints it, without quotes"
        ) from None
    return text


class Rfc2136(Backend):
    kind = "rfc2136"
    secrets = ("secret",)
    creates_zones = False

    server: Deferred[Domain]
    port: Port = 53
    key_name: ZoneName
    """Of the TSIG key."""
    secret: Deferred[Annotated[Token, AfterValidator(_base64)]]
    """In base64."""
    algorithm: Word[Literal["hmac-sha1", "hmac-sha256", "hmac-sha384", "hmac-sha512"]] = "hmac-sha256"
