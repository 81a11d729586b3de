"""Reading what earlier releases stored. Each function is named for its release."""

import base64
import gzip
import re
import shlex
from collections.abc import Mapping
from typing import Any

from rackwright.past import past


def lasting_paths_of_0_2(record: Mapping[str, Any]) -> list[str]:
    """The folders of a node whose data outlives its machine, for a record that does not hold them.

    0.2.0 kept them only in the node's leave script, and among them the volumes that go with the node.
    """
    if record["is_given"]:
        return ["/"]
    if any(volume["deleted"] for volume in record["volumes"].values()):
        return []
    stored = past().program(f"{record['cloud']}-{record['name']}:leave")
    packed = re.search(r"printf %s (\S+) \| base64 --decode \| gzip -d\)", stored)
    if not packed:
        return []
    program = gzip.decompress(base64.b64decode(packed[1])).decode()
    script = shlex.split(program[program.rindex("\nrun_step ") :])[-1]
    assignment = re.search(r"^LASTING=(.*)$", script, re.MULTILINE)
    return shlex.split(assignment[1])[0].split() if assignment else []
