"""Today's code previews against the states that releases have left."""

import pytest

from stacks.reference.schema import PROGRAMS
from tests.lab import released

OF_ITS_LAB = "roll-control:addons"
"""It gives the cloud controller the ids and the CA of a lab that has ended. test_replacing.py covers it."""

each_record = pytest.mark.parametrize(
    "file", sorted(released.FOLDER.glob("*.xz")), ids=lambda file: file.name
)


@each_record
def test_the_first_preview_of_its_config_passes(file, os_cloud, tmp_path):
    """Most values are not known in it, which no `up` shows."""
    stack = released.restored(file, tmp_path, with_state=False)
    stack.os_cloud = os_cloud  # In the default project, another file may be running a stack of this name.
    if file.name.startswith("openshift"):
        stack.edit({"openshift.bootstrap": None})
    assert set(stack.changes().values()) == {"create"}


@each_record
def test_nothing_is_replaced_or_deleted(file, site, tmp_path):
    changes = released.restored(file, tmp_path).changes()
    changes.pop(OF_ITS_LAB, None)
    assert {name: how for name, how in changes.items() if how not in ("create", "update")} == {}


def test_every_program_has_a_state():
    names = {file.name.rpartition("-")[0] for file in released.FOLDER.glob("*.xz")}
    assert names >= set(PROGRAMS)
