"""A preview as a comment. tests/lab/test_review.py has the real engine's previews."""

import json
import re

import pulumi
import pytest
from markdown_it import MarkdownIt

from rackwright.cli.review.comment import DESTRUCTIVE, FAILED, GITHUB_LIMIT, render
from rackwright.cli.review.preview import Preview
from rackwright.remote import ClusterStep, Meaning, OnDeleteStep, Script
from rackwright.remote.meaning import LOG_PREFIX, REVIEW_VARIABLE, STORED_VARIABLE
from tests.unit.configs import EXISTING, SALT, SWARM, edited
from tests.unit.mocks import built, declare, declare_stack
from tests.unit.test_examples import CONFIGS, ROOT, example_config

HOSTILE = "x` <img src=x>\n\n# @everyone ``` [a](https://example.org) {0} <!-- *b*"
POOL = "rackwright:index:WorkerPool"
SERVER = "openstack:compute/instance:Instance"
COMMAND = "command:local:Command"
BUCKET = {"endpoint": "https://s3.test", "bucket": "bkt", "access_key_id": "a", "secret_access_key": "hush"}
BACKUP = {"control_plane.backup": {"password": "hush-backup-password", "s3": BUCKET}}
WITH_MORE = {
    "nfs": edited(EXISTING, {"nfs.path": "/srv/nfs", **BACKUP}),
    "on-bastion": edited(SALT, {"bastion": EXISTING["bastion"], "salt_master": {"on_bastion": True}}),
}
EXAMPLES = [
    *(pytest.param(example_config(file), id=file.name) for file in CONFIGS),
    *(pytest.param(config, id=name) for name, config in WITH_MORE.items()),
]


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


@pytest.fixture
def _reviewing(monkeypatch):
    monkeypatch.setenv(REVIEW_VARIABLE, "1")


def steps_of(graph, op, only=""):
    """The operation on each resource whose name matches `only`. The others stay the same."""
    steps = []
    for name, each in graph.items():
        state = {
            "type": each.request.type,
            "custom": each.request.custom,
            "parent": each.request.parent,
            "inputs": json.loads(each.visible),
        }
        steps.append(
            {
                "op": op if re.search(only, name) else "same",
                "urn": graph.urns[each.request.type, name],
                "oldState" if op == "delete" else "newState": state,
            }
        )
    return steps


def logged(messages):
    return [{"severity": "info", "message": f"info: {each}\n"} for each in messages]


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
        step("same", POOL, "control", type="rackwright:index:ControlPlane"),
        step("delete", rule, "control:tcp-443-from-192.0.2.0/24", "control"),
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
        ([step("delete", COMMAND, "mine")], DESTRUCTIVE),
        ([step("delete", COMMAND, "w-1:join", "w")], 0),
        ([step("delete", COMMAND, "a", "w", inputs={"environment": {STORED_VARIABLE: "{"}})], DESTRUCTIVE),
    ],
)
def test_what_is_destructive(steps, code):
    assert comment(step("same", POOL, "w"), *steps)[1] == code


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_every_machine_of_an_example_is_named_when_it_goes(file):
    graph = built(example_config(file))
    destructive = comment(*steps_of(graph, "delete"))[0].partition("**Other")[0]
    lines = [line for line in destructive.splitlines() if "machine" in line or " gives " in line]
    nodes = [each.inputs["input"]["name"] for name, each in graph.items() if name.endswith(":node")]
    assert nodes
    assert [node for node in nodes if f"`{node}`" not in "".join(lines)] == []


@pytest.mark.usefixtures("_reviewing")
@pytest.mark.parametrize(
    ("op", "only", "line", "code"),
    [
        ("create", "load", "loads `shop`", 0),
        ("replace", "load", "reloads `shop`", DESTRUCTIVE),
        ("update", "drop", "only Pulumi's records change", 0),
        ("delete", "drop", "drops `shop`", DESTRUCTIVE),
        ("replace", "plain", "deletes and remakes `plain (Command)`", DESTRUCTIVE),
    ],
)
def test_a_users_step_says_what_its_meaning_says(op, only, line, code):
    def program():
        loads = Meaning("shop", create="loads {}", again="reloads {}", destructive=["again"])
        ClusterStep("load", "db", [], Script("true"), meaning=loads)
        drops = Meaning("shop", delete="drops {}", destructive=["delete"])
        OnDeleteStep("drop", "db", [], Script("true"), meaning=drops)
        ClusterStep("plain", "db", [], Script("true"))

    graph = declare(program)
    said = comment(*steps_of(graph, op, only), diagnostics=[] if op == "delete" else logged(graph.infos))
    assert (said[0].endswith(line), said[1]) == (True, code)
    assert [name for name in graph if "environment" in graph[name].inputs] == ["drop"]


