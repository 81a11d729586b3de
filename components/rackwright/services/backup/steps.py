"""The steps that set up one component's backups."""

from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.remote import Host, Script, Step
from rackwright.remote.controller_step import ControllerStep, Request
from rackwright.remote.meaning import destroys, runs
from rackwright.remote.site import PACKAGES
from rackwright.remote.timers import TIMERS, removal
from rackwright.services.backup.settings import Backup
from rackwright.state.history import digest
from rackwright.state.previous import keep, previous_state


class Backups:
    """Declares one component's backups, and keeps track of whether this run restores a snapshot.

    `name` names the restic repository, the timer and the resources. `restore` is the component's `restore`
    setting, which takes effect once for each change of its value. Call `install` for each host, and then
    `begin`.
    """

    program: str
    """The name of the backup command on each host."""
    restore: str
    """The snapshot to restore in this run, as the config names it. It is empty if there is none to
    restore.
    """
    snapshot: Input[str]
    """The snapshot for the restoring step to use. `verified_by` sets it to the id that has been verified."""

    def __init__(self, name: str, parent: Resource, settings: Backup, restore: str | None = None) -> None:
        self._name, self._parent, self._settings = name, parent, settings
        self._requested_restore = restore or ""
        self._unit = f"backup-{name}"
        self.program = f"rackwright-{self._unit}"
        done = previous_state().record(f"{name}:restored") or {"snapshot": "", "count": 0}
        self.restore = self._requested_restore if self._requested_restore != done["snapshot"] else ""
        self.snapshot = self.restore
        self._verification: list[Resource] = []
        self._restore_count = int(done["count"]) + (1 if self.restore else 0)
        if self._requested_restore and not self.restore:
            pulumi.log.warn(
                "The restore is done. Take restore out of the config, so that it can be set again.", parent
            )
        self._digest: Output[str] = Output.secret(digest(settings.chosen()))

    @property
    def restore_triggers(self) -> list[int]:
        """The triggers that make the cluster's bootstrap step run again for each restore."""
        return [self._restore_count] if self._restore_count else []

    @property
    def restore_attempt(self) -> Output[str]:
        """A digest that stays the same while one restore is retried with the same settings."""
        return Output.secret(digest([self._restore_count, self.restore, self._digest]))

    @property
    def store(self) -> dict[str, Input[str]]:
        """The variables that store.sh reads."""
        return self._settings.place(self._name) | {"PASSWORD": Output.secret(self._settings.password)}

    def verified_by(self, step: Resource, snapshot: Output[str]) -> None:
        """Restore the snapshot that `step` has verified, and make `install` on each host wait for that
        step.
        """
        self._verification.append(step)
        self.snapshot = Output.unsecret(snapshot).apply(str.strip)

    def install(
        self, host: Host, scripts: Sequence[str], folder: str = "", additions: Sequence[str] = ()
    ) -> Host:
        """Install the backup program and its timer on a host. Return the host, with that step to wait for.

        `scripts` define what to back up, with the functions that program.sh lists. They can read `folder` as
        `SOURCE`. A change of `additions` installs their present text.
        """
        name, settings = f"{self._name}:backup:{host.name}", self._settings
        options = ResourceOptions(parent=self._parent)
        script = Script.packaged(
            *(
                PACKAGES,
                TIMERS,
                "services/backup/scripts/store.sh",
                "services/backup/scripts/program.sh",
                *scripts,
                "services/backup/scripts/install.sh",
            ),
            settings=[self._digest, *additions] if additions else self._digest,
            UNIT=self._unit,
            SOURCE=folder,
            IS_RESTORING=bool(self.restore),
            SCHEDULE=settings.schedule,
            KEEP=settings.keep,
            **self.store,
        )
        meaning = destroys("stops the backups", self._name, is_shared=True)
        host = host.after(removal(name, host, self._unit, options, meaning=meaning))
        return host.after(Step(name, host.after(*self._verification), script, opts=options))

    def begin(self, hosts: Sequence[Host], after: Sequence[Resource], contents: Any = None) -> None:
        """Take a snapshot once `after` is done, and again whenever the settings or `contents` change.

        A wrong setting therefore fails the run that introduces it. This also records a restore as done.
        """
        name = self._name
        keep(
            f"{name}:restored",
            {"snapshot": self._requested_restore, "count": self._restore_count},
            self._parent,
            *after,
        )
        request = Request(
            "backup.snapshot", {"nodes": [host.name for host in hosts], "program": self.program}
        )
        options = ResourceOptions(parent=self._parent, depends_on=after)
        ControllerStep(
            f"{name}:backup",
            name,
            hosts,
            request,
            triggers=[self._digest, digest(contents)],
            meaning=runs("takes a snapshot, and schedules more", name),
            opts=options,
        )
