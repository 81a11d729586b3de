"""What all parts of one OpenStack cloud share."""

from collections.abc import Sequence
from typing import Any, TypedDict

import pulumi_openstack
from pulumi import Resource, ResourceOptions

from rackwright.clouds.openstack.api import Api, credentials_of
from rackwright.clouds.openstack.lookup import Lookup
from rackwright.clouds.openstack.quota import Quota
from rackwright.clouds.openstack.settings import OpenStackSettings
from rackwright.past import past
from rackwright.seed import Seed

_ANY_TYPE = "openstack:index:Resource"


class Marks(TypedDict):
    name: str
    description: str
    tags: list[str]


class Project:
    def __init__(self, name: str, component: Resource, settings: OpenStackSettings) -> None:
        self.name = name
        self.settings = settings
        self.description = f"Made by Rackwright for {name}"
        given = component.get_provider(_ANY_TYPE)
        own = {"cloud": settings.cloud, "region_name": settings.region}
        self._provider = given or pulumi_openstack.Provider(
            name, cloud=settings.cloud, region=settings.region, opts=ResourceOptions(parent=component)
        )
        self.api = Api(name, credentials_of(given) if isinstance(given, pulumi_openstack.Provider) else own)
        self.lookup = Lookup(self.api, self.description)
        self.seed = Seed(f"{name}:seed", component)
        self._checks = [Quota(self.api, name).count] if settings.check_quota else []

    def stored_ids(self, kind: str) -> set[str]:
        """The ids of the resources of this type that the state holds."""
        return {past().outputs(*key).get("id", "") for key in past().resources if key[0] == kind}

    def options(self, parent: Resource, **others: Any) -> ResourceOptions:
        provider = parent.get_provider(_ANY_TYPE) or self._provider
        return ResourceOptions(parent=parent, provider=provider, transformations=[*self._checks], **others)

    def tags(self, own: Sequence[str] = ()) -> list[str]:
        return sorted({"rackwright", self.name[:60], *self.settings.tags, *own})

    def marks(self, name: str, tags: Sequence[str] = ()) -> Marks:
        return {"name": name, "description": self.description, "tags": self.tags(tags)}
