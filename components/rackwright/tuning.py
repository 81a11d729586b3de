"""Kept so that programs which call `tune_runtime` go on working."""


def tune_runtime() -> None:
    """Do nothing. Rackwright changes no setting of the process, so a program can leave this call out."""
