"""Steps that talk to the API of a Kubernetes cluster, whichever distribution it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.remote import ClusterStep, Host, Meaning, OnDeleteStep, Script
from rackwright.state.history import digest

APPLY = "distributions/kubernetes/scripts/apply.sh"
"""The script that defines `apply_manifest`."""


@dataclass(frozen=True)
class Client:
    """Declares steps whose scripts use a cluster's Kubernetes API."""

    hosts: Sequence[Host]
    """The hosts that every step can reach over SSH."""
    script: Script
    """The script that comes before each step's own.

    It defines `find_helper` and `need_helper`, which look for a working API, and `in_cluster FUNCTION`, which
    runs a function in a place where `kube` (the distribution's kubectl) works.
    """
    ready: Sequence[Resource] = ()
    """The resources that every step waits for."""

    def step(
        self,
        name: str,
        subject: str,
        script: Script,
        parent: Resource,
        after: Sequence[Resource] = (),
        triggers: Sequence[Input[Any]] | Output[list[Any]] | None = None,
        hosts: Sequence[Host] = (),
        *,
        meaning: Meaning | None = None,
    ) -> ClusterStep:
        """Declare a step that runs `script`.

        Without `triggers`, it runs again when the script's values change. `subject` is what an error says
        that the step failed on. `hosts` are further hosts that it can reach.
        """
        return ClusterStep(
            name,
            subject,
            [*self.hosts, *hosts],
            self.script.then(script),
            triggers=[digest(dict(script.values))] if triggers is None else triggers,
            meaning=meaning,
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
        *,
        meaning: Meaning | None = None,
    ) -> OnDeleteStep:
        """Declare a step that runs `script` when the step is deleted."""
        options = options.merge(ResourceOptions(depends_on=list(self.ready)))
        whole = self.script.then(script)
        return OnDeleteStep(
            name, subject, [*self.hosts, *hosts], whole, triggers=triggers, meaning=meaning, opts=options
        )

    farewell = on_delete
    """The name of `on_delete` in release 0.2.0."""
