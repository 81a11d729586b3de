"""A model of Pulumi's engine and of Nova and Cinder, in which a run can stop after any operation.

The real program runs against it. Its rules are those of the engine's step generator: what replaces a
resource, what is deleted before a machine is, and the order of the deletions at the end of a run.
"""

import copy
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from unittest.mock import patch

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto.resource_pb2 import RegisterResourceResponse

from rackwright.clouds.openstack.api import Api
from tests.unit.mocks import Monitor, declare_stack, provider_outputs, revealed, staged_input

_REPLACING_INPUTS = ("triggers", "instanceId", "volumeId")
_SHOW_THEIR_ID = ("Instance", "Device", "Volume")


class NotTargeted(Exception):
    """The engine's own refusal of a change that depends on a resource which `--target` leaves unmade."""


@dataclass(frozen=True)
class Stored:
    urn: str
    id: str
    inputs: dict
    outputs: dict
    trigger: object
    depends_on: frozenset
    replaced_with: frozenset
    is_retained: bool
    staged: str | None = field(default=None, compare=False)
    is_deleted: bool = False
    """It was deleted to be replaced, and stays in the state until it is."""

    @property
    def full_type(self):
        return self.urn.split("::")[2].rpartition("$")[2]

    @property
    def type(self):
        return self.full_type.rpartition(":")[2]

    @property
    def name(self):
        return self.urn.split("::", 3)[3]


@dataclass(frozen=True)
class Operation:
    kind: str
    """create, import, update, same, delete, or delete-to-replace."""
    resource: Stored
    is_in_last_wave: bool = False

    def __repr__(self):
        return f"{self.kind} {self.resource.name}"


def _with_ignored_changes(inputs, old, ignored):
    inputs = copy.deepcopy(inputs)
    for path in ignored:
        outer, _, key = path.removesuffix('"]').partition('["')
        new_part, old_part = (inputs.get(outer, {}), old.get(outer, {})) if key else (inputs, old)
        new_part.pop(key or outer, None)
        new_part.update({name: value for name, value in old_part.items() if name == (key or outer)})
    return inputs


def _depths(resources):
    """How long the longest chain of dependencies among these is below each."""
    depths = {}

    def depth(urn):
        if urn not in depths:
            depths[urn] = 1 + max(map(depth, resources[urn].depends_on & resources.keys()), default=-1)
        return depths[urn]

    return {urn: depth(urn) for urn in resources}


