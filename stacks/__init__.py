"""One program for each kind of environment."""

import importlib

from rackwright._engine.secrecy import keep_secret
from rackwright.config import refuse
from stacks import config

_PROGRAMS = ("kubernetes", "kubespray", "openshift", "salt", "swarm")


def run() -> None:
    settings = config.read()
    keep_secret(config.secrets(settings))
    name = str(settings.pop("program", "kubernetes")).strip().lower()
    if name not in _PROGRAMS:
        refuse(f"{config.root()}program", f"got {name!r}. Use one of: {', '.join(_PROGRAMS)}")
    importlib.import_module(f"{__name__}.{name}").run(settings)
