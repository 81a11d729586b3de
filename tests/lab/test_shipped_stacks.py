"""The stacks beside `dev` come up with `make up`, answer the commands in lab.md, and leave nothing."""

import sys
from pathlib import Path

import pytest

from rackwright_lab import lifecycle
from tests.lab.harness import ROOT, copy_of_checkout, lab, run
from tests.unit.test_examples import blocks

pytestmark = [pytest.mark.scenario, pytest.mark.alone]

EXPECTED = {
    "swarm": ["hello_web", "2/2"],
    "salt": ["web-1:\n    True", "web-2:\n    True"],
    "openshift": ["are stand-ins here", "control-3.ocp.openshift.test", "Available"],
    "kubespray": ["is a stand-in here", "kube-apiserver-spray-control-1", "kube-flannel", "coredns"],
}


@pytest.mark.parametrize("stack", EXPECTED)
def test_it_comes_up_and_goes(stack, tmp_path):
    checkout = copy_of_checkout(tmp_path)
    (checkout / ".venv").symlink_to(Path(sys.prefix))
    (commands,) = [each for each in blocks(ROOT / "docs/lab.md", "sh") if f"up STACK={stack}\n" in each]
    lab("stop")
    script = "\n".join(line.removeprefix("sudo ") for line in commands.splitlines())
    said = run("bash", "-ec", script, cwd=checkout, both=True)
    assert [each for each in EXPECTED[stack] if each not in said] == []
    assert not lifecycle.process()
    file = f"Pulumi.{stack}.yaml"
    assert (checkout / file).read_bytes() == (ROOT / file).read_bytes()
