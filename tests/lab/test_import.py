"""The programs of docs/library.md, in projects of their own, with the library from a wheel and from git."""

import shutil
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from rackwright_lab.build.pypi import uv
from tests.lab import swarms, zones
from tests.lab.harness import ROOT, inventory, run
from tests.unit.test_examples import blocks

PROGRAM, FOLLOWER = blocks(ROOT / "docs/library.md", "python")
(PROJECT,) = blocks(ROOT / "docs/library.md", "yaml")
FROM_GIT, FROM_WHEEL = blocks(ROOT / "docs/library.md", "text")[0].splitlines()
STAGES = "staging", "production"


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    """From a copy of the checkout as it is now, and before this process enters the lab."""
    folder = tmp_path_factory.mktemp("installed")
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".venv", ".git", ".*cache")
    )
    for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "All"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *command, cwd=source)
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder / "wheels", source)
    commit = run("git", "rev-parse", "HEAD", cwd=source).strip()
    from_git = FROM_GIT.replace("https://git.example.org/rackwright.git@COMMIT", f"file://{source}@{commit}")
    for name, wanted in {"wheel": FROM_WHEEL, "git": from_git.replace("[openstack]", "")}.items():
        (folder / "requirements.txt").write_text(wanted)
        uv("venv", "--seed", "--python", sys.executable, folder / name)
        uv(
            "pip",
            "install",
            "--python",
            folder / name / "bin/python",
            "--directory",
            folder,
            "-r",
            "requirements.txt",
        )
    shutil.rmtree(source)
    return folder


@pytest.fixture(scope="module")
def new_project(new_stack, installed):
    service = zones.new_zone("example.org")["rfc2136"]

    def make(name, program, origin):
        stack = new_stack(name, env={"PYTHONPATH": ""})
        (stack.folder / "stacks").unlink()
        (stack.folder / ".venv").symlink_to(installed / origin)
        (stack.folder / "Pulumi.yaml").write_text(PROJECT.replace("name: platform", "name: rackwright"))
        (stack.folder / "__main__.py").write_text(program)
        stack.configure({"dns": service}, {"dns.secret": service["secret"]})
        return stack

    return make


@pytest.fixture(scope="module")
def stages(new_project, cloud):
    before, stacks = inventory(cloud), [new_project(stage, PROGRAM, "wheel") for stage in STAGES]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda stack: stack.up(), stacks))
    return stacks, before


def test_the_wheel_holds_every_file_of_the_library(installed):
    (wheel,) = installed.glob("wheels/*.whl")
    files = (each for each in (ROOT / "components").glob("*/**/*") if each.is_file())
    wanted = {str(each.relative_to(ROOT / "components")) for each in files if each.suffix != ".pyc"}
    assert (
        {"rackwright/py.typed", "rackwright/services/salt/ssl.sls"}
        < wanted
        <= set(zipfile.ZipFile(wheel).namelist())
    )


@pytest.mark.parametrize(("name", "extra"), [("OpenStack", "openstack"), ("EquinixMetal", "equinix")])
def test_a_missing_extra_names_the_command(installed, name, extra):
    said = run(installed / "git/bin/python", "-Ic", f"from rackwright.clouds import {name}", fails=True)
    assert f"pip install 'rackwright[{extra}]'" in said


def test_two_stages_with_two_clusters_each_share_a_project_and_a_zone(stages):
    assert len(PROGRAM.splitlines()) <= 20
    for stack in stages[0]:
        outputs = stack.outputs()
        assert zones.served(f"gate.{stack.name}.example.org", "A") == [outputs["gate"]]
        for node, address in (outputs["blue"] | outputs["green"]).items():
            assert swarms.roles(f"{stack.name}-{node}") == {node: "manager"}
            assert zones.served(f"{node}.{stack.name}.example.org", "A") == [address]


def test_one_stacks_outputs_feed_another(stages, new_project):
    follower = new_project("names", FOLLOWER, "git")
    follower.pulumi("config", "set", "source", "organization/rackwright/production")
    follower.up()
    assert zones.served("ssh.example.org", "A") == [stages[0][1].outputs()["gate"]]


def test_destroying_one_stage_leaves_the_other_whole(stages, cloud):
    (staging, production), before = stages
    staging.destroy()
    assert zones.served("gate.staging.example.org", "A") == []
    assert zones.served("gate.production.example.org", "A") == [production.outputs()["gate"]]
    assert "production: no changes" in production.rackwright("review").replace("`", "")
    production.destroy()
    assert inventory(cloud) == before
