"""The lab's one error."""


class LabError(Exception):
    """A failure whose message is all that the user needs to see."""
