"""`rackwright diagram`: draws a stack's components and their dependencies as a Mermaid flowchart."""

import re
from collections import defaultdict

from rackwright.cli.review.preview import Change, Preview
from rackwright.state.node_records import RECORD

_MOST_NODES = 5
_RELIES_ON = {
    ("WorkerPool", "ControlPlane"): "joins",
    ("MinionPool", "SaltMaster"): "obeys",
    ("CertBot", "DnsZone"): "validates in",
}
"""The label of an arrow, by the kinds of the component that it starts at and the one that it points to."""


def _escaped(text: str) -> str:
    """Replace each character that could be Mermaid syntax with its entity code."""
    return re.sub(r"[^\w .,-]", lambda found: f"#{ord(found[0])};", text)


def _box(component: Change, nodes: list[str]) -> str:
    """Return a component's Mermaid label: its kind and name, and its nodes or, if many, their number."""
    listed = ", ".join(nodes) if len(nodes) <= _MOST_NODES else f"{len(nodes)} nodes"
    lines = [f"{component.kind} {component.name}"]
    if nodes and nodes != [component.name]:
        lines.append(listed)
    return f'["{"<br>".join(map(_escaped, lines))}"]'


def _link(source: Change, target: Change, source_has_machines: bool) -> str | None:
    """Return the label of the arrow for a dependency, or None if the dependency only orders steps."""
    if known := _RELIES_ON.get((source.kind, target.kind)):
        return known
    if source.kind == "DnsZone":
        return "names"
    if (source.kind, target.kind) == ("SaltMaster", "Bastion"):
        return None if source_has_machines else "runs on"
    if source.kind == "SaltMaster" and target.kind not in ("MinionPool", "DnsZone"):
        return "manages"
    return None if source_has_machines else "uses"


def draw(preview: Preview) -> str:
    """Return the flowchart of the stack as it will be once the previewed changes are applied."""
    # Collect the components, the node records of each, and which component depends on which.
    staying = [each for each in preview.changes.values() if each.op != "delete"]
    components = {
        each.urn: each
        for each in staying
        if not (each.state.get("custom") or each.is_cloud or each.type == "pulumi:pulumi:Stack")
    }
    ids = {urn: f"n{number}" for number, urn in enumerate(sorted(components), 1)}
    records: dict[str, list[dict[str, str]]] = defaultdict(list)
    uses: set[tuple[str, str]] = set()
    for each in staying:
        if (owner := preview.component_of(each)) is None or owner.urn not in components:
            continue
        if each.kind == "Stash" and each.name.endswith(RECORD) and isinstance(each.inputs.get("input"), dict):
            record = each.inputs["input"]
            records[owner.urn].append(record | {"name": each.name[len(record["cloud"]) + 1 : -len(RECORD)]})
        for urn in each.state.get("dependencies") or ():
            other = urn in preview.changes and preview.component_of(preview.changes[urn])
            if other and other.urn in components and other is not owner:
                uses.add((owner.urn, other.urn))

    def box(urn: str) -> str:
        return ids[urn] + _box(components[urn], sorted(record["name"] for record in records.get(urn, ())))

    # Draw a box for each component. One that has machines goes inside its cloud.
    lines = ["flowchart LR", '  you(["You"])']
    clouds = sorted((each for each in staying if each.is_cloud), key=lambda each: each.urn)
    for number, cloud in enumerate(clouds, 1):
        lines.append(f'  subgraph cloud{number}["{_escaped(f"{cloud.kind} {cloud.name}")}"]')
        lines += [f"    {box(urn)}" for urn in sorted(records) if records[urn][0]["cloud"] == cloud.name]
        lines.append("  end")
    lines += [f"  {box(urn)}" for urn in ids if urn not in records]
    # Draw the SSH route to each component that has machines.
    box_of_node = {
        (record["cloud"], record["name"]): ids[urn] for urn, own in records.items() for record in own
    }
    for urn in sorted(records):
        first = records[urn][0]
        if first.get("access"):
            origin = box_of_node.get((first["cloud"], first.get("via", "")), "you")
            lines.append(f"  {origin} -. SSH .-> {ids[urn]}")
    # Draw the dependencies, except one on a bastion that is only the SSH hop to another component's machines.
    for source, target in sorted(uses):
        is_ssh_hop = (
            components[target].kind == "Bastion"
            and components[source].kind not in ("DnsZone", "SaltMaster")
            and any(one == source and other != target and other in records for one, other in uses)
        )
        if not is_ssh_hop and (label := _link(components[source], components[target], source in records)):
            lines.append(f"  {ids[source]} -- {label} --> {ids[target]}")
    return "\n".join(lines)


def diagram(stack: str | None) -> None:
    """Preview a stack, and print its flowchart."""
    preview = Preview.run(stack)
    if preview.failure:
        raise SystemExit(f"rackwright: the preview failed: {preview.failure}")
    print(draw(preview))
