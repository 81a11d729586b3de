"""Read-only access to the OpenStack APIs, with the same credentials as the Pulumi provider."""

import functools
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import openstack
import pulumi_openstack
from keystoneauth1.exceptions import ClientException
from openstack.config import cloud_region
from openstack.exceptions import SDKException, raise_from_response
from pulumi import Output

from rackwright._engine.outputs import wait_for
from rackwright.clouds.openstack import login
from rackwright.config import refuse

Record = dict[str, Any]
"""One resource, as an OpenStack API returns it in JSON."""

_PROVIDER_KEYS = {
    "cacert_file": "cacert",
    "endpoint_type": "interface",
    "region": "region_name",
    "tenant_id": "project_id",
    "tenant_name": "project_name",
    "user_name": "username",
}
"""Maps the Pulumi provider's setting names to openstacksdk's, where they differ."""


def credentials_of(provider: pulumi_openstack.Provider) -> dict[str, str]:
    """Return a Pulumi provider's settings as arguments for `openstack.connect`.

    This blocks until they have resolved, because the results of lookups decide which resources are declared.
    """
    names = [name for name, value in vars(pulumi_openstack.Provider).items() if isinstance(value, property)]
    outputs: dict[str, Output[Any]] = {name: getattr(provider, name) for name in names}
    known = {_PROVIDER_KEYS.get(name, name): wait_for(output) for name, output in outputs.items()}
    given = {name: value for name, value in known.items() if value}
    return given | (
        {"auth_type": "v3applicationcredential"} if "application_credential_secret" in given else {}
    )


class Api:
    """A read-only OpenStack client that logs in on first use. Its errors name the config path `path`."""

    def __init__(self, path: str, credentials: Mapping[str, Any]) -> None:
        self._path = path
        self._credentials = {name: value for name, value in credentials.items() if value is not None}
        self._answers: dict[object, list[Record]] = {}

    @functools.cached_property
    def _connection(self) -> openstack.connection.Connection:
        return login.connect(self._path, self._credentials)

    @property
    def config(self) -> cloud_region.CloudRegion:
        return self._connection.config

    @property
    def project_id(self) -> str | None:
        return self._connection.current_project_id

    @property
    def _token(self) -> Any:
        session: Any = self._connection.session
        return session.auth.get_access(session)

    @property
    def is_restricted(self) -> bool:
        """Whether the login is an application credential that may not create others."""
        if "application_credential_secret" not in self.config.auth:
            return False
        token = self._token
        return bool(token.application_credential_id and token.application_credential.get("restricted"))

    def has_service(self, service_type: str) -> bool:
        """Return whether the catalog has a service of this type in the region."""
        catalog = self._token.service_catalog
        return bool(catalog.get_endpoints(service_type, region_name=self.config.get_region_name() or None))

    def find(self, service: str, kind: str, query: Mapping[str, str]) -> list[Record]:
        """Return all resources that match a query, from every page. The result is cached.

        `kind` is the collection's path in the URL, such as `security-groups`. This does not use the SDK's own
        listings, because they drop the keys that they do not know.
        """
        key = service, kind, *sorted(query.items())
        if key not in self._answers:
            try:
                self._answers[key] = self._pages(getattr(self._connection, service), kind, query)
            except (SDKException, ClientException) as error:
                refuse(self._path, f"OpenStack does not list {kind} with {dict(query)}: {error}")
        return self._answers[key]

    def read(self, service: str, path: str) -> Record | None:
        """Return the JSON at an API path, or None if the request fails, as it does without permission."""
        try:
            response = getattr(self._connection, service).get(path)
        except (SDKException, ClientException):
            return None
        return response.json() if response.ok else None

    def server(self, server_id: str) -> Record | None:
        """Ask Nova for a server, without the cache.

        Return an empty record if Nova says that the server does not exist, and None if there is no clear
        answer.
        """
        try:
            response = self._connection.compute.get(f"/servers/{quote(server_id, safe='')}")
            answer = response.json()
        except (SDKException, ClientException, ValueError):
            return None
        if not isinstance(answer, dict):
            return None
        # Check the body too, because a proxy also answers 404 for a path that it does not serve.
        if response.status_code == HTTPStatus.NOT_FOUND and "itemNotFound" in answer:
            return {}
        return answer.get("server") or None

    @staticmethod
    def _pages(client: Any, kind: str, query: Mapping[str, str]) -> list[Record]:
        field = kind.removesuffix("/detail").rpartition("/")[2].replace("-", "_")
        records: list[Record] = []
        while True:
            response = client.get(f"/{kind}", params=query)
            raise_from_response(response)
            page = response.json()
            records += page[field]
            more = page.get("next") or any(link["rel"] == "next" for link in page.get(f"{field}_links", []))
            if not (more and page[field]):
                return records
            # Use a marker instead of the link. Behind a proxy, the link often has an unreachable address.
            query = {**query, "marker": records[-1]["id"]}
