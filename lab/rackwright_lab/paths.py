"""Where the lab keeps things. It writes nowhere else."""

import os
from pathlib import Path

HOME = Path(os.environ.get("RACKWRIGHT_LAB_HOME") or Path.home() / ".cache/rackwright-lab").resolve()
PACKAGE = Path(__file__).parent

CACHE = HOME / "cache"
"""What was built. It outlives a lab."""

RUN = HOME / f"run{os.environ.get('RACKWRIGHT_LAB_INSTANCE', '')}"
"""The running lab. It goes with the lab. Labs of different instances share only the cache."""

LOGS = RUN / "logs"
CONTROL_SOCKET = RUN / "control.sock"
DATABASE_SOCKET = Path("/run/database.sock")
"""In the lab's own /run, since the cached databases hold this path."""
CLOUDS_YAML = RUN / "clouds.yaml"
VOLUMES = RUN / "volumes"
