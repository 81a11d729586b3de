"""A Pulumi program that only claims hosts and gives them a firewall. Two cores cannot run 50 kubelets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pulumi

from rackwright import ControlPlane, WorkerPool
from rackwright.clouds import ExistingHosts
from rackwright.distributions.base import BootstrapResult, Cluster, Provisioner
from rackwright.kubeadm import Kubeadm
from rackwright.nodes.group import Group


class _NoCluster(Provisioner):
    def form(self, groups: Mapping[str, Group], after: Sequence[pulumi.Resource]) -> BootstrapResult:
        return BootstrapResult(resource=next(iter(groups["control"].hosts.values())).ready[-1], fixed={})

    def add_pool(self, pool: Group) -> None:
        """Join nothing."""


class _Bare(Kubeadm):
    def plan(self, cluster: Cluster) -> Provisioner:
        return _NoCluster()


config = pulumi.Config()
hosts = config.require_object("hosts")
first, *others = hosts
control = ControlPlane(
    "control",
    cloud=ExistingHosts("fleet", hosts=hosts, ssh={"private_key": Path(config.require("key"))}),
    distribution=_Bare(),
    nodes=[first],
    allow_from=[config.require("allow_from")],
    endpoint={"kind": "external", "address": hosts[first]["address"]},
)
WorkerPool("general", control_plane=control, nodes=others)
