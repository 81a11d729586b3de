"""Logs in to OpenStack, and says what is wrong with clouds.yaml if that fails."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import openstack
from openstack.config import loader

from rackwright.config import refuse
from rackwright.config.documents import load_yaml
from rackwright.config.files import read_file

_ADVICE = "Check clouds.yaml and OS_CLOUD, or the other OS_ variables"


def _unreadable_file() -> str | None:
    """Return what is wrong with clouds.yaml or secure.yaml. The SDK skips a file that it cannot parse."""
    for variable, usual in (
        ("OS_CLIENT_CONFIG_FILE", loader.CONFIG_FILES),
        ("OS_CLIENT_SECURE_FILE", loader.SECURE_FILES),
    ):
        file = next(
            (Path(each) for each in (os.environ.get(variable), *usual) if each and Path(each).is_file()), None
        )
        try:
            if file:
                load_yaml(read_file(file))
        except ValueError as error:
            return f"{file}: {error}"
    return None


def connect(path: str, credentials: Mapping[str, Any]) -> openstack.connection.Connection:
    """Return a connection that has logged in, or refuse the setting at `path` with the cause."""
    try:
        connection = openstack.connect(api_timeout=60, **credentials)
        config = connection.config
        if config.config.get("auth_type") in ("password", "v3password") and not config.auth.get("password"):
            raise ValueError(
                "the login has no password, and Pulumi cannot ask for one. Put it under auth in clouds.yaml "
                "or secure.yaml, or use an application credential"
            )
        connection.authorize()
    except Exception as error:  # keystoneauth raises a bare Exception for some incomplete logins.
        cause = _unreadable_file() or str(error)
        refuse(path, f"cannot log in to OpenStack: {cause.rstrip('.')}. {_ADVICE}")
    return connection
