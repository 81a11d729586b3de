"""The steps that run openshift-install.

The installer generates a cluster's files only once. What later steps need from them is kept in the stack's
state.
"""

import base64
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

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
from rackwright.remote.meaning import Meaning
from rackwright.remote.script import Value
from rackwright.state.previous import previous_state

BOOTSTRAP = "bootstrap"
"""The role of the temporary bootstrap node."""


def paths(*names: str) -> list[str]:
    """Return the paths of these scripts. A name without a slash is that of one of OpenShift's own scripts."""
    return [name if "/" in name else f"distributions/openshift/scripts/{name}.sh" for name in names]


def is_bootstrapped(cluster: str) -> bool:
    """Return whether an earlier run has finished bootstrapping the cluster with this name."""
    return previous_state().has_step(f"{cluster}:bootstrap")


def _repository(mirror: str) -> str:
    """Return a mirror's URL as the start of an image's name, which has neither the scheme nor `/v2`."""
    parts = urlsplit(mirror)
    return "/".join([parts.netloc, *(part for part in parts.path.split("/") if part not in ("", "v2"))])


def install_config(settings: OpenShiftSettings, cluster: Cluster) -> Output[str]:
    """Return install-config.yaml as a secret. It lacks the pull secret, which prepare.sh adds."""
    assert cluster.bastion
    site, (name, _, base) = cluster.site, settings.domain.partition(".")
    cloud = cluster.bastion.cloud
    # etcd's operator looks for the bootstrap node only in the first of these, so it must be a whole network.
    networks = [cloud.netboot.subnet.cidr] if cloud.netboot else cloud.node_ranges()
    config: dict[str, Any] = {
        "apiVersion": "v1",
        "metadata": {"name": name},
        "baseDomain": base,
        "controlPlane": {"name": "master", "replicas": 3},
        # Rackwright creates the workers, so the cluster must create none itself.
        "compute": [{"name": "worker", "replicas": 0}],
        "platform": {"none": {}},
        "networking": {
            "networkType": "OVNKubernetes",
            "clusterNetwork": [{"cidr": settings.pod_cidr, "hostPrefix": settings.host_prefix}],
            "serviceNetwork": [settings.service_cidr],
            "machineNetwork": [{"cidr": each} for each in networks],
        },
        "sshKey": now_or_later(cloud.login.public_keys, "\n".join),
    }
    if site.ca_certificates:
        config["additionalTrustBundle"] = Output.concat(*site.ca_certificates)
    if site.proxy is not None:
        direct = now_or_later([*site.unproxied, f".{settings.domain}", *cloud.node_ranges()], ",".join)
        config["proxy"] = {"httpProxy": site.proxy, "httpsProxy": site.proxy, "noProxy": direct}
    if site.registry_mirrors and not settings.install_config.keys() & {
        "imageDigestSources",
        "imageContentSources",
    }:
        config["imageDigestSources"] = [
            {"source": registry, "mirrors": [now_or_later(url, _repository)]}
            for registry, url in site.registry_mirrors.items()
        ]
    return derive(merge(config, settings.install_config), yaml.safe_dump, secret=True)


def _decoded(text: str) -> str:
    return base64.b64decode(text).decode()


