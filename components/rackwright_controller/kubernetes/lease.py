"""A cluster-wide lock, stored as a Kubernetes Lease.

Every write names the resource version that was read, so the API server accepts only one of two competing
writes. A lock has expired once a waiter has seen it unchanged for its duration, by the waiter's own clock, so
clocks need not agree.
"""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rackwright_controller.errors import Failure
from rackwright_controller.facts import look, wait_until
from rackwright_controller.kubernetes.kubectl import Kubectl
from rackwright_controller.kubernetes.objects import Fields, Object
from rackwright_controller.parsing import parse_json

_NAMESPACE = "kube-system"
_SECONDS = 120


class _Spec(Fields):
    holder_identity: str = ""
    lease_duration_seconds: int = _SECONDS


class _LeaseObject(Object):
    spec: _Spec


class Lease:
    """One contender for the lock with this name. The lock expires `seconds` after its last renewal."""

    def __init__(self, kubectl: Kubectl, name: str, seconds: int = _SECONDS) -> None:
        self._kubectl, self._name, self._seconds = kubectl, name, seconds
        self._owner = uuid.uuid4().hex
        self._version = ""
        self._unchanged_since = 0.0

    @contextmanager
    def held(self) -> Iterator[Callable[[], None]]:
        """Hold the lock for a `with` block.

        It yields a function that renews the lock, and raises `Failure` if another step has taken it over.
        """
        if not wait_until(self.try_acquire, 3 * self._seconds, "another step to release the cluster's lock"):
            raise Failure(
                f"the Lease {_NAMESPACE}/{self._name} cannot be taken",
                "Let other runs end, and check that the API takes writes",
            )
        try:
            yield self.renew
        finally:
            look(self.release)  # If the release fails, the lock expires by itself.

    def try_acquire(self) -> bool:
        """Take the lock unless another step holds it and it has not expired. Return whether it was taken."""
        found = self._kubectl.find(_LeaseObject, "leases.coordination.k8s.io", self._name, "-n", _NAMESPACE)
        version = found.metadata.resource_version if found else ""
        if version != self._version:
            self._version, self._unchanged_since = version, time.monotonic()
        is_held_by_another = found is not None and found.spec.holder_identity not in ("", self._owner)
        if (
            found
            and is_held_by_another
            and time.monotonic() - self._unchanged_since < found.spec.lease_duration_seconds
        ):
            return False
        self._write(self._owner)
        return True

    def renew(self) -> None:
        try:
            self._write(self._owner)
        except Failure as failure:
            raise Failure(
                f"the Lease {self._name} could not be renewed: {failure.cause}", "Let other runs end"
            ) from None

    def release(self) -> None:
        self._write("")

    def _write(self, holder: str) -> None:
        lease = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {
                "name": self._name,
                "namespace": _NAMESPACE,
                "resourceVersion": self._version,
                # A write that changed nothing would keep its version, and so renew nothing.
                "annotations": {"rackwright/write": uuid.uuid4().hex},
            },
            "spec": {"holderIdentity": holder, "leaseDurationSeconds": self._seconds},
        }
        verb = "replace" if self._version else "create"
        answer = self._kubectl.run(verb, "-f", "-", "-o", "json", "--validate=false", stdin=json.dumps(lease))
        self._version = parse_json(_LeaseObject, answer, "kubectl").metadata.resource_version
