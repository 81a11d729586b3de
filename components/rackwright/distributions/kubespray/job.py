"""Builds the job that `rackwright_ansible` runs for a cluster, and the cluster's `inventory` output."""

import json
from collections.abc import Sequence
from typing import Any

import pulumi
import yaml
from pulumi import Input, Output, Resource

from rackwright.clouds.base import Machine
from rackwright.config import refuse
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubernetes.versions import checked_step
from rackwright.distributions.kubespray import releases, variables
from rackwright.distributions.kubespray.settings import DEFAULT_REVISION, KubespraySettings
from rackwright.model.outputs import derive, now_or_later
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote import Host
from rackwright.remote.meaning import Risk, announce_risks
from rackwright.state.history import digest, first_value
from rackwright.state.previous import LOCAL_COMMAND, keep, previous_state
from rackwright_ansible import inventory


def labels_and_taints(group: Group) -> dict[str, Any]:
    """Return the labels and taints of a group's nodes, as Kubespray's variables."""
    labels = {**group.settings.labels, "rackwright/pool": group.name}
    return {"node_labels": labels, "node_taints": sorted(map(str, group.settings.taints))}


def system(machine: Machine) -> str:
    """Return the machine's kind of operating system, as the inventory names it."""
    return inventory.FLATCAR if machine.is_immutable else "other"


class Job:
    """What all playbook runs of a cluster share: Kubespray's source, its variables and secrets, and AWX."""

    def __init__(self, settings: KubespraySettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        self.version: Input[str] | None = settings.version
        if self.version is not None and (reached := previous_state().record(f"{cluster.name}:version")):
            path = f"{cluster.path}.distribution.version"
            self.version = now_or_later(self.version, lambda known: checked_step(path, reached, known))
        # A cluster that was created with the default keeps it when a later release changes the default.
        self._revision = settings.revision or first_value(
            f"{cluster.name}:default-revision", DEFAULT_REVISION, cluster.component
        )
        self._check_revision()
        self._variables = variables.variables(settings, cluster, self.version)
        self._secrets = variables.secrets(settings, cluster)
        self.state = digest([self._revision, self._variables, self._secrets])
        """A digest of the revision and all variables. A node whose last run had another needs a new run."""

    def _check_revision(self) -> None:
        """Refuse a revision that the cluster cannot go to, or that lacks the version which it is to go to."""
        settings, name, path = self._settings, self._cluster.name, f"{self._cluster.path}.distribution"
        state = previous_state()
        default = state.first_record(f"{name}:default-revision")
        revision = settings.revision or default or DEFAULT_REVISION
        if reached := state.record(f"{name}:revision") or default:
            releases.check_step(f"{path}.revision", reached, revision)
        running = state.record(f"{name}:version")

        def checked(version: str) -> str:
            if version == running and reached in (None, revision):
                return version
            return releases.checked_version(f"{path}.version", revision, version, settings.variables)

        if self.version is not None:
            self.version = now_or_later(self.version, checked)

    def keep_reached(self, after: Resource) -> None:
        """Store the revision and the version, once the control plane has reached them."""
        cluster = self._cluster
        keep(f"{cluster.name}:revision", self._revision, cluster.component, after)
        if self.version is not None:
            keep(f"{cluster.name}:version", self.version, cluster.component, after)

    def _awx(self, private_key: Input[str] | None) -> dict[str, Any] | None:
        """Return the job's AWX settings, with the SSH key and OpenStack login for it, or None without AWX."""
        awx, cluster = self._settings.awx, self._cluster
        if not awx:
            return None
        if private_key is None:
            refuse(
                f"{cluster.path}.distribution.awx",
                "AWX cannot use your SSH agent. Give the cloud ssh.private_key",
            )
        if not awx.execution_environment:
            pulumi.log.warn(
                f"{cluster.path}.distribution.awx: AWX's default execution environment cannot run Kubespray. "
                "Name one that can in execution_environment."
            )
        login = dict(cluster.cloud_login())
        for owner in "user", "project":
            if login.get(f"{owner}_domain_id") == "default":
                login.setdefault(f"{owner}_domain_name", "Default")
        if login and not {"username", "password", "project_name", "user_domain_name"} <= login.keys():
            login = {}
            pulumi.log.info(
                "AWX gets no inventory source, since it logs in only with names and a password.",
                cluster.component,
            )
        return dict(awx) | {"private_key": private_key, "openstack": login}

    def text(self, private_key: Input[str] | None) -> Output[str]:
        """Return the job as secret JSON. `private_key` is the SSH key with which AWX logs in to the nodes."""
        settings, cluster = self._settings, self._cluster
        job = {
            "cluster": cluster.name,
            "repository": settings.repository,
            "revision": self._revision,
            "variables": self._variables,
            "secrets": self._secrets,
            "ca_certificates": cluster.cloud_api.get("ca_certificates", ""),
            "run_workloads": cluster.run_workloads,
            "timeout_seconds": settings.timeout_seconds,
            "awx": self._awx(private_key),
        }
        return derive(job, lambda known: json.dumps(known, sort_keys=True, default=str), secret=True)

    def announce_risks(self, step: str, group: str) -> None:
        """Tell a review which edits make a group's run upgrade the cluster, going by its last job."""

        def risks(known: Sequence[Any]) -> list[Risk]:
            stored = previous_state().program(step)
            # A step of release 0.2.0 has stored a script instead of a request.
            last = json.loads(json.loads(stored)["arguments"]["job"]) if stored.startswith('{"') else None
            sentence = "may drain and restart each node of {}"
            if last is None:
                return [Risk(sentence, group)] if stored else []
            was = {"revision": last["revision"], **last["variables"], **last["secrets"]}
            now = json.loads(json.dumps({"revision": known[0], **known[1], **known[2]}, default=str))
            changed = sorted(name for name in was.keys() | now.keys() if was.get(name) != now.get(name))
            return [Risk(sentence, group, changed)] if changed else []

        announce_risks(LOCAL_COMMAND, step, [self._revision, self._variables, self._secrets], risks)

    def inventory(self, groups: Sequence[Group]) -> Output[str]:
        """Return the cluster's inventory as YAML, for the user's own playbooks. It uses the SSH agent."""

        def login(host: Host) -> dict[str, Any]:
            own = {
                "alias": host.name,
                "address": host.address,
                "port": host.port,
                "user": host.user,
                "host_key": host.host_key,
            }
            return own | {"via": host.via and login(host.via), "key_files": []}

        def render(known: Sequence[Any]) -> str:
            nodes = [inventory.Node(**each) for each in known[0]]
            whole = inventory.build(nodes, known[1], run_workloads=self._cluster.run_workloads)
            return yaml.safe_dump(json.loads(json.dumps(whole, default=str)), sort_keys=False)

        nodes = [
            {
                "name": machine.resource_name,
                "address": machine.address,
                "system": system(machine),
                "is_control": group.role == CONTROL,
                "login": login(group.hosts[machine.name]),
                "marks": labels_and_taints(group),
            }
            for group in groups
            for machine in group.machines
        ]
        return derive([nodes, self._variables], render)
