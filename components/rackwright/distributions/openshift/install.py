"""The installer's part: it runs once, and what later steps need of it is kept in the stack's state."""

import base64
import json
from collections.abc import Sequence
from typing import Any

import yaml
from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.config.documents import merge
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubernetes.client import Client
from rackwright.distributions.kubernetes.kubeconfig import repointed
from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.distributions.openshift import boot_files
from rackwright.distributions.openshift.boot_server import OFFERS, BootServer
from rackwright.distributions.openshift.settings import OpenShiftSettings
from rackwright.model.outputs import derive, now_or_later
from rackwright.nodes.group import Group
from rackwright.remote import ClusterStep, Host, Script
from rackwright.remote.first_contact import ThrowawayKey
from rackwright.remote.script import Value
from rackwright.state.previous import previous_state

BOOTSTRAP = "bootstrap"


def paths(*names: str) -> list[str]:
    return [name if "/" in name else f"distributions/openshift/scripts/{name}.sh" for name in names]


def is_bootstrapped(cluster: str) -> bool:
    return previous_state().has_step(f"{cluster}:bootstrap")


def install_config(settings: OpenShiftSettings, cluster: Cluster) -> Output[str]:
    """All but the pull secret, which the step adds."""
    assert cluster.bastion
    site, (name, _, base) = cluster.site, settings.domain.partition(".")
    cloud = cluster.bastion.cloud
    config: dict[str, Any] = {
        "apiVersion": "v1",
        "metadata": {"name": name},
        "baseDomain": base,
        "controlPlane": {"name": "master", "replicas": 3},
        # The cluster makes no machine of its own.
        "compute": [{"name": "worker", "replicas": 0}],
        "platform": {"none": {}},
        "networking": {
            "networkType": "OVNKubernetes",
            "clusterNetwork": [{"cidr": settings.pod_cidr, "hostPrefix": settings.host_prefix}],
            "serviceNetwork": [settings.service_cidr],
        },
        "sshKey": now_or_later(cloud.login.public_keys, "\n".join),
    }
    if site.ca_certificates:
        config["additionalTrustBundle"] = Output.concat(*site.ca_certificates)
    if site.proxy is not None:
        direct = now_or_later([*site.no_proxy, f".{settings.domain}", *cloud.node_ranges()], ",".join)
        config["proxy"] = {"httpProxy": site.proxy, "httpsProxy": site.proxy, "noProxy": direct}
    return derive(merge(config, settings.install_config), yaml.safe_dump, secret=True)


def _decoded(text: str) -> str:
    return base64.b64decode(text).decode()


