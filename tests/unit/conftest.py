"""An OpenStack project that exists only as answers to lookups."""

import gc
from types import SimpleNamespace

import pytest
from pulumi.runtime import resource
from pulumi.runtime.proto import source_pb2

from rackwright.clouds.openstack import operator
from rackwright.clouds.openstack.api import Api

PUBLIC = {"id": "public-id", "name": "public", "description": "", "router:external": "True"}
RECORDS = {
    "networks": [PUBLIC],
    "images": [
        {"id": f"{name}-id", "name": name, "status": "active", "created_at": "2026"}
        for name in ("debian-12", "debian-13", "Ubuntu 24.04", "Rocky-9", "flatcar-stable", "rhcos")
    ],
    "flavors/detail": [
        {"id": f"{name}-id", "name": name, "vcpus": 2, "ram": 4096}
        for name in ("small", "large", "m1.small", "m1.medium", "m1.large", "m1.xlarge")
    ],
}


def pytest_collection_finish():
    # Pulumi's Outputs are many small objects: at the default threshold, collecting takes a third of the time.
    gc.set_threshold(100_000)
    # So does noting where in the source each resource is declared.
    resource._get_stack_trace = source_pb2.StackTrace


@pytest.fixture(autouse=True)
def _openstack(monkeypatch):
    def find(self, service, kind, query):
        return [each for each in RECORDS.get(kind, []) if query.items() <= each.items()]

    config = SimpleNamespace(
        auth={
            "auth_url": "https://keystone.test/v3",
            "username": "me",
            "password": "hush-os",
            "project_name": "p",
            "user_domain_id": "default",
        },
        get_region_name=lambda: "one",
        get_requests_verify_args=lambda: (True, None),
    )
    monkeypatch.setattr(Api, "find", find)
    monkeypatch.setattr(Api, "read", lambda self, service, path: {})
    running = SimpleNamespace(status_code=200, json=lambda: {"server": {"status": "ACTIVE"}})
    monkeypatch.setattr(Api, "_connection", SimpleNamespace(compute=SimpleNamespace(get=lambda _: running)))
    monkeypatch.setattr(operator, "_source_towards", lambda target: None)
    monkeypatch.setattr(Api, "project_id", "p")
    monkeypatch.setattr(Api, "config", config)
