"""Asks OpenStack whether a server is running.

It needs the OpenStack SDK, so it is imported only for a stack that has such a server.
"""

from collections.abc import Mapping
from typing import Any

import openstack
from keystoneauth1.exceptions import ClientException
from openstack.exceptions import NotFoundException, SDKException

from rackwright_controller.facts import Unknown
from rackwright_controller.status.model import Power

_POWER: dict[str, Power] = {
    "ACTIVE": "on",
    "SHUTOFF": "off",
    "SHELVED": "off",
    "SHELVED_OFFLOADED": "off",
}


def ask_openstack(server_id: str, outputs: Mapping[str, Any]) -> Power | Unknown:
    """Return a server's power state, using the login in clouds.yaml or in the `OS_*` variables.

    `outputs` are the server's outputs in the stack's state, which give its region and its ports.
    """
    region = {"region_name": outputs["region"]} if outputs.get("region") else {}
    try:
        with openstack.connect(api_timeout=20, **region) as cloud:
            return power_of(cloud, server_id, [each["port"] for each in outputs.get("networks") or ()])
    except (SDKException, ClientException, OSError) as error:
        return Unknown(f"OpenStack does not answer: {error}")


def power_of(cloud: Any, server_id: str, port_ids: list[str]) -> Power | Unknown:
    """Return a server's power state as the OpenStack connection `cloud` reports it."""
    try:
        status = cloud.compute.get_server(server_id).status
    except NotFoundException:
        # A login to another project or cloud would not find the server either. Rackwright's ports outlive
        # their server, so finding one shows that the login is right and the server is gone.
        if any(cloud.network.find_port(each) for each in port_ids):
            return "gone"
        return Unknown("this OpenStack login sees neither its server nor its ports")
    return _POWER.get(status, Unknown(f"OpenStack says that its server is {status}"))
