"""The `kubespray` program: a Kubernetes cluster that Kubespray sets up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import pulumi

from rackwright.config import refuse
from rackwright.config.documents import load_yaml
from rackwright.config.model import spelling
from rackwright.config.types import read_file
from rackwright.distributions.kubespray import playbook_variables
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.kubespray import Kubespray
from rackwright.model.node_plan import Volume
from rackwright.nodes.membership import MemberSettings
from stacks import addons, cluster, config
from stacks.environment import checked
from stacks.services import Services

G = TypeVar("G", bound=MemberSettings)


class KubesprayStack(addons.WithAddons):
    """The config of the `kubespray` program."""

    kubespray: KubespraySettings = KubespraySettings()
    """The settings of the Kubespray distribution, for the `kubespray` program."""


def _read(file: Path) -> Mapping[str, Any]:
    try:
        documents = load_yaml(read_file(file), as_text=True)
    except ValueError as error:
        refuse(file.name, str(error))
    if len(documents) != 1 or not isinstance(documents[0], Mapping):
        refuse(file.name, "give one YAML mapping, with the key kubernetes")
    return documents[0]


def _with_playbook_variables(settings: Mapping[str, Any]) -> Any:
    """Translate a provisioning playbook's variables, if there are any, and merge the other keys over them.

    The variables are in the file that `playbook_variables` names, or in the config itself, or in both.
    """
    rest = dict(settings)

    def take(section: dict[str, Any], name: str) -> Any:
        """Remove a key, in any spelling, from a section and return its value, or None if it is absent."""
        return next((section.pop(key) for key in list(section) if spelling(key) == spelling(name)), None)

    file = take(rest, "playbook_variables")
    if not file and "kubernetes" not in map(spelling, rest):
        return settings
    given = {name: take(rest, name) for name in playbook_variables.SECTIONS}
    if isinstance(own := take(rest, "openstack"), Mapping):
        rest["openstack"] = dict(own)
        given["openstack"] = {"octavia": take(rest["openstack"], "octavia")}
    elif own is not None:
        rest["openstack"] = own
    path = f"{Path(file).name}:" if file else config.root()
    whole = config.overlay(_read(Path(file)) if file else {}, given)
    return config.overlay(playbook_variables.load(whole, path), rest)


def _with_volume(group: G) -> G:
    """Return a group's settings with the default data volume, unless the group sets `volumes` itself."""
    usual = {"data": Volume(size_gb=playbook_variables.DATA_GB, mount=playbook_variables.DATA_MOUNT)}
    return group if "volumes" in group.model_fields_set else group.model_copy(update={"volumes": usual})


def run(settings: Mapping[str, Any]) -> None:
    settings = _with_playbook_variables(settings)
    if "openstack" in map(spelling, settings):
        settings = config.overlay({"kubespray": {"cloud_controller": True}}, settings)
    stack = checked(KubesprayStack, settings)
    if stack.openstack:
        pools = {name: _with_volume(pool) for name, pool in stack.pools.items()}
        stack = stack.model_copy(update={"control_plane": _with_volume(stack.control_plane), "pools": pools})
    services = Services(stack)
    control, workers = cluster.declare(stack, services, Kubespray(**config.arguments(stack.kubespray)))
    addons.declare(stack, services, control, workers)
    services.finish()
    pulumi.export("kubeconfig", control.kubeconfig)
    pulumi.export("inventory", control.details["inventory"])
