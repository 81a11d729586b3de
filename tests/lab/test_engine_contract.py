"""The undocumented parts of Pulumi that `rackwright._engine` uses, against the real CLI."""

import json

import pytest

from tests.lab.harness import run_inline


@pytest.fixture(scope="module")
def report(site, tmp_path_factory):
    return json.loads(run_inline("engine_contract", tmp_path_factory.mktemp("contract")))


def test_a_program_reads_what_the_previous_run_stored(report):
    first_preview, up, second_preview = (run["state"] for run in report["runs"])
    assert "record" not in first_preview | up
    assert second_preview["record"]["input"] == {"count": 1.0, "key": "private"}
    assert second_preview["echo"]["stdout"] == "made"


def test_an_output_tells_its_value_and_whether_it_is_known_or_secret(report):
    preview, up, _ = report["runs"]
    assert preview["stdout"] == [None, False, False]
    assert up["stdout"] == ["made", True, False]
    assert up["secret"] == ["private", True, True]


def test_a_program_can_block_until_an_output_resolves(report):
    assert [run["waited_for"] for run in report["runs"]] == ["record"] * 3


def test_the_config_is_listed_with_its_secrets_marked(report):
    config = report["runs"][0]["config"]
    assert (config["contract:plain"], config["contract:token"]) == (["text", False], ["hush-hush", True])


def test_text_that_holds_a_secret_of_the_config_is_stored_as_a_secret(report):
    assert [each["plaintext"] for each in report["secrecy"].values()] == ['"says hush-hush"'] * 2


def test_each_run_has_data_of_its_own(report):
    assert [(run["per_run_before"], run["per_run_after"]) for run in report["runs"]] == [([], ["kept"])] * 3


def test_a_resource_can_be_stored_without_its_stack_trace(report):
    assert report["traced"] == ["record"]