@dataclass
class Engine:
    state: dict = field(default_factory=dict)
    servers: dict = field(default_factory=dict)
    """What Nova has: each server's inputs, by its id."""
    volumes: dict = field(default_factory=dict)
    """What Cinder has, by id."""
    runs: int = 0
    warnings: list = field(default_factory=list)

    def named(self, name):
        return next(each for each in self.state.values() if each.name == name)

    def forget(self, *suffixes):
        """Take resources out of the state, to make it one that an earlier release has left."""
        self.state = {urn: each for urn, each in self.state.items() if not each.name.endswith(suffixes)}

    def server_ids(self):
        return {inputs["name"]: server_id for server_id, inputs in self.servers.items()}

    def outputs(self):
        return {(each.full_type, each.name): each.outputs for each in self.state.values()}

    def _register(self, request, urn, is_targeted):
        """Decide what happens to one resource. Returns the operation, and whether the old one goes first."""
        old, inputs = self.state.get(urn), revealed(MessageToDict(request.object))
        if old and not is_targeted:
            return Operation("same", old), False
        trigger = revealed(MessageToDict(request).get("replacementTrigger"))
        causes = [request.propertyDependencies[key].urns for key in _REPLACING_INPUTS if key in inputs]
        new = Stored(
            urn=urn,
            id=request.importId or f"{self.runs}-{request.name}",
            inputs=inputs,
            outputs={},
            trigger=trigger,
            depends_on=frozenset([*request.dependencies, request.parent]),
            replaced_with=frozenset().union(*causes),
            is_retained=request.retainOnDelete,
            staged=staged_input(request),
        )
        is_replaced = old is not None and (
            old.is_deleted
            or (None not in (old.trigger, trigger) and old.trigger != trigger)
            or any(old.inputs.get(key) != inputs.get(key) for key in _REPLACING_INPUTS)
        )
        if old and not is_replaced:
            inputs = _with_ignored_changes(inputs, old.inputs, request.ignoreChanges)
            kept = replace(new, id=old.id, staged=old.staged, inputs=inputs, outputs=old.outputs | inputs)
            return Operation("same" if inputs == old.inputs else "update", kept), False
        made = inputs | revealed(provider_outputs(request.type, request.name, inputs))
        if new.type in _SHOW_THEIR_ID:
            made["id"] = new.id
        if request.name.endswith(":claim"):
            made["stdout"] = new.id
        if new.type == "PrivateKey":
            made["privateKeyOpenssh"] = f"private-{new.id}"
        created = Operation("import" if request.importId else "create", replace(new, outputs=made))
        return created, is_replaced and request.deleteBeforeReplace

    def _deleted_first(self, urn):
        """A resource that is deleted before it is replaced, and before it all that is replaced with it."""
        condemned = {urn}
        for each in sorted(self.state, key=_depths(self.state).get):
            if self.state[each].replaced_with & condemned:
                condemned.add(each)
        depths = _depths(self.state)
        return sorted(condemned, key=lambda each: (-depths[each], each))

    def plan(self, config, targets=None):
        """Run the program, and return the operations of a run in which nothing fails, in their order."""
        self.runs += 1
        engine, registered, skipped = self, {}, set()

        class Recorder(Monitor):
            def RegisterResource(self, request):
                urn = self.make_urn(request.parent, request.type, request.name)
                if request.type == "pulumi:pulumi:Stack":
                    return RegisterResourceResponse(urn=urn)
                is_targeted = targets is None or request.name in targets
                if not is_targeted and urn not in engine.state:
                    skipped.add(urn)
                    return RegisterResourceResponse(urn=urn)
                registered[urn] = engine._register(request, urn, is_targeted)
                resource = registered[urn][0].resource
                outputs = ParseDict(resource.outputs, Struct())
                return RegisterResourceResponse(urn=urn, id=resource.id, object=outputs)

        def find(api, service, kind, query, others=Api.find):
            return (
                list(self.volumes.values())
                if service == "block_storage"
                else others(api, service, kind, query)
            )

        urns = {(each.full_type, each.name): urn for urn, each in self.state.items()}
        earlier = SimpleNamespace(state={}, outputs=self.outputs(), urns=urns)
        with patch.object(Api, "find", find):
            self.warnings = declare_stack(config, earlier, Recorder).warnings

        for operation, _ in registered.values():
            if operation.kind != "same" and operation.resource.depends_on & skipped:
                raise NotTargeted(operation.resource.name)

        operations = []
        gone = {urn for urn, each in self.state.items() if each.is_deleted}
        depths = _depths({urn: operation.resource for urn, (operation, _) in registered.items()})
        for urn in sorted(registered, key=lambda each: (depths[each], each)):
            operation, is_deleted_first = registered[urn]
            for each in self._deleted_first(urn) if is_deleted_first and urn not in gone else ():
                if each not in gone:
                    gone.add(each)
                    operations.append(Operation("delete-to-replace", self.state[each]))
            operations.append(operation)
        dropped = {urn: each for urn, each in self.state.items() if urn not in registered}
        return operations + self._deletions(dropped)

    @staticmethod
    def _deletions(resources):
        depths = _depths(resources)
        order = sorted(resources, key=lambda each: (-depths[each], each))
        return [Operation("delete", resources[urn], is_in_last_wave=depths[urn] == 0) for urn in order]

    def apply(self, operations):
        for operation in operations:
            resource = operation.resource
            if operation.kind == "delete":
                del self.state[resource.urn]
            else:
                self.state[resource.urn] = replace(resource, is_deleted=operation.kind == "delete-to-replace")
            self._in_cloud(operation.kind, resource)

    def _in_cloud(self, kind, resource):
        is_going = kind.startswith("delete")
        if resource.type in ("Instance", "Device") and is_going:
            self.servers.pop(resource.id, None)
        elif resource.type in ("Instance", "Device"):
            self.servers[resource.id] = resource.inputs | {"name": resource.name}
        elif resource.type == "Volume" and is_going and not resource.is_retained:
            del self.volumes[resource.id]
        elif resource.type == "Volume" and not is_going:
            fields = {key: resource.inputs[key] for key in ("name", "description", "size")}
            self.volumes[resource.id] = {"id": resource.id, "status": "available"} | (
                self.volumes.get(resource.id, {}) | fields
            )
        elif resource.type == "VolumeAttach" and resource.inputs["volumeId"] in self.volumes:
            self.volumes[resource.inputs["volumeId"]]["status"] = "available" if is_going else "in-use"

    def up(self, config):
        """Run to the end, and return the operations that changed something."""
        operations = self.plan(config)
        self.apply(operations)
        return [each for each in operations if each.kind != "same"]

    def up_until(self, config, stop):
        """Run until the first operation that reads as `stop`, which fails."""
        operations = self.plan(config)
        self.apply(operations[: list(map(repr, operations)).index(stop)])

    def destroy(self):
        self.apply(self._deletions(self.state))
