"""The README's commands, as it has them, in a copy of the checkout."""

import sys
from pathlib import Path

import pytest
import yaml

from rackwright_lab import lifecycle, requirements
from rackwright_lab.requirements import Requirements
from tests.lab.harness import ROOT, copy_of_checkout, lab, run
from tests.unit.configs import edited
from tests.unit.test_examples import blocks

pytestmark = [pytest.mark.long, pytest.mark.alone]

IN_THE_LAB, ON_OPENSTACK = (
    each.replace("sudo ", "").splitlines() for each in blocks(ROOT / "README.md", "sh")
)
SMALLER = {
    "rackwright:control_plane": {"size": "m1.large"},
    "rackwright:pools": {"general": {"size": "m1.large", "count": 1}},
}


@pytest.fixture
def checkout(tmp_path):
    copy = copy_of_checkout(tmp_path)
    (copy / ".venv").symlink_to(Path(sys.prefix))
    return copy


def ready_nodes(*options):
    lines = lab("exec", "--", "kubectl", *options, "get", "nodes").splitlines()
    return [line.split()[0] for line in lines if " Ready " in line]


def test_a_cluster_on_an_openstack_of_ones_own(checkout):
    example = requirements.of_stack(ROOT / "stacks/examples/kubernetes.yaml")
    lifecycle.start(Requirements(clouds=("mycloud",)).plus(example.images, example.kubernetes))
    shell = "exec", "--", "env", "PULUMI_SKIP_CONFIRMATIONS=true", "bash", "-ec"
    choose, copy, *rest = ON_OPENSTACK
    lab(*shell, copy, cwd=checkout)
    file = checkout / "Pulumi.prod.yaml"
    file.write_text(yaml.safe_dump({"config": edited(yaml.safe_load(file.read_text())["config"], SMALLER)}))
    lab(*shell, "\n".join([choose, *rest]), cwd=checkout)
    assert ready_nodes("--kubeconfig", checkout / "kubeconfig") == ["control-1", "general-1"]
    lab("down", "--stack", "prod", cwd=checkout)


def test_the_lab_commands_are_the_tutorials_and_the_others_run_tests(checkout):
    up, down, *tests = IN_THE_LAB
    for command in up, down:
        assert f"sudo {command.partition('#')[0].strip()}\n" in blocks(ROOT / "docs/tutorial.md", "sh")
    for command in tests:
        assert "pytest" in run("bash", "-c", command, cwd=checkout, env={"MAKEFLAGS": "--dry-run"})
