"""The lock under which a swarm's nodes are taken out of service.

The lock is a Docker config object, since two of those cannot have the same name. Its labels hold the owner
and the expiry time. Every update names the version that was read, so Docker refuses it if another update came
between.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, retry
from rackwright_controller.progress import reporting
from rackwright_controller.swarm.managers import ELECTION_SECONDS, Managers
from rackwright_controller.swarm.views import Config, Json

_NAME = "rackwright-turn"
OWNER_LABEL = "rackwright.turn"
EXPIRY_LABEL = "rackwright.until"
_LEASE_SECONDS = 180
_RENEWAL_SECONDS = 30
_PATIENCE_SECONDS = 7200


def may_take(held: Config, owner: str, now: float) -> bool:
    """Whether the lock belongs to `owner` or has expired. An unreadable expiry counts as not expired."""
    expiry = held.labels.get(EXPIRY_LABEL, "")
    return held.labels.get(OWNER_LABEL) == owner or (expiry.isdigit() and int(expiry) < now)


class Lock:
    """One step's handle on the swarm's lock. It is reentrant."""

    def __init__(self, managers: Managers) -> None:
        self._managers = managers
        self._owner = uuid.uuid4().hex
        self._is_held = False
        self._clock_offset = 0.0

    @contextmanager
    def held(self) -> Iterator[Callable[[], None]]:
        """Hold the lock for a `with` block, and renew it in the background.

        It yields a function that raises `Failure` unless this step still holds the lock.
        """
        if self._is_held:
            yield self.confirm
            return
        self._acquire()
        self._is_held, done = True, threading.Event()
        renewer = threading.Thread(target=self._keep_renewing, args=[done], daemon=True)
        renewer.start()
        try:
            yield self.confirm
        finally:
            self._is_held = False
            done.set()
            renewer.join()
            if isinstance(freed := look(lambda: retry(self._release, 10)), Unknown):
                self._managers.step.say(f"The swarm's lock is left to expire, since {freed.reason}.")

    def confirm(self) -> None:
        """Renew the lock, and raise `Failure` if another step has taken it over."""
        if retry(self._renew, ELECTION_SECONDS) is None:
            raise Failure("another step has taken over the swarm's lock", "Let that one finish")

    def _now(self) -> float:
        """Return the time on the managers' clock, which all operators share."""
        return time.time() + self._clock_offset

    def _spec(self) -> Json:
        labels = {OWNER_LABEL: self._owner, EXPIRY_LABEL: str(int(self._now()) + _LEASE_SECONDS)}
        return {"Name": _NAME, "Data": "Cg==", "Labels": labels}

    def _find(self) -> Config | None:
        return next((each for each in self._managers.configs(OWNER_LABEL) if each.name == _NAME), None)

    def _write(self, held: Config) -> None:
        self._managers.post(f"/configs/{held.id}/update?version={held.version}", self._spec())

    def _acquire(self) -> None:
        self._clock_offset = datetime.fromisoformat(self._managers.daemon().time).timestamp() - time.time()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with reporting("waiting for another step to release the swarm's lock"):
            while not retry(self._try_to_take, ELECTION_SECONDS):
                if time.monotonic() > deadline:
                    raise Failure("other steps have held the swarm's lock for two hours", "Let them finish")
                time.sleep(2)

    def _try_to_take(self) -> bool:
        held = self._find()
        if held is None:
            self._managers.post("/configs/create", self._spec())
        elif may_take(held, self._owner, self._now()):
            self._write(held)
        else:
            return False
        return True

    def _renew(self) -> Config | None:
        """Extend the lock and return it, or return None if this step does not hold it."""
        held = self._find()
        if held is None or held.labels[OWNER_LABEL] != self._owner:
            return None
        self._write(held)
        return held

    def _keep_renewing(self, done: threading.Event) -> None:
        while not done.wait(_RENEWAL_SECONDS):
            look(self._renew)

    def _release(self) -> None:
        # Docker checks no version on a deletion. Renewing the lock first keeps other steps from taking it
        # before it is deleted.
        if held := self._renew():
            self._managers.delete(f"/configs/{held.id}")
