"""Creates what a cloud's administrator provides: networks, projects, flavors, images and zones.

It also writes the clouds.yaml with which stacks log in.
"""

import io
import urllib.parse
import urllib.request
import warnings
from collections.abc import Iterable
from ipaddress import IPv4Interface
from typing import Any

import openstack
import yaml

from rackwright_lab import addresses, systems
from rackwright_lab.cloud import services
from rackwright_lab.paths import CLOUDS_YAML
from rackwright_lab.profiles import Profile
from rackwright_lab.site import pki


class Administrator:
    """An admin session with the lab's OpenStack.

    Creating it creates the networks `public` and `provider`. Each `add_` method adds only what is missing.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._logins: dict[str, dict[str, Any]] = {}
        warnings.simplefilter("ignore", openstack.warnings.OpenStackDeprecationWarning)
        self._cloud: Any = openstack.connection.Connection(
            auth={"auth_url": services.KEYSTONE.internal_url, **services.login("admin")}, interface="internal"
        )
        self._users = {"lab": "lab", "admin": "admin"}
        self.add_clouds([])
        self._public = self._flat_network("public", addresses.PUBLIC, is_router_external=True)
        self._flat_network("provider", addresses.PROVIDER, is_shared=True)
        self.add_zones(profile.zones)
        if not profile.balancer_provider:
            self._remove_from_catalog(services.OCTAVIA.type)

    def _remove_from_catalog(self, service_type: str) -> None:
        for service in self._cloud.identity.services(type=service_type):
            self._cloud.identity.delete_service(service)

    def _flat_network(self, name: str, gateway: IPv4Interface, **kind: bool) -> Any:
        network = self._cloud.network.create_network(
            name=name, provider_network_type="flat", provider_physical_network=name, **kind
        )
        self._cloud.network.create_subnet(
            name=name,
            network_id=network.id,
            ip_version=4,
            cidr=str(gateway.network),
            gateway_ip=str(gateway.ip),
        )
        return network

    def name_external_network(self, name: str) -> None:
        if name != self._public.name:
            self._public = self._cloud.network.update_network(self._public, name=name)

    def add_clouds(self, names: Iterable[str]) -> None:
        """Add entries to clouds.yaml that log in to the project `lab`."""
        self._users = dict.fromkeys(names, "lab") | self._users
        self._write_clouds_yaml()

    def add_projects(self, names: Iterable[str]) -> None:
        """Add projects, each with a member and an entry in clouds.yaml of the same name."""
        identity = self._cloud.identity
        for name in set(names) - set(self._users):
            project = identity.create_project(name=name, domain_id="default")
            user = identity.create_user(name=name, password=services.PASSWORD, domain_id="default")
            identity.assign_project_role_to_user(project, user, identity.find_role("member"))
            self._users[name] = name
        self._write_clouds_yaml()

    def _login(self, user: str) -> dict[str, Any]:
        """Return the keys of clouds.yaml with which a user logs in."""
        public = {"auth_url": services.KEYSTONE.public_url}
        if user == "admin" or not self._profile.is_restricted:
            return {"auth": public | services.login(user)}
        if user not in self._logins:
            own: Any = openstack.connection.Connection(
                auth={"auth_url": services.KEYSTONE.internal_url, **services.login(user)},
                interface="internal",
            )
            made = own.identity.create_application_credential(own.current_user_id, "restricted")
            credential = {"application_credential_id": made.id, "application_credential_secret": made.secret}
            self._logins[user] = {"auth_type": "v3applicationcredential", "auth": public | credential}
        return self._logins[user]

    def _write_clouds_yaml(self) -> None:
        entries = {
            name: {
                **self._login(user),
                "region_name": services.REGION,
                "cacert": str(pki.PRIVATE.certificate),
            }
            for name, user in self._users.items()
        }
        # Replace the file atomically, since a Pulumi run may be reading it.
        draft = CLOUDS_YAML.with_suffix(".new")
        draft.write_text(yaml.safe_dump({"clouds": entries}))
        draft.replace(CLOUDS_YAML)

    def add_flavors(self, names: Iterable[str]) -> None:
        for name in set(names) - {flavor.name for flavor in self._cloud.compute.flavors()}:
            self._cloud.compute.create_flavor(name=name, vcpus=2, ram=4096, disk=self._profile.flavor_disk_gb)

    def add_images(self, names: Iterable[str]) -> None:
        """Add placeholder images. The property `os_version` says which Debian a server of each boots."""
        for name in set(names) - {image.name for image in self._cloud.image.images()}:
            self._cloud.image.create_image(
                name,
                data=io.BytesIO(bytes(4096)),
                disk_format="raw",
                container_format="bare",
                visibility="public",
                allow_duplicates=True,
                validate_checksum=False,
                meta={"os_version": systems.of_image(name).version},
            )

    def add_zones(self, names: Iterable[str]) -> None:
        """Add availability zones, each with a hypervisor of its own."""
        compute = self._cloud.compute
        for name in (
            set(names) - {self._profile.zones[0]} - {aggregate.name for aggregate in compute.aggregates()}
        ):
            hypervisor = "hypervisor-" + urllib.parse.quote_plus(name)
            urllib.request.urlopen(f"http://127.0.0.1:{services.NOVA.port}/lab/hypervisors/{hypervisor}", b"")
            compute.add_host_to_aggregate(
                compute.create_aggregate(name=name, availability_zone=name), hypervisor
            )
