"""Scheduled, encrypted snapshots. restic keeps them, on a host or in an S3-compatible store."""

from rackwright.backup.settings import Backup, Snapshot
from rackwright.backup.steps import Backups

__all__ = ["Backup", "Backups", "Snapshot"]
