"""The program that a step sends, run by this machine's bash."""

import functools
import gzip
import json
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st
from pulumi import Output

from rackwright.remote.script import Script, program
from tests.unit.mocks import declare

text = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def build(script, values=dict, earlier=""):
    return declare(
        lambda: program("node", "work", [Script(script, values())], secret_result=False, earlier=earlier)
    ).result


def bash(stdin):
    done = subprocess.run(["bash", "-s"], input=stdin.encode(), capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@settings(deadline=None, max_examples=40)
@given(
    text | st.sampled_from(["$(id)", "`id`", "'; id; '", "\\\n}", "-n"]),
    st.lists(text, min_size=1, max_size=3),
)
def test_values_stay_text(value, items):
    script = 'result "$(printf "%s\\0" "$ONE" "${MANY[@]}" | od -An -v -tx1)"'
    status, stdout, _ = bash(build(script, lambda: {"ONE": value, "MANY": items}))
    assert (status, bytes.fromhex(stdout).decode().split("\0")) == (0, [value, *items, ""])


def test_a_failure_names_host_step_cause_and_advice():
    status, _, stderr = bash(build("echo detail; fail 'the disk is full' 'Free some space'"))
    assert (status, stderr.splitlines()) == (
        1,
        [
            "Step work failed on node: the disk is full.",
            "What to do: Free some space. Then run pulumi up again.",
            "  | detail",
        ],
    )


def test_a_command_that_fails_stops_the_script_and_is_named():
    status, stdout, stderr = bash(build("test -e /nonexistent | cat; result done"))
    assert (status, stdout) == (1, "")
    assert "exited with 1" in stderr


def test_secrets_are_masked_even_where_they_overlap():
    def values():
        return {"SHORT": Output.secret("a.*b"), "LONG": Output.secret("a.*bcd\n  second\\line")}

    _, _, stderr = bash(build('echo "<$SHORT> <$LONG> axxb"; false', values))
    assert stderr.splitlines()[2:] == ["  | <[secret]> <[secret]", "  |   [secret]> axxb"]


def test_a_secret_is_masked_where_a_shell_or_json_has_quoted_it():
    def values():
        return {"KEY": Output.secret("Xk29'\"\\Yh55"), "IN_JSON": json.dumps("Xk29'\"\\Yh55")}

    _, _, stderr = bash(build('(set -x; : "$KEY"); echo "$IN_JSON"; false', values))
    assert [line.split()[-1] for line in stderr.splitlines()[2:]] == ["'[secret]'", '"[secret]"']


def test_a_transfer_that_is_cut_short_runs_nothing(tmp_path):
    whole = build('touch "$FILE"', lambda: {"FILE": str(tmp_path / "ran")})
    for length in range(len(whole) - 120, whole.rindex("}")):
        bash(whole[:length])
    assert not (tmp_path / "ran").exists()
    bash(whole)
    assert (tmp_path / "ran").exists()


def test_a_program_that_cannot_be_unpacked_fails():
    assert bash("gzip() { return 127; }\n" + build("result ran"))[:2] == (127, "")


def test_another_zlib_changes_no_stored_program(monkeypatch):
    stored = build("result ran")
    monkeypatch.setattr(gzip, "compress", functools.partial(gzip.compress, compresslevel=1))
    assert build("result ran") != stored
    assert build("result ran", earlier=stored) == stored
    assert bash(build("result edited", earlier=stored))[1] == "edited\n"
