"""Runs a program twice in this process, and prints what is left of its handover after each run."""

import sys
from pathlib import Path

import pulumi
from pulumi import automation

from rackwright.remote import Farewell, Script
from rackwright.remote.handover import hand_over
from rackwright_controller.handover import handover_folder

KEY = "inline-test"
SEEN = Path(sys.argv[1]) / "seen"


def program(steps):
    def declare():
        hand_over(KEY, {"0.key": "hush"})
        script = (
            "if is_destroy; then kind=destroy; else kind=up; fi; echo \"$kind $(handed '*.key')\" >>$SEEN"
        )
        for name in steps:
            Farewell(name, name, [], Script(script, {"HANDOVER": KEY, "SEEN": str(SEEN)}))
        pulumi.export("steps", steps)

    return declare


stack = automation.create_stack("inline", "inline", program(["a", "b", "c"]))
for steps in ["a", "b", "c"], ["a", "b"], ["a"]:
    stack.up(program=program(steps))
    print("left", handover_folder(KEY).exists())
stack.destroy()
print(SEEN.read_text())
