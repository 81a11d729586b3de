"""The errors that a step reports to the operator."""


class Failure(Exception):
    """Something went wrong, or was refused. `cause` and `advice` are sentences without their full stop."""

    def __init__(self, cause: str, advice: str = "Correct what the output below reports") -> None:
        super().__init__(cause)
        self.cause, self.advice = cause, advice


class Unreachable(Failure):
    """A host did not let us in. That says nothing about whether it runs."""


class CommandFailed(Failure):
    """A command ran, and exited with an error."""

    def __init__(self, cause: str, advice: str, *, status: int, stderr: str) -> None:
        super().__init__(cause, advice)
        self.status, self.stderr = status, stderr
