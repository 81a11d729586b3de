"""Refuses a run that would exceed the project's quota. Resources are counted as the program declares them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pulumi
from pulumi import ResourceTransformationArgs

from rackwright.clouds.openstack.api import Api
from rackwright.config import report
from rackwright.state.previous import previous_state

_NEUTRON = {
    "FloatingIp": "floatingip",
    "Network": "network",
    "Port": "port",
    "Router": "router",
    "SecGroup": "security_group",
    "SecGroupRule": "security_group_rule",
    "Subnet": "subnet",
}
"""Maps Pulumi resource types to the names of their Neutron quotas."""
# For each Nova or Cinder quota: the service, and the keys of the limit and the usage in its /limits response.
_LIMITS = {
    "instances": ("compute", "maxTotalInstances", "totalInstancesUsed"),
    "cores": ("compute", "maxTotalCores", "totalCoresUsed"),
    "ram": ("compute", "maxTotalRAMSize", "totalRAMUsed"),
    "server_groups": ("compute", "maxServerGroups", "totalServerGroupsUsed"),
    "volumes": ("block_storage", "maxTotalVolumes", "totalVolumesUsed"),
    "gigabytes": ("block_storage", "maxTotalVolumeGigabytes", "totalGigabytesUsed"),
}


class Quota:
    """Adds up what this run's new resources need, and compares that with the project's remaining quota."""

    def __init__(self, api: Api, path: str) -> None:
        self._api, self._path = api, path
        self._needed: Counter[str] = Counter()
        self._counted: set[tuple[str, str]] = set()
        self._answers: dict[str, Mapping[str, Any]] = {}

    def _answer(self, service: str) -> Mapping[str, Any]:
        """Return a service's limits and usage, fetched once. The result is empty if they are unavailable."""
        if service not in self._answers:
            path = f"/quotas/{self._api.project_id}/details" if service == "network" else "/limits"
            if (answer := self._api.read(service, path)) is None:
                pulumi.log.info(
                    f"{self._path}: OpenStack does not tell the {service} quota. It goes unchecked."
                )
            self._answers[service] = answer or {}
        return self._answers[service]

    def _limit_and_use(self, quota: str) -> tuple[int, int]:
        """Return a quota's limit and its current usage. A negative limit means unlimited."""
        if quota in _LIMITS:
            service, limit, used = _LIMITS[quota]
            found = self._answer(service).get("limits", {}).get("absolute", {})
            return found.get(limit, -1), found.get(used, 0)
        found = self._answer("network").get("quota", {}).get(quota, {})
        return found.get("limit", -1), found.get("used", 0)

    def _of_server(self, inputs: Mapping[str, Any]) -> dict[str, int]:
        amounts = {"instances": 1}
        for flavor in self._api.find("compute", "flavors/detail", {}):
            if flavor["id"] == inputs["flavor_id"]:
                amounts |= {"cores": flavor["vcpus"], "ram": flavor["ram"]}
        for disk in inputs["block_devices"] or ():
            if disk.source_type != "volume":
                amounts |= {"volumes": 1, "gigabytes": disk.volume_size}
        return amounts

    def _amounts(self, kind: str, inputs: Mapping[str, Any]) -> Mapping[str, int]:
        """Return how much of each quota one resource of this type takes."""
        if kind == "Instance":
            return self._of_server(inputs)
        if kind == "Volume":
            return {"volumes": 1, "gigabytes": inputs["size"]}
        if kind == "ServerGroup":
            return {"server_groups": 1}
        return {_NEUTRON[kind]: 1} if kind in _NEUTRON else {}

    def count(self, declared: ResourceTransformationArgs) -> None:
        """Count a declared resource, and report a quota that it exceeds. This is a transformation.

        A resource that already exists is skipped, because it is part of the current usage. Resources that
        this run deletes make no room, because they are freed only at its end.
        """
        key = declared.type_, declared.name
        if key in self._counted or previous_state().has(*key) or declared.opts.import_:
            return
        self._counted.add(key)
        amounts = self._amounts(declared.type_.rpartition(":")[2], declared.props)
        self._needed.update(amounts)
        for quota in amounts:
            limit, used = self._limit_and_use(quota)
            if 0 <= limit < used + self._needed[quota]:
                message = (
                    f"the project's quota of {quota} is {limit}, with {used} in use. As far as "
                    f"{declared.name}, this run needs {self._needed[quota]} more. "
                    "Have it raised, or ask for less. To try regardless, set check_quota to false"
                )
                report(self._path, message, topic=(self._path, quota))