class Install:
    def __init__(
        self, settings: OpenShiftSettings, cluster: Cluster, server: BootServer, is_schedulable: Input[bool]
    ) -> None:
        self._settings, self._cluster, self._server = settings, cluster, server
        self.prepared = self._prepare(is_schedulable)
        answer = self.prepared.stdout.apply(str.split)
        self.password: Output[str] = answer[1]
        # The API never shows a certificate of the user's under this name, so the installer's CA stays right.
        self._name = f"api-int.{settings.domain}"
        self._admin = answer[2].apply(_decoded)
        self.kubeconfig = repointed(self._admin, cluster.endpoint.public, API_PORT, self._name)
        stream = answer[3].apply(
            lambda text: boot_files.artifacts(json.loads(_decoded(text)), settings.coreos_mirror)
        )
        self.mirrored = server.mirror(Output.unsecret(stream))
        self.script = Script.packaged(
            *paths("tools", "distributions/kubeadm/scripts/api.sh", "client"),
            settings=(),
            **self._release(Output.unsecret(answer[0])),
            ADMIN=self.kubeconfig,
        )
        self.access: dict[str, Any] = {
            "release": {
                "url": settings.release_url,
                "version": settings.version,
                "checksum": Output.unsecret(answer[0]),
            },
            "kubeconfig": self.kubeconfig,
            "bastion": server.host.name,
            "domain": settings.domain,
        }
        """How the controller reaches the cluster."""

    def _release(self, pin: Input[str]) -> dict[str, Value]:
        settings = self._settings
        return {
            "RELEASE": settings.release_url,
            "VERSION": settings.version,
            "PIN": pin,
            "BASTION": self._server.host.name,
        }

    def _prepare(self, is_schedulable: Input[bool]) -> ClusterStep:
        settings, cluster = self._settings, self._cluster
        script = Script.packaged(
            *paths("tools", "prepare"),
            settings=(),
            **self._release(settings.checksum or ""),
            IS_INSTALLED=is_bootstrapped(cluster.name),
            CONFIG=install_config(settings, cluster),
            PULL_SECRET=Output.secret(settings.given_pull_secret),
            TOKEN=Output.secret(settings.cluster_manager_token or ""),
            SSO=settings.sso_url,
            MANAGER=settings.cluster_manager_url,
            IS_SCHEDULABLE=is_schedulable,
        )
        options = ResourceOptions(parent=cluster.component)
        name = f"{cluster.name}:ignition"
        return ClusterStep(name, cluster.path, [self._server.host], script, secret_result=True, opts=options)

    def kubeconfig_with(self, token_file: str) -> Output[str]:
        """For the bastion. It has no key in it."""

        def swap(admin: str) -> str:
            config = yaml.safe_load(admin)
            config["users"][0]["user"] = {"tokenFile": token_file}
            return yaml.safe_dump(config)

        return repointed(self._admin.apply(swap), self._cluster.endpoint.internal, API_PORT, self._name)

    def _step(
        self,
        name: str,
        files: Sequence[str],
        after: Input[Sequence[Resource]],
        hosts: Sequence[Host],
        **values: Value,
    ) -> Resource:
        cluster = self._cluster
        script = Script.packaged(
            *paths(OFFERS, "waits", *files),
            settings=(),
            PASSWORD=self.password,
            TIMEOUT=self._settings.ready_timeout_seconds,
            CLUSTER=cluster.name,
            **values,
        )
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        hosts = [self._server.host, *hosts]
        return ClusterStep(
            f"{cluster.name}:{name}", cluster.path, hosts, self.script.then(script), opts=options
        )

    def bootstrap(self, control: Group, root_secret: Group, after: Sequence[Resource]) -> Client:
        """Once the cluster lives in its control nodes, `seed` has no machine any more."""
        cluster, bastion = self._cluster, self._server.host
        offers, hosts = [], []
        for machine in root_secret.machines:
            key = ThrowawayKey(
                f"{machine.resource_name}:throwaway-key", ResourceOptions(parent=cluster.component)
            )
            offers += ["bootstrap", *self._server.files(root_secret, machine, key.private)]
            offers += [
                each for own in control.machines for each in ("master", *self._server.files(control, own))
            ]
            hosts.append(
                Host(
                    name=machine.name,
                    id=machine.id,
                    address=machine.address,
                    user="core",
                    host_key=key.public,
                    private_key=bastion.private_key,
                    via=bastion,
                )
            )
        booting = [each for machine in (*root_secret.machines, *control.machines) for each in machine.ready]
        # As one secret, every word of it would be masked in the installer's output.
        packed = [Output.unsecret(each) if isinstance(each, Output) else each for each in offers]
        done = self._step(
            "bootstrap",
            ["bootstrap"],
            [*after, *booting, *self.mirrored],
            hosts,
            SEED=[host.name for host in hosts],
            OFFERS=packed,
        )
        for host in hosts:
            withdrawn = cluster.withdraw(root_secret, done)
            self._step("bootstrap-off", ["retire"], [done, *withdrawn], [host], SEED=host.name)
        return Client([bastion], self.script, [done])

    def complete(self, after: Input[Sequence[Resource]]) -> Resource:
        return self._step("install-complete", ["complete"], after, [])
