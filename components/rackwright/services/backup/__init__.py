"""Scheduled, encrypted snapshots. restic keeps them, on a host or in an S3-compatible store."""

from rackwright.services.backup.settings import Backup, Snapshot
from rackwright.services.backup.steps import Backups

__all__ = ["Backup", "Backups", "Snapshot"]
