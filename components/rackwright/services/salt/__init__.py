"""The settings, scripts and steps that `SaltMaster` and `MinionPool` are built from."""
