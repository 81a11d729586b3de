"""The `MetricsServer` component."""

from typing import TypedDict, Unpack

from pulumi import ComponentResource, ResourceOptions

from rackwright.addons.kubernetes.release import TIMEOUT_SECONDS, Release, packaged_manifest, security_of
from rackwright.clouds.base import Rule
from rackwright.clouds.needs import MEMBERS
from rackwright.config import Model, parse
from rackwright.config.types import Image
from rackwright.control_plane import ControlPlane
from rackwright.model.node_plan import checked_name
from rackwright.model.traffic import WORKERS, tcp


class MetricsServerSettings(Model):
    """The settings of a `MetricsServer`."""

    image: Image = "registry.k8s.io/metrics-server/metrics-server:v0.8.1"
    """The container image."""


class MetricsServerArgs(TypedDict, total=False):
    """The keyword arguments of `MetricsServer`. `MetricsServerSettings` describes them."""

    image: str


class MetricsServer(ComponentResource):
    """metrics-server, which `kubectl top` and the autoscaling of pods need.

    `control_plane` is the cluster. This opens the kubelets' port to the workers. It verifies the kubelets
    only if the cluster has `kubelet_serving_certificates`. The other keyword arguments, apart from Pulumi's
    `opts`, are the fields of `MetricsServerSettings`.
    """

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[MetricsServerArgs],
    ) -> None:
        settings = parse(MetricsServerSettings, arguments, checked_name(name))
        verifies = security_of(control_plane, name).has_serving_certificates
        super().__init__("rackwright:kubernetes:MetricsServer", name, None, opts)
        firewalls, rules = control_plane.builder.network.firewalls, []
        for role in MEMBERS:
            rules += firewalls[role].allow(name, [Rule(tcp(10250), firewalls[WORKERS])], self)
            firewalls[role].revoke_with(name, self, control_plane)
        release = Release(
            name,
            self,
            control_plane,
            release=name,
            namespace="kube-system",
            timeout_seconds=TIMEOUT_SECONDS,
            opts=ResourceOptions.merge(opts, ResourceOptions(depends_on=rules)),
        )
        manifest = packaged_manifest(
            "metrics-server", image=settings.image, insecure=str(not verifies).lower()
        )
        release.install("manifests", [settings.chosen(), verifies], texts=[manifest], urls=[])
        self.register_outputs({})