@pytest.mark.usefixtures("_reviewing")
def test_a_users_sentence_stays_text():
    def kinds(text):
        graph = declare(lambda: ClusterStep("a", "a", [], Script("true"), meaning=Meaning(create=text)).urn)
        return markup(comment(*steps_of(graph, "create"), diagnostics=logged(graph.infos))[0])[0]

    assert kinds(HOSTILE) == kinds("plain")


def test_a_meaning_refuses_an_output_and_an_unknown_sentence():
    with pytest.raises(TypeError, match="plain strings"):
        declare(lambda: Meaning(pulumi.Output.secret("hush")))
    with pytest.raises(ValueError, match="create, again, replace, delete"):
        Meaning(destructive=["update"])


def test_nothing_is_logged_outside_a_review():
    assert [each for each in built(EXISTING).infos if LOG_PREFIX in each] == []


@pytest.mark.usefixtures("_reviewing")
@pytest.mark.parametrize("secret", ["racks", "rackwright", "again", "local", "snapshot", '": '])
def test_a_log_line_that_a_secret_has_garbled_hides_nothing_destructive(secret):
    graph = declare_stack(EXISTING)
    garbled = logged(each.replace(secret, "[secret]") for each in graph.infos)
    assert comment(*steps_of(graph, "replace", ":found$"), diagnostics=garbled)[1] == DESTRUCTIVE


@pytest.mark.parametrize("text", ["", "{", "[]", "7", '{"type": [], "name": 1, "meaning": {}}'])
def test_a_log_line_that_cannot_be_parsed_falls_back(text):
    steps = step("same", POOL, "w"), step("replace", COMMAND, "w-1:join", "w")
    said, _ = comment(*steps, diagnostics=logged([LOG_PREFIX + text]))
    assert said.endswith("runs the step `w-1:join`, whose meaning could not be read")


@pytest.mark.parametrize("config", [each for each in EXAMPLES if each.id != "Pulumi.openshift.yaml"])
def test_dropped_steps_of_0_2_read_like_those_that_store_their_meaning(config):
    """OpenShift without workers has no such step."""
    added_later = ":network-policy:removal", ":release:removal"
    steps = [each for each in steps_of(built(config), "delete") if not each["urn"].endswith(added_later)]
    with_meanings = comment(*steps)
    environments = [each["oldState"]["inputs"].get("environment", {}) for each in steps]
    assert [each.pop(STORED_VARIABLE) for each in environments if STORED_VARIABLE in each]
    assert comment(*steps) == with_meanings


@pytest.mark.usefixtures("_reviewing")
def test_a_record_that_moves_to_another_service_is_destructive():
    graph = declare_stack(
        edited(SALT, {"dns.main.records": {"name": "www", "type": "A", "value": "192.0.2.1"}})
    )
    text, code = comment(
        *steps_of(graph, "replace", "main:www.example.org:A"), diagnostics=logged(graph.infos)
    )
    assert "removes the record `www.example.org A` from its old zone or service" in text
    assert code == DESTRUCTIVE


@pytest.mark.usefixtures("_reviewing")
def test_the_backups_stop_only_when_no_node_takes_them():
    config = edited(SWARM, BACKUP)
    before = declare_stack(config)

    def after(edits):
        graph = declare_stack(edited(config, edits), before)
        dropped = "|".join(f"^{name}$" for name in before.keys() - graph.keys())
        return comment(*steps_of(before, "delete", dropped), diagnostics=logged(graph.infos))[0]

    assert "stops the backups" in after({"control_plane.backup": None})
    assert "stops the backups" not in after({"control_plane.nodes": ["m1"]})


@pytest.mark.parametrize("arguments", ['{"name": "www.example.org", "type": "TXT"}', "[secret]"])
def test_a_dropped_record_is_named_even_if_a_value_is_secret(arguments):
    inputs = {"delete": "remove-record", "environment": {"RACKWRIGHT_DNS": arguments}}
    record = step("delete", COMMAND, "main:www.example.org:TXT", "main", inputs=inputs)
    text, code = comment(step("same", POOL, "main"), record)
    assert (text.endswith("removes the record `www.example.org TXT`"), code) == (True, DESTRUCTIVE)


@pytest.mark.usefixtures("_reviewing")
@pytest.mark.parametrize("config", EXAMPLES)
def test_only_these_steps_of_the_examples_have_no_meaning(config):
    graph = declare_stack(config)
    meanings = Preview.of(0, json.dumps({"diagnostics": logged(graph.infos)}), "").meanings
    plain = re.compile(
        r".+:(agent|boot-server|bootstrap|bootstrap-off|coreos|install-complete|scheduling|withdrawal|power-on"
        r"|cluster|registry|hypervisor|backup:[^:]+|netboot|netboot:debian|machine:[^:]+|disk-check)"
    )
    steps = graph.of_type("Command")
    without = [name for name, each in steps.items() if (each.request.type, name) not in meanings]
    assert [name for name in without if not plain.fullmatch(name)] == []
