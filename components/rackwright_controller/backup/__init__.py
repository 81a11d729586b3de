"""Taking snapshots, and the checks before a restore."""
