"""The ready-made Pulumi programs, one for each kind of environment. A stack's config selects one."""

import importlib

from rackwright._engine.secrecy import keep_secret
from rackwright.config import gather_problems, refuse
from stacks import config

_PROGRAMS = ("kubernetes", "kubespray", "openshift", "salt", "swarm")


def run() -> None:
    """Read the stack's config, and run the program that its `program` key names."""
    settings = config.read()
    keep_secret(config.secrets(settings))
    name = str(settings.pop("program", "kubernetes")).strip().lower()
    if name not in _PROGRAMS:
        refuse(f"{config.root()}program", f"got {name!r}. Use one of: {', '.join(_PROGRAMS)}")
    with gather_problems():
        importlib.import_module(f"{__name__}.{name}").run(settings)
