"""Programs that run inline under the Automation API, in a process that lives on."""

import json

from tests.lab.harness import run_inline


def test_keys_go_with_each_run_and_only_a_destroy_counts_as_one(site, tmp_path):
    said = run_inline("inline", tmp_path, tmp_path)
    assert said.split("\n")[:6] == [*["left False"] * 3, "up hush", "up hush", "destroy "]


def test_two_stacks_run_one_after_the_other_and_share_nothing(new_host, key, tmp_path):
    hosts = {name: new_host(name) for name in ("inline-a", "inline-b")}
    seen = json.loads(run_inline("two_stacks", tmp_path, json.dumps(hosts), key))
    for name, host in hosts.items():
        assert seen[name]["address"] == host["address"]
        assert "gate.allow_from[0]: got 'everyone'" in seen[name]["refusal"]
        assert seen[name]["changes"] == ["same"]
    first, second = ["site-inline-a"], ["site-inline-b"]
    assert seen["previous_nodes"] == [[], first, [], second, first, second]
    assert seen["earlier_errors"] == [None] * 6
    assert seen["is_process_unchanged"]
