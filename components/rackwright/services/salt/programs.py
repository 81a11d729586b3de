"""The scripts that install and configure Salt."""

from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import yaml
from pulumi import Input, Output

from rackwright.config.documents import merge
from rackwright.model.outputs import now_or_later
from rackwright.remote import Script
from rackwright.remote.script import Value
from rackwright.remote.site import PACKAGES, RANGES, SOURCES
from rackwright.services.salt.settings import SaltMasterSettings

ROLES = "services/salt/scripts/roles.sh"

# FQDN grains would wait on reverse DNS lookups at every start, and metadata server grains would query the
# cloud's metadata address.
_DISABLED_GRAINS = {"enable_fqdns_grains": False, "metadata_server_grains": False}
_MASTER = {
    "auto_accept": False,
    "open_mode": False,
    "hash_type": "sha256",
    "ping_on_rotate": True,
    # The user's states come first, so an `ssl` state of their own replaces Rackwright's.
    "file_roots": {"base": ["/srv/salt", "/usr/local/share/rackwright/salt"]},
    "pillar_roots": {"base": ["/srv/pillar"]},
    "ext_pillar": [{"file_tree": {"root_dir": "/etc/salt/file_tree_pillar", "keep_newline": True}}],
    **_DISABLED_GRAINS,
}
_MINION = {"hash_type": "sha256", "master_tries": -1, "random_reauth_delay": 2, **_DISABLED_GRAINS}


def _rendered(base: Mapping[str, Any], own: Mapping[str, Any]) -> Output[str]:
    """Return a Salt config file as YAML, with the user's settings merged over Rackwright's."""
    text = now_or_later([base, own], lambda known: yaml.safe_dump(merge(*known)))
    return Output.from_input(text)


def _file(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _install_script(
    settings: SaltMasterSettings, *scripts: str, tracked: Input[Any], **values: Value
) -> Script:
    """Return a script that defines `install_salt` and then runs `scripts`.

    Its step runs again when Salt's version, its repository or `tracked` changes.
    """
    return Script.packaged(
        *(PACKAGES, SOURCES, "services/salt/scripts/install.sh", *scripts),
        settings=[settings.chosen("version", "repository"), tracked],
        VERSION=settings.version,
        REPOSITORY=settings.repository,
        **values,
    )


def master(settings: SaltMasterSettings) -> Script:
    """Return the script that installs and configures the master."""
    return _install_script(
        settings,
        *(ROLES, "services/salt/scripts/master.sh"),
        tracked=settings.master_config,
        CONFIG=_rendered(_MASTER, settings.master_config),
        APPLY=_file("apply.py"),
        SSL_STATE=_file("ssl.sls"),
    )


def minion(settings: SaltMasterSettings) -> Script:
    """Return the script that installs the minion. The join step configures and starts it."""
    return _install_script(settings, "services/salt/scripts/minion.sh", tracked=())


def check_master(admitted: Sequence[Input[str]]) -> Script:
    """Return a script that fails on a running master whose minions are not all in these CIDRs."""
    return Script.packaged(RANGES, "services/salt/scripts/check-master.sh", ADMITTED=list(admitted))


def check_minion(master_address: Input[str]) -> Script:
    """Return a script that fails on a running minion of any other master."""
    return Script.packaged("services/salt/scripts/check-minion.sh", MASTER_ADDRESS=master_address)


def minion_config(settings: SaltMasterSettings, name: str, master_address: Input[str]) -> Output[str]:
    """Return the config file of the minion `name`, without the master's fingerprint."""
    return _rendered({**_MINION, "id": name, "master": master_address}, settings.minion_config)