class Install:
    """One cluster's install. Creating this declares the step that generates the Ignition files."""

    def __init__(
        self, settings: OpenShiftSettings, cluster: Cluster, server: BootServer, is_schedulable: Input[bool]
    ) -> None:
        self._settings, self._cluster, self._server = settings, cluster, server
        self.prepared = self._prepare(is_schedulable)
        # prepare.sh returns four words: the pinned checksum, kubeadmin's password, and in base64 the
        # kubeconfig and CoreOS's stream metadata.
        words = self.prepared.stdout.apply(str.split)
        self.password: Output[str] = words[1]
        # The API never serves a user's certificate for this name, so the installer's CA stays valid for it.
        self._tls_name = f"api-int.{settings.domain}"
        self._admin = words[2].apply(_decoded)
        self.kubeconfig = repointed(self._admin, cluster.endpoint.public, API_PORT, self._tls_name)
        stream = words[3].apply(
            lambda text: boot_files.artifacts(json.loads(_decoded(text)), settings.coreos_mirror)
        )
        self.mirrored = server.mirror(Output.unsecret(stream))
        """The step that copies CoreOS's files to the bastion, if the machines boot from the network."""
        self.script = Script.packaged(
            *paths("tools", "distributions/kubeadm/scripts/api.sh", "client"),
            settings=(),
            **self._release(Output.unsecret(words[0])),
            ADMIN=self.kubeconfig,
        )
        """The script that gives a step `oc` and the administrator's access to the API."""
        self.access: dict[str, Any] = {
            "release": {
                "url": settings.release_url,
                "version": settings.version,
                "checksum": Output.unsecret(words[0]),
            },
            "kubeconfig": self.kubeconfig,
            "bastion": server.host.name,
            "domain": settings.domain,
        }
        """The arguments that tell the controller how to reach the cluster."""

    def _release(self, pin: Input[str]) -> dict[str, Value]:
        """Return the variables with which tools.sh fetches the release's programs, and the bastion's name."""
        settings = self._settings
        return {
            "RELEASE": settings.release_url,
            "VERSION": settings.version,
            "PIN": pin,
            "BASTION": self._server.host.name,
        }

    def _prepare(self, is_schedulable: Input[bool]) -> ClusterStep:
        """Declare the step that runs the installer to generate the Ignition files."""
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
        name, meaning = f"{cluster.name}:ignition", Meaning(create="installs OpenShift")
        return ClusterStep(
            name, cluster.path, [self._server.host], script, secret_result=True, meaning=meaning, opts=options
        )

    def kubeconfig_with(self, token_file: str) -> Output[str]:
        """Return a kubeconfig for the bastion, which holds no key and reads its token from `token_file`."""

        def swap(admin: str) -> str:
            config = yaml.safe_load(admin)
            config["users"][0]["user"] = {"tokenFile": token_file}
            return yaml.safe_dump(config)

        return repointed(self._admin.apply(swap), self._cluster.endpoint.internal, API_PORT, self._tls_name)

    def _step(
        self,
        name: str,
        files: Sequence[str],
        after: Input[Sequence[Resource]],
        hosts: Sequence[Host],
        **values: Value,
    ) -> Resource:
        """Declare a step that runs these script files, with the functions of offers.sh and waits.sh."""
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

    def bootstrap(self, control: Group, bootstrap_group: Group, after: Sequence[Resource]) -> Client:
        """Declare the steps that bootstrap the cluster, and then power the bootstrap node off.

        Return a client whose steps wait for the bootstrap. In later runs, the bootstrap node's group is
        empty.
        """
        cluster, bastion = self._cluster, self._server.host
        offers, hosts = [], []
        for machine in bootstrap_group.machines:
            key = ThrowawayKey(
                f"{machine.resource_name}:throwaway-key", ResourceOptions(parent=cluster.component)
            )
            offers += ["bootstrap", *self._server.files(bootstrap_group, machine, key.private)]
            for node in control.machines:
                offers += ["master", *self._server.files(control, node)]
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
        booting = [
            each for machine in (*bootstrap_group.machines, *control.machines) for each in machine.ready
        ]
        # If any item were secret, the whole list would be, and each of its words would be masked in the
        # installer's output.
        unmasked_offers = [Output.unsecret(each) if isinstance(each, Output) else each for each in offers]
        done = self._step(
            "bootstrap",
            ["bootstrap"],
            [*after, *booting, *self.mirrored],
            hosts,
            SEED=[host.name for host in hosts],
            OFFERS=unmasked_offers,
        )
        for host in hosts:
            withdrawn = cluster.withdraw(bootstrap_group, done)
            self._step("bootstrap-off", ["retire"], [done, *withdrawn], [host], SEED=host.name)
        return Client([bastion], self.script, [done])

    def complete(self, after: Input[Sequence[Resource]]) -> Resource:
        """Declare the step that waits for the installer to report that the install is complete."""
        return self._step("install-complete", ["complete"], after, [])
