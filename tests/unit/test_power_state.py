"""When OpenStack's word counts as a server being off."""

from types import SimpleNamespace

import pytest
from keystoneauth1.exceptions import ConnectFailure

from rackwright.clouds import OpenStack
from rackwright.clouds.openstack.api import Api
from tests.unit.configs import OPENSTACK
from tests.unit.mocks import built, declare

NOT_FOUND = {"itemNotFound": {"code": 404}}


def is_off(monkeypatch, status, body, groups=("id-prod-control:firewall",)):
    def get(path):
        assert path == "/servers/some-id"
        if isinstance(body, Exception):
            raise body
        return SimpleNamespace(status_code=status, json=lambda: body)

    earlier = built(OPENSTACK)
    monkeypatch.setattr(Api, "_connection", SimpleNamespace(compute=SimpleNamespace(get=get)))
    monkeypatch.setattr(Api, "read", lambda *_: {"security_groups": [{"id": each} for each in groups]})
    return declare(lambda: OpenStack("prod").is_off("some-id"), earlier).result


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (200, {"server": {"status": "SHUTOFF"}}, True),
        (200, {"server": {"status": "SHELVED_OFFLOADED"}}, True),
        (404, NOT_FOUND, True),
        (200, {"server": {"status": "SHUTOFF", "OS-EXT-STS:task_state": "powering-on"}}, False),
        (200, {"server": {"status": "ACTIVE"}}, False),
        (200, {"server": {"status": "ERROR"}}, False),
        (200, {"server": {"status": "UNKNOWN"}}, False),
        (200, {}, False),
        (404, {"message": "no such route"}, False),
        (403, {"forbidden": {}}, False),
        (503, ValueError("not JSON"), False),
        (0, ConnectFailure(), False),
    ],
)
def test_only_a_positive_answer_counts(monkeypatch, status, body, expected):
    assert is_off(monkeypatch, status, body) is expected


def test_a_server_is_not_gone_because_the_login_is_another_projects(monkeypatch):
    assert is_off(monkeypatch, 404, NOT_FOUND, groups=["of-another-project"]) is False
