"""Parses and validates the `cloud_init` setting, which is the user's own cloud-config document."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from rackwright.config.documents import load_yaml
from rackwright.config.types import inline

_RESERVED = {
    "ssh_keys": "host keys are made on the machine and pinned",
    "ssh_deletekeys": "host keys are made on the machine and pinned",
    "user": "set the login with ssh.user",
    "ignition": "this is a config for Ignition, not for cloud-init",
    "variant": "this is a config for Butane, not for cloud-init",
}
_OTHER_HEADERS = re.compile(
    r"\s*(#include|#cloud-boothook|#cloud-config-(?:archive|jsonp)|#part-handler|Content-Type:\s*multipart/\w+)\b",
    re.IGNORECASE,
)


def _refuse_other_formats(text: str) -> None:
    """Refuse the kinds of user data that cloud-init takes, but that cannot be merged with a cloud-config."""
    if re.match(r"\s*##\s*template:\s*jinja", text, re.IGNORECASE) and re.search(r"\{[{%]", text):
        raise ValueError(
            "This is a Jinja template, which cannot be merged with Rackwright's user data. Write the values "
            "out, or have a command look them up, as in: cloud-init query v1.instance_id"
        )
    if header := _OTHER_HEADERS.match(text):
        raise ValueError(f"This is user data of the kind {header[1]}. Give one #cloud-config document")


def _parsed(value: Any) -> Any:
    value = inline(value)
    if not isinstance(value, str):
        return value
    _refuse_other_formats(value)
    documents = [] if value.startswith("#!") else load_yaml(value) or [{}]
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError(
            "Give one #cloud-config document. A shell script belongs in its runcmd, or in before_join"
        )
    return documents[0]


def _leaves_login_alone(config: dict[str, Any]) -> dict[str, Any]:
    """Refuse a document that would interfere with the host keys or the login that Rackwright sets up."""
    for key, reason in _RESERVED.items():
        if config.get(key) is not None:
            raise ValueError(f"Remove {key}: {reason}")
    for key in "users", "ssh_authorized_keys":
        if not isinstance(config.get(key), list | None):
            raise ValueError(f"Give {key} as a list")
    return config


CloudConfig = Annotated[dict[str, Any], BeforeValidator(_parsed), AfterValidator(_leaves_login_alone)]
