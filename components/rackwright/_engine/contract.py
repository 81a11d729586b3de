"""Reports that Pulumi has dropped something undocumented that Rackwright relies on."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

import pulumi


class UnsupportedPulumiError(pulumi.RunError):
    """The installed Pulumi CLI or SDK lacks a feature that Rackwright needs."""

    def __init__(self, purpose: str, cause: object) -> None:
        super().__init__(
            f"Rackwright cannot {purpose} with this Pulumi (SDK {version('pulumi')}): {cause}. "
            "Install the Pulumi CLI and SDK that this release of Rackwright requires, or a newer Rackwright."
        )


@contextmanager
def needed_to(purpose: str) -> Iterator[None]:
    """Turn a missing module or attribute of the SDK into an error that says what to do."""
    try:
        yield
    except (ImportError, AttributeError) as error:
        raise UnsupportedPulumiError(purpose, error) from None
