"""The example configs, and the Python and YAML in the docs."""

import re
from pathlib import Path

import pytest
import yaml

from rackwright.clouds.installer import usb
from stacks.config import overlay
from tests.unit import test_kubespray, test_salt
from tests.unit.configs import OPENSTACK, SALT, edited
from tests.unit.mocks import HOST_KEY, built, declare, declare_stack

ROOT = Path(__file__).parents[2]
CONFIGS = [*ROOT.glob("Pulumi.*.yaml"), *ROOT.glob("stacks/examples/*.yaml")]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks_in(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def blocks(page, language):
    return blocks_in(page.read_text(), language)


def examples(language):
    """Those of library.md run in the lab."""
    pages = (page for page in PAGES if page.name != "library.md")
    return [pytest.param(code, id=page.name) for page in pages for code in blocks(page, language)]


def as_config(document):
    return {key.removeprefix("rackwright:"): value for key, value in document.get("config", document).items()}


def example_config(file):
    text = re.sub(r"\{file: keys/\w+\.pub\}", HOST_KEY, file.read_text())
    return as_config(yaml.safe_load(text.replace("private_key: {file: keys/login}", "agent: true")))


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_an_example_config_declares_steps(file):
    graph = built(example_config(file))
    assert graph.of_type("Command")
    assert graph.warnings == []


@pytest.mark.parametrize("code", examples("python"))
def test_an_example_program_declares_steps(code):
    assert declare(lambda: exec(code, {})).of_type("Command")


@pytest.fixture
def _files_that_the_docs_name(tmp_path, monkeypatch):
    server = {"flavor": "small", "image": "debian-12"}
    machine = {"versions": {"controlPlane": "1.34.3"}, "providerSpec": {"value": server}}
    for name, text in {
        "cluster.yaml": (ROOT / "tests/files/cluster.yaml").read_text(),
        "machines.yaml": yaml.safe_dump({"kind": "Machine", "metadata": {"name": "one"}, "spec": machine}),
        "calico.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: calico}}",
        "vars.yml": yaml.safe_dump(test_kubespray.PLAYBOOK),
        "pillar/hover/hosts/router.sls": test_salt.LOGIN + test_salt.ADDRESSES,
        "pillar/certbot/hosts/salt.sls": test_salt.LOGIN + test_salt.CERTBOT,
        ".ssh/id_ed25519.pub": HOST_KEY,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.usefixtures("_files_that_the_docs_name")
@pytest.mark.parametrize("text", examples("yaml"))
def test_an_example_of_settings_works(text):
    text = re.sub(r"(\{secure: \.\.\.\}|\.\.\.)", "ABCDEFGHIJKLMNOP", text)
    if "rackwright:" not in text:
        Path("metal.yaml").write_text(text)
        assert usb.load(Path("metal.yaml")).hostname == "metal"
        return
    given = as_config(yaml.safe_load(text))
    fleet = {"dns": None, "certbot": None, "minions.web.nodes": ["router", "brain", "left"]}
    fleet["salt_master.node"] = "salt"
    for number, name in enumerate(["router", "salt"], 1):
        fleet[f"existing_hosts.hosts.{name}"] = {"address": f"192.0.2.{number}", "host_key": HOST_KEY}
    base = {} if text.startswith("config:") else edited(SALT, fleet) if "pillar_files" in given else OPENSTACK
    assert declare_stack(overlay(base, given)).of_type("Command")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            heads = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", head.lower()).replace(" ", "-") for head in heads]
