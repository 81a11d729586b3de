"""`tune_runtime`, which does nothing and exists so that programs which call it keep working."""


def tune_runtime() -> None:
    """Do nothing. Rackwright changes no setting of the process, so a program can leave this call out."""
