"""Some of Kubernetes' own end-to-end tests, on the default release. They are no proof of conformance."""

import re
from xml.etree import ElementTree

import pytest

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab.build import e2e
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, lab

ARTIFACTS = [e2e.images]
REQUIREMENTS = Requirements().plus(["debian-13"], [DEFAULT_VERSION])
SUBSET = (
    "DNS should provide DNS for the cluster",
    "DNS should provide DNS for services",
    "Services should serve a basic endpoint from pods",
    "Services should be able to create a functioning NodePort service",
    "Pods should function for intra-pod communication: http",
    "Pods should function for intra-pod communication: udp",
    "Pods should support retrieving logs from the container over websockets",
    "Pods should support remote command execution over websockets",
    "logs should be able to retrieve and filter logs",
)


@pytest.fixture(scope="module")
def kubeconfig(new_stack):
    stack = new_stack("e2e")
    stack.configure(
        {
            "name": "e2e",
            "openstack": {"image": "debian-13"},
            "control_plane": {"size": "m1.medium", "allow_from": OPERATORS},
            "pools": {"general": {"size": "m1.small", "count": 2}},
        }
    )
    stack.up()
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in stack.nodes().values()} == {
        f"v{e2e.VERSION}"
    }
    return stack.folder / "kubeconfig"


@pytest.mark.parametrize("name", SUBSET)
def test_it_passes(kubeconfig, name, tmp_path):
    """The e2e test "{name}"."""
    # The provider `skeleton` knows no cloud, so the framework talks only to the cluster.
    options = "--provider=skeleton", f"--kubeconfig={kubeconfig}", f"--report-dir={tmp_path}"
    focus = f"--ginkgo.focus={re.escape(name)} .*Conformance"
    lab("exec", "--", e2e.programs.path / "e2e.test", *options, focus, "--disable-log-dump", cwd=tmp_path)
    (report,) = tmp_path.glob("junit*.xml")
    ran = [case.attrib for case in ElementTree.parse(report).iter("testcase") if name in case.attrib["name"]]
    assert "passed" in [case["status"] for case in ran]
