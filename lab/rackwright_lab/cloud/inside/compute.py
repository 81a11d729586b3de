"""The lab's compute driver for Nova, which boots a lab host for each server."""

import base64
import sys
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from nova import context, service
from nova.compute import rpcapi
from nova.objects import host_mapping
from nova.virt import block_device, driver, fake

from rackwright_lab.control import call

HYPERVISORS = 3
_DISK_GB_WITH_ROOT_VOLUME = 20
ADD_HYPERVISOR = "/lab/hypervisors/"


class Driver(fake.FakeDriver):
    """Forwards each server operation to the lab. Nova's fake driver, its base, does the book-keeping."""

    def spawn(self, request: Any, instance: Any, *others: Any, **named: Any) -> None:
        attached = driver.block_device_info_get_mapping(named["block_device_info"])
        call(
            "create_server",
            server_id=instance.uuid,
            name=instance.display_name,
            metadata={"local-hostname": instance.hostname, "public-keys": instance.key_data or []},
            config_drive={"uuid": instance.uuid, "availability_zone": instance.availability_zone},
            os_version=instance.system_metadata.get("image_os_version"),
            user_data=base64.b64decode(instance.user_data or ""),
            port_ids=[interface["id"] for interface in named["network_info"]],
            disk_gb=instance.flavor.root_gb or _DISK_GB_WITH_ROOT_VOLUME,
            volumes={disk["mount_device"]: disk["connection_info"]["serial"] for disk in attached},
        )
        super().spawn(request, instance, *others, **named)

    def destroy(self, request: Any, instance: Any, *others: Any, **named: Any) -> None:
        call("delete_server", server_id=instance.uuid)
        super().destroy(request, instance, *others, **named)

    def power_off(self, instance: Any, *others: Any, **named: Any) -> None:
        call("stop_host", name=instance.uuid)
        super().power_off(instance, *others, **named)

    def power_on(self, request: Any, instance: Any, *others: Any, **named: Any) -> None:
        call("start_host", name=instance.uuid)
        super().power_on(request, instance, *others, **named)

    def reboot(self, request: Any, instance: Any, *others: Any, **named: Any) -> None:
        call("stop_host", name=instance.uuid)
        super().reboot(request, instance, *others, **named)

    def attach_volume(self, request: Any, connection: Any, instance: Any, device: str, **named: Any) -> None:
        call("attach_volume", name=instance.uuid, volume_id=connection["serial"], device=device)

    def detach_volume(self, request: Any, connection: Any, instance: Any, device: str, **named: Any) -> None:
        call("detach_volume", name=instance.uuid, volume_id=connection["serial"])


def _detach_on_every_hypervisor() -> None:
    """Make Nova ask the driver to detach a volume, whichever hypervisor has the server.

    Nova skips the driver unless the server's host is `CONF.host`. The lab's hypervisors share one
    process and one config, so that is true of none of them.
    """
    detach_in_cinder = block_device.DriverVolumeBlockDevice.detach

    def detach(
        device: Any, request: Any, instance: Any, cinder: Any, hypervisor: Any, *others: Any, **named: Any
    ) -> None:
        device.driver_detach(request, instance, cinder, hypervisor)
        detach_in_cinder(device, request, instance, cinder, hypervisor, *others, **named)

    block_device.DriverVolumeBlockDevice.detach = detach


def _add_hypervisors(names: Iterable[str]) -> None:
    for name in names:
        service.Service.create(
            host=name, binary="nova-compute", topic=rpcapi.RPC_TOPIC, topic_alt=rpcapi.RPC_TOPIC_ALT
        ).start()
    host_mapping.discover_hosts(context.get_admin_context())


def start(api: WSGIApplication) -> WSGIApplication:
    """Start Nova's conductor, scheduler and hypervisors, and return its API with one call added.

    That call adds a hypervisor, and is served only on the internal endpoint.
    """
    sys.modules["nova.virt.lab"] = sys.modules[__name__]  # Nova loads drivers only from nova.virt
    _detach_on_every_hypervisor()
    for part in "conductor", "scheduler":
        service.Service.create(binary=f"nova-{part}", topic=part).start()
    _add_hypervisors(f"hypervisor-{number + 1}" for number in range(HYPERVISORS))

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["wsgi.url_scheme"] == "https" or not environ["PATH_INFO"].startswith(ADD_HYPERVISOR):
            return api(environ, start_response)
        _add_hypervisors([environ["PATH_INFO"].removeprefix(ADD_HYPERVISOR)])
        start_response("204 No Content", [])
        return []

    return application
