"""Migrated databases with a service catalog, from which every lab starts."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openstack

from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import toolbox
from rackwright_lab.build.openstack import environment
from rackwright_lab.cloud import database, runner, services
from rackwright_lab.cloud.services import KEYSTONE, PASSWORD, REGION, STATE, Service


def _migrations() -> dict[Service, list[list[str]]]:
    owner = ["--keystone-user=root", "--keystone-group=root"]
    bootstrap = {
        "password": PASSWORD,
        "region-id": REGION,
        "public-url": KEYSTONE.public_url,
        "internal-url": KEYSTONE.internal_url,
    }
    return {
        KEYSTONE: [
            ["db_sync"],
            ["fernet_setup", *owner],
            ["credential_setup", *owner],
            ["bootstrap", *(f"--bootstrap-{name}={value}" for name, value in bootstrap.items())],
        ],
        services.NOVA: [
            ["api_db", "sync"],
            ["cell_v2", "map_cell0", "--database_connection", database.url("nova_cell0")],
            ["cell_v2", "create_cell", "--name", "cell1"],
            ["db", "sync"],
        ],
        services.NEUTRON: [["upgrade", "heads"]],
        services.OCTAVIA: [["upgrade", "head"]],
        services.CINDER: [["db", "sync"]],
        services.GLANCE: [["db_sync"]],
        services.PLACEMENT: [["db", "sync"]],
    }


def _migrate(service: Service) -> None:
    (STATE / service.name).mkdir()
    for command in _migrations()[service]:
        runner.manage(service, *command)


def _fill_catalog() -> None:
    identity = openstack.connection.Connection(
        auth={"auth_url": KEYSTONE.internal_url, **services.login("admin")}, interface="internal"
    ).session
    for_admin = {"endpoint_override": KEYSTONE.internal_url}

    def create(kind: str, **fields: str) -> str:
        return str(identity.post(f"/{kind}s", json={kind: fields}, **for_admin).json()[kind]["id"])

    def find(kind: str, name: str) -> str:
        return str(identity.get(f"/{kind}s?name={name}", **for_admin).json()[f"{kind}s"][0]["id"])

    def grant(project: str, user: str, role: str) -> None:
        identity.put(f"/projects/{project}/users/{user}/roles/{find('role', role)}", **for_admin)

    for service in services.ALL[1:]:
        entry = create("service", name=service.name, type=service.type)
        for interface, url in ("public", service.public_url), ("internal", service.internal_url):
            create("endpoint", service_id=entry, interface=interface, region_id=REGION, url=url)
    project = create("project", name="lab", domain_id="default")
    grant(project, create("user", name="lab", password=PASSWORD, domain_id="default"), "member")
    grant(find("project", "admin"), find("user", "admin"), "service")


@artifact(
    "openstack-seed",
    "migrating OpenStack's databases",
    environment,
    toolbox,
    Path(__file__),
    services.ALL,
    database.url(""),
)
def seed(target: Path) -> None:
    server = database.start(STATE / "database")
    with database.connect() as connection, connection.cursor() as cursor:
        for name in (*(service.name for service in services.ALL), "nova_api", "nova_cell0"):
            cursor.execute(f"create database {name} character set utf8")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(_migrate, _migrations()))
    keystone = runner.start(KEYSTONE)
    runner.wait_until_listening(KEYSTONE, keystone)
    _fill_catalog()
    for process in keystone, server:
        process.terminate()
        process.wait()
    shutil.move(STATE, target / "state")
