"""Decides whether a cluster is an adopted one, and remembers it."""

from rackwright.cluster.spec import ClusterSpec
from rackwright.config import report
from rackwright.distributions.base import Adoption
from rackwright.model.traffic import CONTROL
from rackwright.state.previous import keep, previous_state


def decide(spec: ClusterSpec) -> Adoption:
    """Return the cluster's adoption. The cloud's `adopt` decides only until the cluster is in the stack."""
    state, name = previous_state(), spec.full_name
    is_allowed = spec.cloud.adopts and bool(spec.distribution.adoption_checks(CONTROL))
    is_in_stack = state.has_step(f"{name}:found") or state.record(f"{name}:fixed") is not None
    if not (state.record(f"{name}:adopted") if is_in_stack else is_allowed):
        return Adoption()
    if spec.endpoint.kind != "external":
        report(
            f"{spec.name}.endpoint", "an adopted cluster keeps its endpoint. Give it with the kind external"
        )
    record = keep(f"{name}:adopted", True, spec.component)
    return Adoption(is_adopted=True, is_due=not is_in_stack, takes_nodes=is_allowed, recorded=(record,))
