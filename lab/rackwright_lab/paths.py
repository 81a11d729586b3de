"""Where the lab keeps things. It writes nowhere else."""

import os
from pathlib import Path

HOME = Path(os.environ.get("RACKWRIGHT_LAB_HOME") or Path.home() / ".cache/rackwright-lab").resolve()
PACKAGE = Path(__file__).parent

CACHE = HOME / "cache"
"""What was built. It outlives a lab."""

RUN = HOME / "run"
"""The running lab. It goes with the lab."""

LOGS = RUN / "logs"
CONTROL_SOCKET = RUN / "control.sock"
DATABASE_SOCKET = RUN / "database.sock"
CLOUDS_YAML = RUN / "clouds.yaml"
VOLUMES = RUN / "volumes"
