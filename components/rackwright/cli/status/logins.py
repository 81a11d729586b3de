"""Logs in to a stack's nodes with the access that its state holds."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from rackwright.cli.status.declared import Target
from rackwright_controller.log import Log
from rackwright_controller.ssh import Hosts


@contextmanager
def logins(targets: Sequence[Target], log: Log) -> Iterator[Hosts]:
    """Yield the way to run commands on these nodes. Their keys are on disk until the `with` block ends."""
    with (
        tempfile.TemporaryDirectory(prefix="rackwright-ssh-") as folder,
        closing(Hosts(Path(folder), [each.access for each in targets], log)) as hosts,
    ):
        yield hosts
