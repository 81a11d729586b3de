"""What all add-ons share: each is one Helm release, which is installed once the workers have joined."""

from dataclasses import replace
from string import Template
from typing import Any

from pulumi import Input, Resource, ResourceOptions

from rackwright.config import refuse
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.admin import Admin
from rackwright.distributions.kubernetes.security import SecuritySettings
from rackwright.model.traffic import CONTROL
from rackwright.remote.meaning import Meaning
from rackwright.remote.script import source
from rackwright.state.history import digest

TIMEOUT_SECONDS = 300
_LONGEST_NAME = 53


def security_of(control_plane: ControlPlane, path: str) -> SecuritySettings:
    """Return a cluster's security settings. Refuse the add-on at `path` if the cluster cannot take it."""
    if (security := control_plane.builder.provisioner.security) is None:
        refuse(f"{path}.control_plane", "this is for Kubeadm and Kubespray. Leave it out")
    return security


def packaged_manifest(file: str, /, **values: str) -> str:
    """Return one of the add-ons' manifests, with `values` in the place of its `$name` placeholders."""
    return Template(source(f"addons/kubernetes/manifests/{file}.yaml")).substitute(values)


class Release:
    """Declares the steps of one Helm release. Creating it declares the one that uninstalls it."""

    admin: Admin
    """Declares steps that wait for the control nodes and for the pools that are declared so far."""

    def __init__(
        self,
        name: str,
        component: Resource,
        control_plane: ControlPlane,
        *,
        release: str,
        namespace: str,
        timeout_seconds: int,
        opts: ResourceOptions | None,
    ) -> None:
        """`opts.depends_on` is what the release needs until it has been uninstalled."""
        if len(release) > _LONGEST_NAME:
            refuse(
                name, f"Helm takes at most {_LONGEST_NAME} characters for the release {release}. Shorten it"
            )
        builder = control_plane.builder
        admin = builder.cluster.admin(builder.groups[CONTROL])
        self.admin = replace(admin, ready=[*admin.ready, *builder.workers_joined])
        self._name, self._component, self._place = f"{name}:release", component, [namespace, release]
        self._arguments = {
            "owner": name,
            "release": release,
            "namespace": namespace,
            "timeout_seconds": timeout_seconds,
        }
        meaning = Meaning(
            name,
            replace="uninstalls {}, to install it elsewhere",
            delete="uninstalls {}",
            destructive=["replace", "delete"],
        )
        request = self.admin.request("helm.uninstall", **self._arguments)
        options = ResourceOptions(parent=component, depends_on=opts.depends_on if opts else None)
        self._removal = self.admin.removal(self._name, request, meaning, options, self._place)

    def install(self, operation: str, tracked: Input[Any], **arguments: Any) -> Resource:
        """Declare the step that installs the release, and upgrades it when `tracked` changes."""
        request = self.admin.request(f"helm.{operation}", **self._arguments, **arguments)
        meaning = Meaning(str(self._arguments["owner"]), create="installs {}", again="upgrades {}")
        options = ResourceOptions(parent=self._component, depends_on=[self._removal])
        return self.admin.step(self._name, request, digest([self._place, tracked]), meaning, options)
