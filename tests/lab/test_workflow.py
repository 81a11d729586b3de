"""The workflow under actionlint, and its scripts with the real gh against a stand-in for GitHub."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from flask import Flask, abort, request

from rackwright_lab.build import conda
from tests.lab import stores
from tests.lab.harness import ROOT, run

FILE = ROOT / ".github/workflows/preview.yml"
JOBS = yaml.safe_load(FILE.read_text())["jobs"]
BOT = {"login": "github-actions[bot]"}


@pytest.fixture(scope="module", autouse=True)
def tools():
    """Before this process enters the lab, from which it cannot download."""
    folders = conda.github.get() / "bin", Path(sys.executable).parent, os.environ["PATH"]
    return {"PATH": os.pathsep.join(map(str, folders))}


def script(job, name):
    return next(step["run"] for step in JOBS[job]["steps"] if step.get("name") == name)


def github(comments):
    app = Flask(__name__)

    def body():
        return abort(422) if len(request.json["body"]) > 65536 else request.json["body"]

    @app.get("/repos/o/r/issues/7/comments")
    def listing():
        page = int(request.args.get("page", 1))
        more = {"Link": f'<{request.base_url}?page={page + 1}>; rel="next"'} if comments[page:] else {}
        return comments[page - 1 : page], more

    @app.post("/repos/o/r/issues/7/comments")
    def add():
        comments.append({"id": len(comments), "user": BOT, "body": body()})
        return comments[-1], 201

    @app.patch("/repos/o/r/issues/comments/<int:number>")
    def edit(number):
        comments[number]["body"] = body()
        return comments[number]

    return stores.serve(app)


def test_actionlint_finds_nothing(tools):
    assert run("actionlint", *FILE.parent.iterdir(), env=tools, both=True) == ""


def test_secrets_and_the_runner_are_for_our_own_branches_alone():
    assert JOBS["preview"]["if"].startswith(
        "github.event.pull_request.head.repo.full_name == github.repository &&"
    )
    assert "pull_request_target" not in FILE.read_text()
    assert [word for word in ("secrets.", "checkout", "RUNNER") if word in str(JOBS["comment"])] == []


@pytest.mark.parametrize(("code", "strict", "expected"), [(0, "", 0), (1, "", 1), (3, "", 0), (3, "true", 3)])
def test_the_job_fails_as_the_review_does(tmp_path, code, strict, expected):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/rackwright").touch(0o755)
    (tmp_path / ".venv/bin/rackwright").write_text(
        f'#!/bin/sh\necho "$@" $(cat "$OS_CLIENT_CONFIG_FILE"); exit {code}'
    )
    given = {
        "STACK": "acme/prod",
        "REPORT": "1.md",
        "STACKS": "2",
        "FAIL_IF_DESTRUCTIVE": strict,
        "CLOUDS_YAML": "clouds: $x",
    }
    given |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary", "PATH": os.environ["PATH"]}
    done = subprocess.run(["bash", "-ec", script("preview", "Review")], cwd=tmp_path, env=given)
    assert done.returncode == expected
    assert (tmp_path / "1.md").read_text() == "review --stack=acme/prod --max-bytes=32000 clouds: $x\n"


def test_one_comment_is_kept_up_to_date(site, tools, tmp_path):
    imitation = {"id": 0, "user": {"login": "someone"}, "body": "<!-- rackwright review -->"}
    comments = [dict(imitation)]
    (tmp_path / "0.md").write_text("### staging: $(first)\n")
    with github(comments) as url:
        given = tools | {
            "GITHUB_API_URL": url,
            "GITHUB_REPOSITORY": "o/r",
            "NUMBER": "7",
            "STACKS": "staging acme/prod",
        }
        given |= {"GH_TOKEN": "x", "GH_NO_UPDATE_NOTIFIER": "1", "HOME": str(tmp_path), "no_proxy": "*"}
        run("bash", "-ec", script("comment", "Comment"), cwd=tmp_path, env=given)
        assert "$(first)\n\n### `acme/prod`: ❌ the preview failed" in comments[1]["body"]
        (tmp_path / "1.md").write_text("### prod: no changes\n")
        run("bash", "-ec", script("comment", "Comment"), cwd=tmp_path, env=given)
    theirs, ours = comments
    assert theirs == imitation
    assert "prod: no changes" in ours["body"]
    assert "failed" not in ours["body"]
