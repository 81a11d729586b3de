"""`tune_runtime`, which does nothing and exists so that programs which call it keep working."""


def tune_runtime() -> None:
    """Do nothing. A program can leave this call out."""
