"""Where snapshots go, how often, and how many stay."""

from typing import Annotated, Self

from pulumi import Input, Output
from pydantic import model_validator

from rackwright.config import Model
from rackwright.config.keys import PrivateKey, PublicKey
from rackwright.config.types import (
    Deferred,
    Domain,
    Line,
    Port,
    Positive,
    Schedule,
    Text,
    Url,
    User,
    matching,
)

Snapshot = Annotated[
    Text, matching(r"latest|[0-9a-f]{8,64}", "Give latest, or the id of a snapshot", str.lower)
]
_Folder = Annotated[
    Text, matching(r"/?\w[\w./-]*", "Use letters, digits and _.-/ in a path", lambda v: v.rstrip("/"))
]


class S3(Model):
    endpoint: Deferred[Url] = "https://s3.amazonaws.com"
    bucket: Deferred[_Folder]
    """It may go on with a folder, as in backups/prod."""
    region: Line | None = None
    access_key_id: Deferred[Line]
    secret_access_key: Deferred[Line]


class SftpHost(Model):
    address: Deferred[Domain]
    port: Port = 22
    user: Deferred[User]
    host_key: Deferred[PublicKey]
    private_key: Deferred[PrivateKey]
    folder: _Folder


class Backup(Model):
    password: Deferred[Line]
    """Snapshots cannot be read without it."""
    s3: S3 | None = None
    host: SftpHost | None = None
    """An SFTP server, in place of `s3`."""
    schedule: Schedule = "hourly"
    """A systemd calendar event."""
    keep: Positive = 48
    """How many of the newest stay."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.s3 is None) == (self.host is None):
            raise ValueError("Give s3 or host, and only one of them")
        return self

    def place(self, name: str) -> dict[str, Input[str]]:
        """The variables of store.sh that describe the repository of this name."""
        unused: dict[str, Input[str]] = dict.fromkeys(
            ("KEY_ID", "KEY", "REGION", "SSH_CONFIG_TEXT", "HOST_KEY"), ""
        )
        if s3 := self.s3:
            return unused | {
                "REPOSITORY": Output.format("s3:{}/{}/{}", s3.endpoint, s3.bucket, name),
                "KEY_ID": s3.access_key_id,
                "KEY": Output.secret(s3.secret_access_key),
                "REGION": s3.region or "",
            }
        host = self.host
        assert host
        return unused | {
            "REPOSITORY": f"sftp:store:{host.folder}/{name}",
            "SSH_CONFIG_TEXT": Output.format(
                "HostName {}\nPort {}\nUser {}", host.address, host.port, host.user
            ),
            "HOST_KEY": host.host_key,
            "KEY": Output.secret(host.private_key),
        }
