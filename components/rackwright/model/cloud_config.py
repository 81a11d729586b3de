"""Parses and validates the `cloud_init` setting, which is the user's own cloud-config document."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from rackwright.config.documents import load_yaml
from rackwright.config.types import inline

_RESERVED = {
    "ssh_keys": "host keys are made on the machine and pinned",
    "ssh_deletekeys": "host keys are made on the machine and pinned",
    "user": "set the login with ssh.user",
}


def _parsed(value: Any) -> Any:
    value = inline(value)
    if not isinstance(value, str):
        return value
    documents = [] if value.startswith("#!") else load_yaml(value) or [{}]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError(
            "Give one #cloud-config document. A shell script belongs in its runcmd, or in before_join"
        )
    return documents[0]


def _leaves_login_alone(config: dict[str, Any]) -> dict[str, Any]:
    """Refuse a document that would interfere with the host keys or the login that Rackwright sets up."""
    for key, reason in _RESERVED.items():
        if key in config:
            raise ValueError(f"Remove {key}: {reason}")
    for key in "users", "ssh_authorized_keys":
        if not isinstance(config.get(key, []), list):
            raise ValueError(f"Give {key} as a list")
    return config


CloudConfig = Annotated[dict[str, Any], BeforeValidator(_parsed), AfterValidator(_leaves_login_alone)]
