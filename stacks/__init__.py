"""One program for each kind of environment."""

from rackwright.config import refuse
from rackwright.config.secrecy import keep_secret
from stacks import config, kubernetes, kubespray, openshift, salt, swarm

_PROGRAMS = {
    "kubernetes": kubernetes.run,
    "kubespray": kubespray.run,
    "openshift": openshift.run,
    "salt": salt.run,
    "swarm": swarm.run,
}


def run() -> None:
    settings = config.read()
    keep_secret(config.secrets(settings))
    name = str(settings.pop("program", "kubernetes")).strip().lower()
    if name not in _PROGRAMS:
        refuse(f"{config.root()}program", f"got {name!r}. Use one of: {', '.join(_PROGRAMS)}")
    _PROGRAMS[name](settings)
