"""The virtual IP addresses that a group's machines get from components which are declared after them."""

from pulumi import Input

from rackwright.config import refuse


class SharedAddresses:
    """A list to which components add, and which a cloud reads once the program's body has run."""

    def __init__(self) -> None:
        self._addresses: list[Input[str]] = []
        self._is_read = False

    def add(self, address: Input[str], component: str) -> None:
        """Let the machines use this address. Refuse the component if it is too late for that."""
        if self._is_read:
            refuse(
                f"{component}.endpoint",
                "the pool's ports are declared already, because the program has waited for Pulumi since. "
                "Declare this right after its pool, or use another kind",
            )
        self._addresses.append(address)

    def read(self) -> list[Input[str]]:
        self._is_read = True
        return self._addresses
