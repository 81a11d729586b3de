"""Controller steps that work on a cluster as its administrator, through a control node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Resource, ResourceOptions

from rackwright.remote import Host, Meaning
from rackwright.remote.controller_step import ControllerDeleteStep, ControllerStep, Request


@dataclass(frozen=True, kw_only=True)
class Admin:
    """Declares the steps that put something into a cluster whose control nodes have kubeadm's admin.conf."""

    control_plane: Resource
    path: str
    """The control plane's name."""
    hosts: Sequence[Host]
    """The control nodes."""
    ready: Sequence[Resource]
    """The resources that every step waits for."""
    restores: Sequence[int] = ()
    """Triggers that change with each restore, since a snapshot may lack what a step has put there."""

    def request(self, operation: str, **arguments: Any) -> Request:
        """Return a request with the arguments that say how to reach the control nodes."""
        reach = {"control_plane": self.path, "control_nodes": [host.name for host in self.hosts]}
        return Request(operation, reach | arguments)

    def step(
        self, name: str, request: Request, trigger: Input[Any], meaning: Meaning, opts: ResourceOptions
    ) -> Resource:
        """Declare a step that runs again when `trigger` changes, and after a restore."""
        options = opts.merge(ResourceOptions(depends_on=list(self.ready)))
        triggers = [trigger, *self.restores]
        return ControllerStep(
            name, self.path, self.hosts, request, triggers=triggers, meaning=meaning, opts=options
        )

    def removal(
        self,
        name: str,
        request: Request,
        meaning: Meaning,
        opts: ResourceOptions,
        triggers: Sequence[Input[Any]] = (),
    ) -> Resource:
        """Declare what undoes the step `name` when that leaves the program, unless the cluster goes too.

        Declare it before the step, so that it exists even if the step fails.
        """
        own = ResourceOptions(
            depends_on=list(self.ready), deleted_with=self.control_plane, delete_before_replace=True
        )
        return ControllerDeleteStep(
            f"{name}:removal",
            self.path,
            self.hosts,
            request,
            triggers=triggers,
            meaning=meaning,
            opts=opts.merge(own),
        )
