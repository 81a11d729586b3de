"""Scheduled, encrypted backups, which restic stores on an SFTP server or in an S3-compatible bucket."""

from rackwright.services.backup.settings import Backup, Snapshot
from rackwright.services.backup.steps import Backups

__all__ = ["Backup", "Backups", "Snapshot"]
