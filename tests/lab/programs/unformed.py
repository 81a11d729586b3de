"""A distribution's claims, checks and firewall on existing hosts, with no cluster on them."""

import pulumi

from rackwright import ControlPlane
from rackwright.clouds import ExistingHosts
from rackwright.distribution import Formation, Founding
from rackwright.kubeadm import Kubeadm
from rackwright.kubespray import Kubespray


class Unformed(Formation):
    def form(self, groups, after):
        first, *_ = groups["control"].hosts.values()
        return Founding(resource=first.ready[-1], fixed={})

    def add_pool(self, pool):
        pass


class UnformedKubeadm(Kubeadm):
    def plan(self, cluster):
        return Unformed()


class UnformedKubespray(Kubespray):
    def plan(self, cluster):
        return Unformed()


KINDS = {"kubeadm": UnformedKubeadm, "kubespray": UnformedKubespray}

config = pulumi.Config()
for name, cluster in config.require_object("clusters").items():
    ControlPlane(
        name,
        cloud=ExistingHosts(f"{name}-racks", hosts={name: cluster["host"]}, ssh=config.require_object("ssh")),
        distribution=KINDS[cluster["kind"]](pod_cidr="10.244.0.0/16", **cluster["settings"]),
        nodes=[name],
        allow_from=[config.require("allow_from")],
        endpoint={"kind": "external", "address": cluster["host"]["address"]},
    )
