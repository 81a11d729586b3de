"""Steps that talk to the API of a Kubernetes cluster, whichever distribution it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.remote import ClusterStep, Host, OnDeleteStep, Script
from rackwright.state.history import digest

APPLY = "distributions/kubernetes/scripts/apply.sh"


@dataclass(frozen=True)
class Client:
    """Its script defines `find_helper`, `need_helper` and `in_cluster FUNCTION`, where `kube` works."""

    hosts: Sequence[Host]
    script: Script
    ready: Sequence[Resource] = ()

    def step(
        self,
        name: str,
        subject: str,
        script: Script,
        parent: Resource,
        after: Sequence[Resource] = (),
        triggers: Sequence[Input[Any]] | Output[list[Any]] | None = None,
        hosts: Sequence[Host] = (),
    ) -> ClusterStep:
        """By default it runs again when the script's values change."""
        return ClusterStep(
            name,
            subject,
            [*self.hosts, *hosts],
            self.script.then(script),
            triggers=[digest(dict(script.values))] if triggers is None else triggers,
            opts=ResourceOptions(parent=parent, depends_on=[*self.ready, *after]),
        )

    def on_delete(
        self,
        name: str,
        subject: str,
        script: Script,
        options: ResourceOptions,
        triggers: Sequence[Input[Any]] = (),
        hosts: Sequence[Host] = (),
    ) -> OnDeleteStep:
        options = options.merge(ResourceOptions(depends_on=list(self.ready)))
        whole = self.script.then(script)
        return OnDeleteStep(name, subject, [*self.hosts, *hosts], whole, triggers=triggers, opts=options)

    farewell = on_delete
    """The name of `on_delete` in release 0.2.0."""
