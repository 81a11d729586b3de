"""The context that all parts of one OpenStack cloud share."""

from collections.abc import Sequence
from typing import Any, TypedDict

import pulumi_openstack
from pulumi import Resource, ResourceOptions

from rackwright.clouds.openstack.api import Api, credentials_of
from rackwright.clouds.openstack.catalog import Catalog
from rackwright.clouds.openstack.lookup import Lookup
from rackwright.clouds.openstack.quota import Quota
from rackwright.clouds.openstack.settings import OpenStackSettings
from rackwright.state.migrations import is_openstack_of_0_2
from rackwright.state.previous import keep, previous_state
from rackwright.state.root_secret import RootSecret

_ANY_TYPE = "openstack:index:Resource"


class NameAndTags(TypedDict):
    """The arguments that label a Neutron or Octavia resource."""

    name: str
    description: str
    tags: list[str]


class Project:
    """One OpenStack cloud's settings, Pulumi provider, API client, root secret and quota check."""

    def __init__(self, name: str, component: Resource, settings: OpenStackSettings) -> None:
        self.name = name
        self.settings = settings
        self.description = f"Made by Rackwright for {name}"
        given = component.get_provider(_ANY_TYPE)
        own = {"cloud": settings.cloud, "region_name": settings.region}
        self.api = Api(name, credentials_of(given) if isinstance(given, pulumi_openstack.Provider) else own)
        self.is_from_0_2 = is_openstack_of_0_2(name)
        """Whether the cloud was created by release 0.2.0 or earlier, and so keeps the defaults of that."""
        region = settings.region
        if not self.is_from_0_2:
            keep(f"{name}:defaults", 1, component)
            # Of several regions in clouds.yaml, the SDK takes the first, and the provider the catalog's.
            region = region or self.api.config.get_region_name() or None
        self._provider = given or pulumi_openstack.Provider(
            name, cloud=settings.cloud, region=region, opts=ResourceOptions(parent=component)
        )
        self.catalog = Catalog(self.api)
        self.lookup = Lookup(self.api, self.description)
        self.root_secret = RootSecret(f"{name}:seed", component)
        self._checks = [Quota(self.api, name).count] if settings.check_quota else []

    def stored_ids(self, kind: str) -> set[str]:
        """Return the ids of the resources of this Pulumi type in the stack's previous state."""
        return {
            previous_state().outputs(*key).get("id", "")
            for key in previous_state().resources
            if key[0] == kind
        }

    def options(self, parent: Resource, **others: Any) -> ResourceOptions:
        """Return resource options with this parent, the OpenStack provider and the quota check."""
        provider = parent.get_provider(_ANY_TYPE) or self._provider
        return ResourceOptions(parent=parent, provider=provider, transformations=[*self._checks], **others)

    def tags(self, own: Sequence[str] = ()) -> list[str]:
        """Return the tags that every resource of this cloud gets, together with `own`."""
        return sorted({"rackwright", self.name[:60], *self.settings.tags, *own})

    def name_and_tags(self, name: str, tags: Sequence[str] = ()) -> NameAndTags:
        return {"name": name, "description": self.description, "tags": self.tags(tags)}
