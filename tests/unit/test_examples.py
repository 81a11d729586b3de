"""The example configs, and the Python in the docs."""

import re
from pathlib import Path

import pytest
import yaml

from tests.unit.mocks import HOST_KEY, declare, declare_stack

ROOT = Path(__file__).parents[2]
CONFIGS = [*ROOT.glob("Pulumi.*.yaml"), *ROOT.glob("stacks/examples/*.yaml")]
PROGRAMS = [
    pytest.param(code, id=page.name)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
]


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_an_example_config_declares_steps(file):
    text = re.sub(r"\{file: keys/\w+\.pub\}", HOST_KEY, file.read_text())
    text = text.replace("private_key: {file: keys/login}", "agent: true")
    config = {key.removeprefix("rackwright:"): value for key, value in yaml.safe_load(text)["config"].items()}
    graph = declare_stack(config)
    assert graph.of_type("Command")
    assert graph.warnings == []


@pytest.mark.parametrize("code", PROGRAMS)
def test_an_example_program_declares_steps(code):
    assert declare(lambda: exec(code, {})).of_type("Command")
