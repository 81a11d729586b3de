"""Declares the preflight steps, which check the guards before Pulumi deletes anything of a node."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright._engine.outputs import value_of
from rackwright.clouds.base import Cloud
from rackwright.distributions.base import Cluster, Provisioner
from rackwright.model.outputs import derive, gather
from rackwright.model.traffic import CONTROL, WORKERS
from rackwright.remote import Host
from rackwright.remote.controller_step import ControllerStep
from rackwright.remote.meaning import QUIET
from rackwright.services.backup import Backups
from rackwright.state import node_records
from rackwright.state.migrations import lasting_paths_of_0_2
from rackwright.state.previous import LOCAL_COMMAND, previous_state, run_counter

Record = Mapping[str, Any]
_SPARE_READERS = 3
"""How many workers are asked to read a snapshot, if no control node and no bastion can."""


def _machine_of(record: Record) -> dict[str, Any]:
    """Describe a machine for the controller, as `describe_machine` does, but from its node's record."""
    lasting = record["lasting_paths"] if "lasting_paths" in record else lasting_paths_of_0_2(record)
    return {key: record[key] for key in ("name", "group", "id", "address")} | {
        "is_control": record["role"] == CONTROL,
        "lasting_paths": lasting,
    }


class Preflights:
    """Declares the preflight steps of one cluster.

    The steps run before the machines change, so they log in with the details in the nodes' previous records.
    A distribution without a preflight operation gets no steps.
    """

    def __init__(self, cloud: Cloud, cluster: Cluster, provisioner: Provisioner, jump: Host | None) -> None:
        self._cloud, self._cluster, self._provisioner, self._jump = cloud, cluster, provisioner, jump
        self._records: list[Record] = [
            each
            for each in node_records.previous().values()
            if each.get("cluster") == cluster.name and each["role"] in (CONTROL, WORKERS)
        ]
        self._control = [each for each in self._records if each["role"] == CONTROL]

    def before_roll(
        self, group: str, parent: Resource, replaced: Collection[str], after: Sequence[Resource]
    ) -> Sequence[Resource]:
        """Declare the check of the nodes that this run replaces in a group.

        Their machines must wait for it.
        """
        records = [each for each in self._records if each["name"] in replaced]
        name = f"{self._cluster.name}:{group}:preflight"
        # Once the step exists, it stays in the program, so that the preview after a roll is empty.
        if not records and not previous_state().has_step(name):
            return []
        check = {"machines": list(map(_machine_of, records))}
        triggers = [run_counter(name, is_due=bool(records))]
        return self._declare(name, group, parent, check, triggers, records, after)

    def before_restore(self, backups: Backups) -> Sequence[Resource]:
        """Declare the step that verifies the snapshot and saves the data of the surviving control nodes.

        The restore then uses exactly the snapshot that was verified, also when it is tried again.
        """
        cluster, name = self._cluster, f"{self._cluster.name}:restore:preflight"
        is_pending = bool(backups.restore and self._control)
        if not is_pending and not previous_state().has_step(name):
            return []
        previous = previous_state().outputs(LOCAL_COMMAND, name)
        if not is_pending:
            # The stored triggers are the run counter, the restore's trigger and the attempt. After a finished
            # restore, all are kept, so that the step does not run again. After an abandoned one, only the
            # counter is, so that what was verified for it does not count for a later restore.
            stored = previous["triggers"]
            is_done = stored[1:2] == backups.restore_triggers
            kept = [*stored[:2], *map(Output.secret, stored[2:])] if is_done else stored[:1]
            return self._declare(name, cluster.path, cluster.component, {}, kept, [])
        workers = [each for each in self._records if each["role"] != CONTROL][:_SPARE_READERS]
        bastion = [self._jump.name] if cluster.bastion and self._jump else []
        attempt = backups.restore_attempt
        restore = {
            "snapshot": backups.restore,
            "store": backups.store,
            "scripts": list(self._provisioner.backup_scripts),
            "nodes": [each["name"] for each in self._control],
            "off": [each["name"] for each in self._control if self._cloud.is_off(each["id"])],
            "others": [*bastion, *(each["name"] for each in workers)],
            "verified": attempt.apply(
                lambda now: previous["stdout"].strip() if previous.get("triggers", [])[2:] == [now] else ""
            ),
        }
        triggers = [run_counter(name, is_due=True), *backups.restore_triggers, attempt]
        steps = self._declare(name, cluster.path, cluster.component, {"restore": restore}, triggers, workers)
        for step in steps:
            backups.verified_by(step, step.stdout)
        return steps

    def before_drops(self, first: Sequence[Resource], records: Callable[[], Mapping[str, Resource]]) -> None:
        """Declare the check of the nodes that the program has dropped.

        Pulumi deletes dropped resources last, and only if nothing has failed, so a refusal here keeps them.

        `records` returns the record of each declared node, which is done once the node is in service. It is
        called when the resources in `first` are registered, by which time the program has declared its pools.
        """
        cluster, name = self._cluster, f"{self._cluster.name}:preflight"
        is_restoring = bool(cluster.backups and cluster.backups.restore)

        async def declared() -> list[str]:
            for each in first:
                await value_of(each.urn)
            return list(records())

        def dropped(staying: Collection[str]) -> list[Record]:
            gone = [each for each in self._records if each["name"] not in staying]
            return [each for each in gone if not (is_restoring and each["role"] == CONTROL)]

        staying = gather(declared())
        leaving = staying.apply(dropped)
        check = leaving.apply(
            lambda known: {
                "machines": list(map(_machine_of, known)),
                "leaving_for_good": [each["name"] for each in known],
            }
        )
        triggers = leaving.apply(lambda known: [run_counter(name, is_due=bool(known))])
        after = staying.apply(lambda _: [*records().values(), *self._provisioner.placement_steps])
        self._declare(name, cluster.path, cluster.component, check, triggers, leaving, after)

    def _handover_with_machines_off(self, name: str, check: Input[Mapping[str, Any]]) -> Output[str]:
        """Return the handover's key, once it lists the machines of `check` that the cloud reports as off."""

        def off(known: Mapping[str, Any]) -> str:
            return " ".join(
                each["id"] for each in known.get("machines", ()) if self._cloud.is_off(each["id"])
            )

        handed = self._cloud.login.handover.add({f"{name}.off": derive(check, off)})
        return derive([self._cluster.handover, handed], lambda known: known[0])

    def _declare(
        self,
        name: str,
        subject: str,
        parent: Resource,
        check: Input[Mapping[str, Any]],
        triggers: Sequence[Input[Any]] | Output[list[Any]],
        records: Input[Sequence[Record]],
        after: Input[Sequence[Resource]] = (),
    ) -> list[ControllerStep]:
        """Declare one preflight step, or none if the distribution has no preflight operation.

        `check` tells the operation what to check. The step can log in to the control nodes, and to the nodes
        of `records`.
        """
        request = self._provisioner.preflight([each["name"] for each in self._control])
        if request is None:
            return []
        logins = derive(
            records, lambda known: [each["access"] for each in (*self._control, *known) if "access" in each]
        )
        whole = replace(
            request,
            arguments={**request.arguments, "preflight": Output.unsecret(gather(check))},
            handover=self._handover_with_machines_off(name, check),
            logins=logins,
        )
        options = ResourceOptions(parent=parent, depends_on=after)
        hosts = [self._jump] if self._jump else []
        return [ControllerStep(name, subject, hosts, whole, triggers=triggers, meaning=QUIET, opts=options)]
