"""The settings of a backup: where snapshots are stored, how often they are taken, and how many are kept."""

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
"""The id of a restic snapshot, or `latest`."""
_Folder = Annotated[
    Text, matching(r"/?\w[\w./-]*", "Use letters, digits and _.-/ in a path", lambda v: v.rstrip("/"))
]


class S3(Model):
    """An S3-compatible bucket that stores backups."""

    endpoint: Deferred[Url] = "https://s3.amazonaws.com"
    """The URL of the S3 service."""
    bucket: Deferred[_Folder]
    """The name of the bucket, optionally followed by a folder, as in `backups/prod`. Give each stack its own
    folder.
    """
    region: Line | None = None
    """The bucket's region, for a service that needs to be told it."""
    access_key_id: Deferred[Line]
    """The id of the access key with which the hosts read and write the bucket."""
    secret_access_key: Deferred[Line]
    """The secret of the access key that `access_key_id` names."""


class SftpHost(Model):
    """An SFTP server that stores backups."""

    address: Deferred[Domain]
    """The name or IPv4 address of the SFTP server."""
    port: Port = 22
    """The server's SSH port."""
    user: Deferred[User]
    """The user to log in as."""
    host_key: Deferred[PublicKey]
    """The server's public SSH host key. A server that presents any other key is refused."""
    private_key: Deferred[PrivateKey]
    """The private SSH key with which the hosts log in to the server."""
    folder: _Folder
    """The folder on the server in which the restic repositories are created. Give each stack its own."""


class Backup(Model):
    """The `backup` setting of a component. Exactly one of `s3` and `host` must be set."""

    password: Deferred[Line]
    """The password that encrypts the restic repository. Nothing can be restored without it."""
    s3: S3 | None = None
    """The S3-compatible bucket that stores the snapshots. Give either this or `host`."""
    host: SftpHost | None = None
    """The SFTP server that stores the snapshots. Give either this or `s3`."""
    schedule: Schedule = "hourly"
    """When to take snapshots, as a systemd calendar expression."""
    keep: Positive = 48
    """How many of the newest snapshots to keep. Snapshots from before an upgrade, and those of a lost
    cluster, are counted separately.
    """

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.s3 is None) == (self.host is None):
            raise ValueError("Give s3 or host, and only one of them")
        return self

    def place(self, name: str) -> dict[str, Input[str]]:
        """Return the variables with which store.sh reaches the repository `name`, except for its password."""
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
