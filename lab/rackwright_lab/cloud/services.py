"""The OpenStack services and their configuration files."""

import configparser
from dataclasses import dataclass
from pathlib import Path

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build.openstack import environment
from rackwright_lab.cloud import database
from rackwright_lab.paths import RUN
from rackwright_lab.profiles import Profile

PASSWORD = "lab-only"
REGION = "RegionOne"
ETC = RUN / "openstack/etc"
STATE = RUN / "openstack/state"

Sections = dict[str, dict[str, object]]


@dataclass(frozen=True)
class Service:
    """One OpenStack service. `type` is its type in Keystone's catalog."""

    name: str
    type: str
    port: int
    path: str = ""

    @property
    def internal_url(self) -> str:
        return f"http://127.0.0.1:{self.port}{self.path}"

    @property
    def public_url(self) -> str:
        return f"https://{SERVICES}:{self.port}{self.path}"

    @property
    def config_file(self) -> Path:
        return ETC / ("glance-api.conf" if self.name == "glance" else f"{self.name}.conf")


KEYSTONE = Service("keystone", "identity", 5000, "/v3")
PLACEMENT = Service("placement", "placement", 8778)
GLANCE = Service("glance", "image", 9292)
NEUTRON = Service("neutron", "network", 9696)
CINDER = Service("cinder", "block-storage", 8776, "/v3")
OCTAVIA = Service("octavia", "load-balancer", 9876)
NOVA = Service("nova", "compute", 8774, "/v2.1")
ALL = (KEYSTONE, PLACEMENT, GLANCE, NEUTRON, CINDER, OCTAVIA, NOVA)


def login(user: str) -> dict[str, str]:
    """Return the Keystone credentials of a user, for the project of the same name."""
    return {
        "username": user,
        "password": PASSWORD,
        "project_name": user,
        "user_domain_id": "default",
        "project_domain_id": "default",
    }


def _service_sections(profile: Profile) -> dict[Service, Sections]:
    """Return the config sections that are specific to each service."""
    shipped = environment.path / "etc"
    client: dict[str, object] = {"auth_type": "password", "auth_url": KEYSTONE.internal_url, **login("admin")}
    service_user = {**client, "send_service_user_token": True}
    provider = profile.balancer_provider or "lab"
    tokens = {"key_repository": STATE / "keystone/fernet"}
    return {
        KEYSTONE: {
            "identity": {"password_hash_rounds": 4},
            "token": {"expiration": 86400},
            "cache": {"enabled": True, "backend": "dogpile.cache.memory"},
            "fernet_tokens": {**tokens},
            "fernet_receipts": {**tokens},
            "credential": {"key_repository": STATE / "keystone/credential"},
        },
        PLACEMENT: {"placement_database": {"connection": database.url("placement")}},
        GLANCE: {
            "DEFAULT": {"enabled_backends": "file:file", "enabled_import_methods": "[]"},
            "glance_store": {"default_backend": "file"},
            **{
                store: {"filesystem_store_datadir": STATE / "glance" / store}
                for store in ("file", "os_glance_staging_store", "os_glance_tasks_store")
            },
            "paste_deploy": {"flavor": "keystone", "config_file": shipped / "glance/glance-api-paste.ini"},
        },
        NEUTRON: {
            "DEFAULT": {
                "api_paste_config": shipped / "neutron/api-paste.ini",
                "core_plugin": "ml2",
                "service_plugins": "router",
                "dhcp_agent_notification": False,
                "network_auto_schedule": False,
                "router_auto_schedule": False,
                "notify_nova_on_port_status_changes": False,
                "notify_nova_on_port_data_changes": False,
                "rpc_workers": 0,
            },
            "ml2": {
                "type_drivers": "flat,vxlan",
                "project_network_types": "vxlan",
                "mechanism_drivers": "lab",
                "extension_drivers": "port_security",
            },
            "ml2_type_vxlan": {"vni_ranges": "1:200"},
            "quotas": {"quota_security_group": 100, "quota_security_group_rule": 1000},
            "nova": client,
        },
        CINDER: {
            "DEFAULT": {
                "api_paste_config": shipped / "cinder/api-paste.ini",
                "resource_query_filters_file": shipped / "cinder/resource_filters.json",
                "enabled_backends": "lab",
                "glance_api_servers": GLANCE.internal_url,
                "image_conversion_dir": STATE / "cinder",
                "quota_volumes": -1,
                "scheduler_driver_init_wait_time": 1,
            },
            "lab": {"volume_driver": "rackwright_lab.cloud.inside.storage.Driver", "target_helper": "fake"},
            "nova": {**client, "interface": "internal"},
            "service_user": service_user,
        },
        OCTAVIA: {
            "api_settings": {
                "enabled_provider_drivers": f"{provider}:{provider}",
                "default_provider_driver": provider,
            },
            "controller_worker": {"network_driver": "allowed_address_pairs_driver"},
            "certificates": {"cert_manager": "local_cert_manager"},
            "service_auth": client,
            "neutron": {**client, "endpoint_override": NEUTRON.internal_url},
        },
        NOVA: {
            "DEFAULT": {
                "compute_driver": "lab.Driver",
                "default_availability_zone": profile.zones[0],
                "instances_path": STATE / "nova",
                "vif_plugging_is_fatal": False,
                "vif_plugging_timeout": 0,
                "block_device_allocate_retries_interval": 1,
            },
            "api_database": {"connection": database.url("nova_api")},
            "wsgi": {"api_paste_config": shipped / "nova/api-paste.ini"},
            "vnc": {"enabled": False},
            "quota": {"instances": -1, "cores": -1, "ram": -1, "server_group_members": 100},
            # Servers are packed onto one hypervisor, so that only a server group spreads them.
            "filter_scheduler": {
                "ram_weight_multiplier": -1,
                "cpu_weight_multiplier": 0,
                "disk_weight_multiplier": 0,
                "io_ops_weight_multiplier": 0,
                "soft_anti_affinity_weight_multiplier": 10,
            },
            "placement": client,
            "neutron": client,
            "cinder": {**client, "catalog_info": "block-storage::internalURL"},
            "service_user": service_user,
        },
    }


def write_configuration(profile: Profile) -> None:
    """Write each service's config file, from the common settings and its own."""
    ETC.mkdir(parents=True)
    (ETC / "api-paste.ini").symlink_to(environment.path / "etc/nova/api-paste.ini")
    for service, sections in _service_sections(profile).items():
        state = STATE / service.name
        common: Sections = {
            "DEFAULT": {
                "host": "lab",
                "my_ip": "127.0.0.1",
                "state_path": state,
                "transport_url": "fake:/",
                "use_stderr": True,
            },
            "database": {"connection": database.url(service.name)},
            "oslo_concurrency": {"lock_path": state},
            "keystone_authtoken": {
                "auth_type": "password",
                "auth_url": KEYSTONE.internal_url,
                "www_authenticate_uri": KEYSTONE.public_url,
                "service_type": service.type,
                "service_token_roles": "admin",
                "service_token_roles_required": True,
                **login("admin"),
            },
        }
        parser = configparser.ConfigParser(interpolation=None)
        parser.read_dict(common)
        parser.read_dict(sections)
        with service.config_file.open("w") as file:
            parser.write(file)
