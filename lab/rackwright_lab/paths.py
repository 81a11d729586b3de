"""The files and folders of the lab. It writes nowhere else."""

import os
from pathlib import Path

HOME = Path(os.environ.get("RACKWRIGHT_LAB_HOME") or Path.home() / ".cache/rackwright-lab").resolve()
PACKAGE = Path(__file__).parent

CACHE = HOME / "cache"
"""The build cache, which is kept when a lab stops."""

RUN = HOME / f"run{os.environ.get('RACKWRIGHT_LAB_INSTANCE', '')}"
"""The running lab's folder, which is deleted when it stops. Lab instances share only the cache."""

LOGS = RUN / "logs"
CONTROL_SOCKET = RUN / "control.sock"
DATABASE_SOCKET = Path("/run/database.sock")
"""MariaDB's socket, in the lab's private /run.

The cached databases contain this path, so it has to be the same for every lab instance.
"""
RESOLV_CONF = RUN / "resolv.conf"
CA_BUNDLE = RUN / "ca-bundle.pem"
CLOUDS_YAML = RUN / "clouds.yaml"
VOLUMES = RUN / "volumes"
OWN_DOWNLOADS = RUN / "downloads"
"""The folder for files and images of your own, which the lab's mirrors serve before theirs."""
