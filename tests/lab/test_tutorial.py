"""The tutorial's commands, as it has them, in a copy of the checkout."""

import re
import sys
from pathlib import Path

import pytest

from rackwright_lab import lifecycle
from rackwright_lab.requirements import Requirements
from tests.lab.harness import ROOT, copy_of_checkout, lab, run
from tests.unit.test_examples import blocks_in

pytestmark = [pytest.mark.long, pytest.mark.alone]

IN_THE_LAB, ON_OPENSTACK, ON_HTTPS = re.split(
    "## On your own OpenStack|## An app on HTTPS", (ROOT / "docs/tutorial.md").read_text()
)


def blocks(part, language):
    return [each.replace("sudo ", "") for each in blocks_in(part, language)]


def missing_output(part, said):
    """The lines that the tutorial tells its reader to expect, and that were not printed."""
    return [line for block in blocks(part, "text") for line in block.splitlines() if line not in said]


@pytest.fixture
def checkout(tmp_path):
    return copy_of_checkout(tmp_path)


def test_a_pod_runs_on_an_openstack_of_ones_own(checkout, tmp_path):
    install, *commands = blocks(ON_OPENSTACK, "sh")
    run("bash", "-ec", install, cwd=checkout)
    (checkout / "Pulumi.tutorial.yaml").write_text(*blocks(ON_OPENSTACK, "yaml"))
    lifecycle.start(Requirements(clouds=("mycloud",)))
    # With --local, the state would go to the real home folder of whoever runs this, whatever HOME says.
    script = "".join(commands).replace("pulumi login --local", f"pulumi login file://{tmp_path}")
    shell = "exec", "--", "env", "--unset=PULUMI_BACKEND_URL", "PULUMI_SKIP_CONFIRMATIONS=true", "bash", "-ec"
    said = lab(*shell, script, cwd=checkout, both=True)
    assert missing_output(ON_OPENSTACK, said) == []
    assert "tutorial-" not in lab("hosts")


def test_a_pod_runs_in_the_lab_and_the_checkout_stays_as_it_was(checkout):
    (checkout / ".venv").symlink_to(Path(sys.prefix))
    lab("stop")
    said = ""
    for commands in blocks(IN_THE_LAB, "sh"):
        said += run("bash", "-ec", commands, cwd=checkout)
        assert (checkout / "Pulumi.dev.yaml").read_bytes() == (ROOT / "Pulumi.dev.yaml").read_bytes()
    assert missing_output(IN_THE_LAB, said) == []
    assert re.findall(r"^(\S+) +Ready ", said, re.MULTILINE) == ["control-1", "general-1", "general-2"]
    assert not lifecycle.process()


def test_an_app_answers_on_https(checkout):
    (checkout / ".venv").symlink_to(Path(sys.prefix))
    lab("stop")
    said = run("bash", "-ec", "".join(blocks(ON_HTTPS, "sh")), cwd=checkout)
    assert missing_output(ON_HTTPS, said) == []
    assert not lifecycle.process()
