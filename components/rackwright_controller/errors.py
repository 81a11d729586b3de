"""The errors that a step reports to the operator."""


class Failure(Exception):
    """An error or a refusal that is reported to the operator, with advice on what to do.

    `cause` and `advice` are sentences without their full stop.
    """

    def __init__(self, cause: str, advice: str = "Correct what the output below reports") -> None:
        super().__init__(cause)
        self.cause, self.advice = cause, advice


class Unreachable(Failure):
    """Logging in to a host as root failed. That does not show whether the host is running."""


class CommandFailed(Failure):
    """A command ran, and exited with an error."""

    def __init__(self, cause: str, advice: str, *, status: int, stderr: str) -> None:
        super().__init__(cause, advice)
        self.status, self.stderr = status, stderr
