"""The `ControlPlane` component: the control nodes of a cluster, behind one endpoint."""

from collections.abc import Mapping
from typing import Any, Unpack

from pulumi import ComponentResource, Output, ResourceOptions

from rackwright.bastion import Bastion
from rackwright.clouds.base import Cloud, EndpointAddress
from rackwright.cluster.builder import ClusterBuilder
from rackwright.cluster.settings import ControlPlaneArgs, ControlPlaneSettings
from rackwright.cluster.spec import ClusterSpec
from rackwright.config import parse
from rackwright.distributions.base import Distribution
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import checked_name
from rackwright.model.traffic import CONTROL
from rackwright.nodes import group
from rackwright.nodes.ssh_route import JumpHost
from rackwright.remote import Host, openssh


class ControlPlane(ComponentResource):
    """The 1, 3 or 5 machines that run a cluster's control plane. Add workers to it with `WorkerPool`.

    `cloud` provides the machines, and `distribution`, such as `Kubeadm` or `Swarm`, is the software that they
    run. Steps reach the nodes through `bastion`, which is a `Bastion` or your own `JumpHost`. Without one
    they log in to each node directly, and `allow_from` must be set. If you pass a zone as `dns`, the cluster
    adds its records there. The other keyword arguments, apart from Pulumi's `opts`, are the fields of
    `ControlPlaneSettings`.
    """

    address: Output[str]
    """The endpoint's address from outside. If the cluster serves no API, this is the first control node's."""
    private_address: Output[str]
    """The endpoint's address, or else the first control node's, as the cloud's own machines reach it."""
    kubeconfig: Output[str] | None
    """The administrator's kubeconfig, as a secret that resolves once the control nodes are ready.

    It is None unless the distribution is a kind of Kubernetes.
    """
    credentials: Output[dict[str, str]] | None
    """The files with which a client logs in to an API other than Kubernetes's, by file name, as a secret.

    It is None if the distribution has no such files.
    """
    nodes: Output[dict[str, str]]
    """The private address of each of the control plane's nodes, by the node's name."""
    hosts: Mapping[str, Host]
    """The SSH login to each control node, by its name. A machine that offers no SSH is left out."""
    dns_records: Output[dict[str, str]]
    """The DNS names that the distribution expects to exist, with the address of each."""
    out_of_date: Output[dict[str, list[str]]]
    """Maps each node that is out of date to the settings that have changed since it booted."""
    details: Mapping[str, Output[str]]
    """The outputs that only this distribution has, such as OpenShift's `console_url`."""

    def __init__(
        self,
        name: str,
        *,
        cloud: Cloud,
        distribution: Distribution,
        bastion: Bastion | JumpHost | None = None,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[ControlPlaneArgs],
    ) -> None:
        settings = parse(ControlPlaneSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:ControlPlane", name, None, opts)
        self.builder = ClusterBuilder(ClusterSpec(name, self, cloud, distribution, bastion, settings), dns)

        network, result = self.builder.network, self.builder.result
        machines = [machine for each in self.builder.groups.values() for machine in each.machines]
        address = network.endpoint.address
        if not network.has_endpoint:
            address = EndpointAddress(machines[0].address, machines[0].public_address)
        self.address = Output.from_input(address.public)
        self.private_address = Output.from_input(address.internal)
        self.kubeconfig = result.kubeconfig
        self.credentials = result.credentials
        self.details = result.details
        self.nodes = group.addresses(machines)
        self.hosts = self.builder.groups[CONTROL].hosts
        self.dns_records = self.builder.dns.expected
        self.out_of_date = group.report_out_of_date(machines, self)
        outputs: dict[str, Any] = {
            "address": self.address,
            "private_address": self.private_address,
            "kubeconfig": self.kubeconfig,
            "nodes": self.nodes,
            "dns_records": self.dns_records,
            "out_of_date": self.out_of_date,
        }
        if self.credentials is not None:
            outputs["credentials"] = self.credentials
        self.register_outputs({**outputs, **self.details})

    @property
    def ssh_config(self) -> Output[str]:
        """An OpenSSH config for the jump host, the control nodes and the pools declared so far."""
        return openssh.ssh_config(self.builder.hosts)

    @property
    def known_hosts(self) -> Output[str]:
        """An OpenSSH known_hosts file with the keys of the hosts in `ssh_config`."""
        return openssh.known_hosts(self.builder.hosts)
