"""What the lab reads from a stack's config, to know what it has to build."""

import pytest
import yaml

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab import requirements, systems
from rackwright_lab.build.catalogue import Catalogue
from rackwright_lab.requirements import Checkout
from tests.lab.harness import ROOT


def needs(folder, **config):
    file = folder / "Pulumi.any.yaml"
    file.write_text(yaml.safe_dump({"config": {f"rackwright:{key}": each for key, each in config.items()}}))
    return requirements.of_stack(file)


@pytest.mark.parametrize("stack", ["dev", "openshift", "salt", "swarm"])
def test_these_shipped_stacks_need_no_compiler(stack):
    assert Catalogue().plus(requirements.of_stack(ROOT / f"Pulumi.{stack}.yaml")) == Catalogue()


def test_the_readmes_example_gets_debian_13_and_its_release():
    offered = Catalogue().plus(requirements.of_stack(ROOT / "stacks/examples/kubernetes.yaml"))
    assert systems.DEBIAN_13 in offered.systems
    assert DEFAULT_VERSION in offered.releases


@pytest.mark.parametrize(
    ("config", "releases"),
    [
        ({}, (DEFAULT_VERSION,)),
        ({"kubeadm": {"version": " V1.35.4 "}}, ("1.35.4",)),
        ({"kubeadm": {"version": "1.35"}}, ()),
        ({"kubeadm": {"version": "1.36.8 -toolexec=id"}}, ()),
        ({"program": "swarm", "swarm": {"version": "28.5.2"}}, ()),
        ({"program": "Kubespray"}, ("1.35.4",)),
        ({"program": "kubespray", "kubespray": {"version": "1.34.3"}}, ("1.34.3",)),
    ],
)
def test_the_releases_of_a_stack(tmp_path, config, releases):
    assert needs(tmp_path, control_plane={"count": 1}, **config).kubernetes == releases


def test_the_checkout_of_kubespray_is_the_stacks_own(tmp_path):
    own = {"repository": "https://git.example.org/spray", "revision": "v2.32.0"}
    assert needs(tmp_path, program="kubespray", kubespray=own).kubespray == Checkout(**own)
    assert needs(tmp_path, program="kubespray").kubespray.revision == "v2.31.0"
    assert needs(tmp_path, kubeadm={"version": "1.34.3"}).kubespray is None


@pytest.mark.parametrize(
    ("image", "version"),
    [
        ("debian-13", "13"),
        ("Debian 13.1 generic", "13"),
        ("trixie", "13"),
        ("debian-130", "12"),
        ("rocky-10", "12"),
    ],
)
def test_the_system_that_an_image_boots(image, version):
    assert systems.of_image(image).version == version
