"""A stand-in for pulumi-equinix-metal, whose service has closed. Each device boots a host in the lab."""

import asyncio
import uuid
from typing import ClassVar

from rackwright_lab import addresses, control
from rackwright_lab.plugins.protocol import Failure, Properties, ResourceType, serve


class Record(ResourceType):
    """A resource that exists only in Pulumi's state."""

    outputs: ClassVar[tuple[str, ...]] = ()

    def replaces(self, name: str) -> bool:
        return name not in ("name", "description", "tags", "hostname", "publicKey")

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        return str(uuid.uuid4()), {}

    async def update(self, state: Properties, inputs: Properties) -> Properties:
        return {name: state[name] for name in self.outputs}


class Block(Record):
    """A reserved IP block, which is always the lab's network for hosts outside OpenStack."""

    outputs = ("cidrNotation",)

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        if inputs["quantity"] != addresses.METAL.network.num_addresses:
            raise Failure(f"the lab has one block, of {addresses.METAL.network.num_addresses} addresses")
        return str(uuid.uuid4()), {"cidrNotation": str(addresses.METAL.network)}


class Device(Record):
    """A server, which is a lab host outside OpenStack."""

    outputs = ("accessPublicIpv4",)

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        if inputs["operatingSystem"] == "custom_ipxe":
            raise Failure("a host of the lab cannot boot from the network")
        if "private_ipv4" not in [each["type"] for each in inputs["ipAddresses"]]:
            raise Failure("422 ip_addresses must include a private_ipv4")
        user_data = inputs["userData"].encode()
        address = await asyncio.to_thread(
            control.call, "add_host", name=inputs["hostname"], user_data=user_data
        )
        return str(uuid.uuid4()), {"accessPublicIpv4": address}

    async def delete(self, state: Properties) -> None:
        await asyncio.to_thread(control.call, "remove_host", name=state["hostname"])


if __name__ == "__main__":
    kinds = {
        "project:Project": Record(),
        "projectSshKey:ProjectSshKey": Record(),
        "reservedIpBlock:ReservedIpBlock": Block(),
        "device:Device": Device(),
    }
    serve("equinix-metal", {f"equinix-metal:index/{name}": kind for name, kind in kinds.items()})
