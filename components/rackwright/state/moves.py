"""Refuses edits that look harmless, such as a rename or a new parent, but would rebuild every machine.

Pulumi identifies a resource by its name and by the types of its parents. If either changes, it creates a
second, empty resource, points DNS and the outputs at it, and deletes the first.

Most checks return an Output that fails if the edit is refused. `nodes.roll.Roll` holds the machines back
until those have resolved.
"""

from collections.abc import Collection, Sequence

from pulumi import Alias, Output, Resource, ResourceOptions

from rackwright._engine.outputs import value_of
from rackwright.config import refuse
from rackwright.model.outputs import derive, once_declared
from rackwright.model.traffic import CONTROL
from rackwright.state import node_records
from rackwright.state.history import first_value
from rackwright.state.previous import STASH, previous_state, types_in

_CLOUD = "rackwright:clouds:"
_ADVICE = (
    "To replace it, add the new one beside it and drop it in a later run, or first run pulumi destroy. "
    "If the program does declare it, declare it before the new one"
)


def _has_nodes(cloud: str) -> bool:
    return any(record["cloud"] == cloud for record in node_records.previous().values())


def refuse_other_kind(cloud: str, kind: str) -> None:
    """Refuse a cloud if the state has a cloud of another kind under the same name, and that has nodes."""
    kinds = [each for each, name in previous_state().resources if name == cloud and each.startswith(_CLOUD)]
    if kinds and _CLOUD + kind not in kinds and _has_nodes(cloud):
        refuse(
            cloud,
            f"its machines are on {kinds[0].removeprefix(_CLOUD)}, and would all be removed for empty ones "
            f"on {kind}. Put it back. To start anew, first run pulumi destroy",
        )


def _renamed_from(cloud: str) -> list[str]:
    """Return the clouds that have nodes but are missing from the program, unless this cloud has nodes too."""
    running = {record["cloud"] for record in node_records.previous().values()}
    declared = {name for name, _ in node_records.declared_groups()}
    return [] if cloud in running else sorted(running - declared)


def refuse_renamed_cloud(cloud: str) -> Output[None]:
    """Refuse a new cloud in a run that drops a cloud with nodes, since that is probably a rename."""

    def check() -> None:
        for lost in _renamed_from(cloud):
            refuse(
                "name",
                f"got {cloud!r}, but the machines were built as {lost!r}, which cannot be changed: they "
                f"would all be removed for empty ones. Put it back. {_ADVICE}",
            )

    return once_declared(check)


def refuse_second_cluster(cloud: str, control_plane: str) -> Output[None]:
    """Refuse a new cluster in a run that drops a running one, since that is probably a rename."""

    def check() -> None:
        records = node_records.previous().values()
        running = {(each["cloud"], each["group"]) for each in records if each.get("role") == CONTROL}
        # A renamed cloud is left to `refuse_renamed_cloud`, which has its own message.
        if (cloud, control_plane) in running or _renamed_from(cloud):
            return
        for lost_cloud, lost in sorted(running - node_records.declared_groups()):
            refuse(
                control_plane,
                f"the running control plane is {lost!r} on {lost_cloud!r}, which cannot be changed: its "
                f"cluster would be removed for an empty one. Put it back. {_ADVICE}",
            )

    return once_declared(check)


def refuse_renamed_pool(cloud: str, pool: str, nodes: Collection[str], opts: ResourceOptions | None) -> None:
    """Refuse a pool with an alias for an earlier name if it keeps none of that pool's nodes.

    Nodes that come from `count` are named after their pool, and Pulumi's alias does not reach those names.
    """
    aliases = [each.name if isinstance(each, Alias) else each for each in (opts and opts.aliases) or ()]
    earlier = {each.rpartition("::")[2] for each in aliases if isinstance(each, str)} - {pool}
    records = node_records.previous().values() if earlier else ()
    running = sorted(each["name"] for each in records if each["cloud"] == cloud and each["group"] in earlier)
    if running and not set(running) & set(nodes):
        refuse(
            pool,
            "an alias does not rename a pool's nodes, so they would all be removed for new ones. To keep "
            f"them, give nodes=[{', '.join(map(repr, running))}] in place of count, and drop the alias",
        )


def _refuse_move(name: str) -> None:
    refuse(
        name,
        "it has another parent than before, so Pulumi would delete its machines and make empty ones. Put it "
        "back, or give it an alias with its old parent, as in aliases=[Alias(parent=ROOT_STACK_RESOURCE)]. "
        "An alias counts only after one pulumi up with this release, and not together with a new name",
    )


async def _urn_of(component: Resource) -> str | None:
    """Return a component's URN without its dependencies.

    As an Output, the URN would make a child depend on all of the component's children.
    """
    return await value_of(component.urn)


def _is_elsewhere(children: Collection[str], component: str) -> bool:
    """Return whether there are `children`, and none of them has the parent types of a child of `component`.

    All arguments are URNs.
    """
    return bool(children) and all(types_in(each)[:-1] != types_in(component) for each in children)


def _check_parent(name: str, marker: str, component: Resource, children: Collection[str]) -> Output[None]:
    """Refuse a component that has `children` in the state, and has moved to another parent without an alias.

    Only Pulumi knows whether an alias applies, so the check asks it through a marker: a child Stash that
    keeps its first value. Each run offers a value higher than that of any marker in the state. If Pulumi
    finds the original marker, directly or through an alias, it answers with the original value, which is the
    lowest. Any other answer comes from a new marker, or from one that a refused run has left.

    If the state has no marker yet, the URNs of `children` are compared with the component's instead, and
    aliases cannot be taken into account.
    """
    known = previous_state().first_records(marker)

    def first_marker(urn: str) -> int:
        if _is_elsewhere(children, urn):
            _refuse_move(name)
        return 0

    def check(answer: float) -> None:
        if known and children and answer != min(known):
            _refuse_move(name)

    value = max(known) + 1 if known else derive(_urn_of(component), first_marker)
    return derive(first_value(marker, value, component), check)


def check_cloud_parent(cloud: str, component: Resource) -> Output[None]:
    """Refuse a cloud with nodes that has moved under another parent without an alias."""
    children = previous_state().urns(STASH, f"{cloud}:handover") if _has_nodes(cloud) else []
    return _check_parent(cloud, f"{cloud}:parent", component, children)


def check_group_parent(cloud: str, group: str, component: Resource, nodes: Sequence[str]) -> Output[None]:
    """Refuse a group whose machines Pulumi would not find, because the state has them under other parents.

    That is so if the group has moved without an alias, or has taken a node from a group with other parent
    types.
    """
    urns = {node: node_records.machine_urns(f"{cloud}-{node}") for node in nodes}
    groups = {node: node_records.previous().get(f"{cloud}-{node}", {}).get("group", group) for node in nodes}

    def check_taken_over(urn: str) -> None:
        for node in nodes:
            if groups[node] != group and _is_elsewhere(urns[node], urn):
                refuse(
                    group,
                    f"{node} is a node of {groups[node]}, and cannot move here with its machine. "
                    "Take it out there, run pulumi up, and then add it here",
                )

    own = [urn for node in nodes if groups[node] == group for urn in urns[node]]
    moved = _check_parent(group, f"{cloud}-{group}:parent", component, own)
    return derive([moved, derive(_urn_of(component), check_taken_over)], lambda _: None)
