"""The exception that the lab raises for failures that it expects."""


class LabError(Exception):
    """A failure whose message is all that the user needs to see."""
