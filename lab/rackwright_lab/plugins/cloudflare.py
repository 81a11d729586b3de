"""A stand-in for pulumi-cloudflare. It has only `DnsRecord`, which calls Cloudflare's API."""

import asyncio
import os
from typing import Any

import requests
from urllib3 import Retry

from rackwright_lab.plugins.protocol import Failure, Properties, ResourceType, serve, settings


def _whole_numbers(value: Any) -> Any:
    """Turn floats into integers, since Pulumi's protocol carries every number as a float."""
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) else value


def _setting(name: str, variable: str) -> Any:
    return settings.get(name) or os.environ.get(f"CLOUDFLARE_{variable}")


def _call(method: str, record: Properties, record_id: str = "") -> Any:
    token = _setting("apiToken", "API_TOKEN")
    key = {"X-Auth-Email": _setting("email", "EMAIL"), "X-Auth-Key": _setting("apiKey", "API_KEY")}
    base = _setting("baseUrl", "BASE_URL") or "https://api.cloudflare.com/client/v4/"
    fields = "name", "type", "ttl", "content", "priority", "data"
    session = requests.Session()
    retries = Retry(2, status_forcelist=[429], allowed_methods=None)
    session.mount(base, requests.adapters.HTTPAdapter(max_retries=retries))
    try:
        reply = session.request(
            method,
            f"{base}zones/{record['zoneId']}/dns_records/{record_id}".removesuffix("/"),
            headers={"Authorization": f"Bearer {token}"} if token else key,
            json=_whole_numbers({name: record[name] for name in fields if name in record}),
        )
    except requests.RequestException as error:
        raise Failure(f"failed to make http request: {error}") from None
    if method == "GET" and reply.status_code == 404:
        return None
    if not reply.ok:
        raise Failure(f"failed to make http request: {reply.status_code} {reply.text}")
    return reply.json()["result"]


class DnsRecord(ResourceType):
    outputs = ()

    def replaces(self, name: str) -> bool:
        return name in ("zoneId", "type")

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        return (await asyncio.to_thread(_call, "POST", inputs))["id"], {}

    async def update(self, state: Properties, inputs: Properties) -> Properties:
        await asyncio.to_thread(_call, "PUT", inputs, state["id"])
        return {}

    async def read(self, state: Properties) -> Properties | None:
        live = await asyncio.to_thread(_call, "GET", {"zoneId": state["zoneId"]}, state["id"])
        names = state.keys() & {"content", "data", "priority", "ttl"}
        return live and {name: live[name] for name in names if live[name] != state[name]}

    async def delete(self, state: Properties) -> None:
        await asyncio.to_thread(_call, "DELETE", {"zoneId": state["zoneId"]}, state["id"])


if __name__ == "__main__":
    serve("cloudflare", {"cloudflare:index/dnsRecord:DnsRecord": DnsRecord()})
