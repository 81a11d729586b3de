"""What counts as drift, what could not be compared, and when `rackwright repair` refuses."""

import base64
import json
from datetime import UTC, datetime

import pytest

from rackwright.cli.repair import refuse_other_changes
from rackwright.cli.review.preview import Change, Preview
from rackwright.cli.status import backups
from rackwright.cli.status.declared import Declared, Stored
from rackwright.cli.status.drift.compare import commands_for, compare
from rackwright.cli.status.drift.model import Difference, Unchecked
from rackwright.cli.status.settings import Setting
from rackwright.config import ConfigError
from rackwright.state.previous import REMOTE_COMMAND
from rackwright_controller.status.model import Node, Observation
from rackwright_controller.status.replies import Replies

NODE = Node("gate", "prod", "gate", "bastion")
URN = "urn:pulumi:s::p::t::prepare"
STACK = Declared([], {}, {}, Setting("", {}), resources=[Stored(URN, REMOTE_COMMAND, "", {}, {})])


def seen(status=0, full_disks=(), **answers):
    texts = dict.fromkeys(commands_for(NODE), "") | answers
    lines = [
        f"rackwright-reply {name} {status} :{base64.b64encode(text.encode()).decode()} ."
        for name, text in texts.items()
    ]
    replies = Replies("\n".join(lines))
    return {NODE: Observation("works", stopped_services=[], full_disks=full_disks, replies=replies)}


def test_a_file_counts_only_while_its_step_is_in_the_stack():
    (found,) = compare(
        STACK, seen(changed_files="edited\nprepare\n/etc/a b\ndeleted\ndropped\n/etc/c\nedited\n\n/etc/d")
    )
    assert (found.text, found.remedy.rerun) == ("/etc/a b has been edited", [URN])


def test_a_command_that_fails_is_no_sign_that_all_is_well():
    found = compare(STACK, seen(status=1))
    assert [(type(each), each.kind) for each in found] == [
        (Unchecked, kind) for kind in ("file", "service", "firewall", "salt")
    ]


def test_a_full_disk_and_a_strangers_key_are_named_and_left():
    found = compare(STACK, seen(full_disks=["/"], salt_keys="enrolled a\naccepted a\naccepted b"))
    assert found == [
        Difference("disk", "gate", "the disk at / is nearly full"),
        Difference("salt", "gate", "Salt accepts the key of b, which the stack does not enrol"),
    ]


def test_the_age_of_a_backup_is_that_of_its_newest_snapshot():
    listed = json.dumps([{"time": "2027-01-01T09:00:00.123456789+01:00"}, {"time": "2026-12-01T00:00:00Z"}])
    latest = backups.latest(seen(latest_backups=f"one {listed}\ntwo []"))
    assert list(backups.notes(latest, datetime(2027, 1, 2, tzinfo=UTC))) == [
        "one: the last backup succeeded 16 hours ago.",
        "two: no backup has succeeded yet.",
    ]


@pytest.mark.parametrize(
    ("preview", "said"),
    [
        (Preview(failure="no login"), "the preview has failed"),
        (Preview({"machine": Change("urn:pulumi:s::p::t::prod-a", "replace", {}, {})}), "also change prod-a"),
    ],
)
def test_repair_runs_nothing_but_its_steps(preview, said):
    refuse_other_changes(Preview({URN: Change(URN, "replace", {}, {})}), [URN])
    with pytest.raises(ConfigError, match=said):
        refuse_other_changes(preview, [URN])
