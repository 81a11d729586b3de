"""A preview as a comment. tests/lab/test_review.py has the real engine's previews."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from rackwright.cli.review.comment import DESTRUCTIVE, FAILED, GITHUB_LIMIT, render
from rackwright.cli.review.preview import Preview
from tests.unit.mocks import built
from tests.unit.test_examples import CONFIGS, ROOT, example_config

HOSTILE = "x` <img src=x>\n\n# @everyone ``` [a](https://example.org) {0} <!-- *b*"
POOL = "rackwright:index:WorkerPool"
SERVER = "openstack:compute/instance:Instance"


def step(op, kind, name, parent="", **others):
    state = {"type": kind, "custom": kind != POOL, "parent": f"urn:pulumi:s::p::{POOL}::{parent}", **others}
    return {
        "op": op,
        "urn": f"urn:pulumi:s::p::{kind}::{name}",
        "oldState" if "delete" in op else "newState": state,
    }


def comment(*steps, diagnostics=(), status=0, **options):
    report = json.dumps({"steps": steps, "diagnostics": diagnostics})
    return render(Preview.of(status, report, ""), "prod", **options)


def markup(text):
    """The kinds of element in it, and the text outside code."""
    tokens = [each for token in MarkdownIt().parse(text) for each in token.children or [token]]
    return {each.type for each in tokens}, " ".join(each.content for each in tokens if each.type == "text")


def test_the_example_in_the_docs_is_what_it_prints():
    rule = "openstack:networking/secGroupRule:SecGroupRule"
    text, _ = comment(
        step("same", POOL, "general"),
        step("delete", SERVER, "general-3", "general"),
        step("delete", "command:local:Command", "general-3:leave", "general"),
        step("same", POOL, "bastion", type="rackwright:index:Bastion"),
        step("create", rule, "bastion:tcp-22-from-192.0.2.0/24", "bastion"),
    )
    quoted = re.findall("^> ?(.*)", (ROOT / "docs/review.md").read_text(), re.MULTILINE)
    assert text.splitlines() == quoted


def test_a_guard_that_is_newly_forced_is_destructive_and_named_with_its_node():
    inputs = {"input": {"general-2": ["volumes"]}}
    text, code = comment(step("create", "pulumi:index:Stash", "prod-control:force", inputs=inputs))
    assert "forces the guard `volumes` for `general-2`: if it goes, the data in its local volumes" in text
    assert code == DESTRUCTIVE


def test_the_order_of_the_engines_steps_does_not_show():
    steps = [
        *(step("same", POOL, pool) for pool in "ab"),
        *(step("create", SERVER, f"{pool}-1", pool) for pool in "ab"),
        step("create", "openstack:networking/router:Router", "one", "a"),
        step("create", "openstack:networking/subnet:Subnet", "one", "a"),
    ]
    assert comment(*steps) == comment(*reversed(steps))


def test_users_text_stays_text():
    def both(text):
        steps = step("same", POOL, text), step("delete", "aws:s3:Bucket", text, text)
        warned = comment(*steps, diagnostics=[{"severity": "warning", "message": text}])
        failed = comment(status=1, diagnostics=[{"severity": "error", "message": text}])
        return markup(warned[0]), markup(failed[0])

    assert both(HOSTILE) == both("plain")


def test_a_huge_change_fits_and_keeps_what_is_destructive():
    pools = [f"p{number}-{'é' * 50}" for number in range(900)]
    steps = [
        each for pool in pools for each in (step("same", POOL, pool), step("create", SERVER, pool, pool))
    ]
    text, code = comment(*steps, step("replace", SERVER, "last", pools[-1]))
    assert (code, len(text.encode()) < GITHUB_LIMIT) == (DESTRUCTIVE, True)
    assert text.index("wipes the disk of `last`") < text.index("creates")
    assert "Cut short" in text


def test_a_long_failure_fits_and_keeps_its_end():
    error = {"severity": "error", "message": "é" * 9000 + "`" * 2000 + " the cause"}
    text, code = comment(status=255, diagnostics=[error], limit=1000)
    assert (code, len(text.encode()) < 1000, "the cause" in text) == (FAILED, True, True)


def test_what_a_failed_program_has_printed_is_left_out():
    printed = [{"severity": "info#err", "message": "hush"}, {"severity": "error", "message": "exited"}]
    assert "hush" not in comment(status=1, diagnostics=printed)[0]


def test_no_report_is_a_failure():
    assert render(Preview.of(0, "", ""), None)[1] == FAILED


def test_many_nodes_take_one_line():
    text, code = comment(
        step("same", POOL, "w"), *(step("create", SERVER, f"w-{n}", "w") for n in range(1, 501))
    )
    assert code == 0
    assert text.endswith("`w-9`, `w-10` and 490 more")


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([step("delete-replaced", SERVER, "w-1", "w")], DESTRUCTIVE),
        ([step("delete", "openstack:blockstorage/volume:Volume", "w-1:volume:a", "w")], DESTRUCTIVE),
        (
            [
                step(
                    "delete", "openstack:blockstorage/volume:Volume", "w-1:volume:a", "w", retainOnDelete=True
                )
            ],
            0,
        ),
        ([step("replace", "aws:s3:Bucket", "mine")], DESTRUCTIVE),
        ([step("replace", "command:remote:Command", "w-1:prepare", "w")], 0),
        ([step("update", "command:local:Command", "w-1:leave", "w")], 0),
    ],
)
def test_what_is_destructive(steps, code):
    assert comment(step("same", POOL, "w"), *steps)[1] == code


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_every_machine_of_an_example_is_named_when_it_goes(file):
    graph = built(example_config(file))
    steps = [
        {
            "op": "delete",
            "urn": f"urn:pulumi:s::p::t::{name}",
            "oldState": {
                "type": each.request.type,
                "custom": each.request.custom,
                "parent": f"urn:pulumi:s::p::t::{each.request.parent.rpartition('::')[2]}",
                "inputs": json.loads(each.visible),
            },
        }
        for name, each in graph.items()
    ]
    destructive = comment(*steps)[0].partition("**Other")[0]
    lines = [line for line in destructive.splitlines() if "machine" in line or " gives " in line]
    nodes = [each.inputs["input"]["name"] for name, each in graph.items() if name.endswith(":node")]
    assert nodes
    assert [node for node in nodes if f"`{node}`" not in "".join(lines)] == []
