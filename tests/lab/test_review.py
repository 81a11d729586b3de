"""`rackwright review` and `rackwright diagram` on the real engine, against the state of a real run."""

import re
import shutil

import pytest

from tests.lab import released
from tests.lab.harness import OPERATORS, ROOT, Stack, inventory


@pytest.fixture(scope="module")
def cluster(site, tmp_path_factory):
    stack = released.restored(released.FOLDER / "kubernetes-0.2.0.json.xz", tmp_path_factory.mktemp("review"))
    return stack, stack.file.read_text()


@pytest.fixture
def stack(cluster):
    stack, settings = cluster
    stack.file.write_text(settings)
    return stack


def test_destructive_changes_come_first_in_an_operators_words(stack):
    stack.edit({"control_plane.replace": "control-1", "pools.general.count": 2, "pools.special.nodes": []})
    said = stack.rackwright("review", fails=True)
    destructive, others = said.split("**Other changes**")
    assert "wipes the disk of `control-1`" in destructive.partition("- ControlPlane `control`\n")[2]
    assert "drains and removes `ada`" in destructive.partition("- WorkerPool `special`\n")[2]
    assert "- WorkerPool `general`\n  - creates `general-2`" in others
    assert not re.search("control-[23]|general-1|planted|:(join|leave|node)", said)
    assert said.count("\n") < 25


def test_a_range_that_becomes_a_secret_keeps_its_rule_and_shows_nowhere(stack):
    stack.pulumi("config", "set", "--secret", "--path", "bastion.allow_from[0]", OPERATORS)
    stack.pulumi("config", "set", "--secret", "--path", "bastion.allow_from[1]", "192.0.2.77/32")
    stack.pulumi("config", "set", "--path", "pools.general.count", "2")
    said = stack.rackwright("review")
    assert "changes, none destructive" in said
    assert "allows `bastion: 22/tcp from [secret]`" in said
    assert "no longer allows" not in said
    assert "192.0.2.77" not in said + stack.pulumi("preview", "--json")


def test_a_failed_preview_is_reported_as_failed(stack):
    stack.pulumi("config", "set", "--secret", "--path", "pools.general.count", "hush-hush")
    said = stack.rackwright("review", fails=True)
    assert "the preview failed" in said
    assert "pools.general.count: Input should be a valid integer" in said
    assert "hush" not in said


@pytest.fixture
def dev(os_cloud, tmp_path):
    stack = Stack(tmp_path, "dev", None, {"PULUMI_BACKEND_URL": f"file://{tmp_path}"}, os_cloud)
    shutil.copy(ROOT / "Pulumi.dev.yaml", tmp_path)
    return stack


def test_the_quota_is_checked_before_anything_is_made(dev, admin, cloud):
    before, used = inventory(cloud), cloud.compute.get_limits().absolute.total_cores_used
    admin.set_compute_quotas(cloud.current_project_id, cores=used + 7)
    try:
        assert "As far as dev-general-2, this run needs 8 more" in dev.up(fails=True)
    finally:
        admin.set_compute_quotas(cloud.current_project_id, cores=-1)
    assert inventory(cloud) == before


def test_the_readme_shows_the_diagram_of_the_dev_stack(dev):
    assert f"```mermaid\n{dev.rackwright('diagram')}```" in (ROOT / "README.md").read_text()


def test_opening_a_port_to_everyone_and_taking_access_away_are_risky(stack):
    stack.edit({"bastion.allow_from": "0.0.0.0/0", "control_plane.allow_from": "192.0.2.0/24"})
    risky = stack.rackwright("review").partition("**Risky**")[2].partition("**Other")[0]
    assert "allows `bastion: 22/tcp from 0.0.0.0/0`, which is everyone (changed: `allow_from`)" in risky
    assert f"no longer allows `control: 6443/tcp from {OPERATORS}` (changed: `allow_from`)" in risky
