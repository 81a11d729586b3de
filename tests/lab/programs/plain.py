"""The root program with a distribution that only serves its host name, for tests of all but kubeadm."""

import pulumi
from rackwright.needs import Listener, Needs

from rackwright import ControlPlane, WorkerPool
from rackwright.distribution import Distribution, Formation, Founding
from rackwright.remote import Script
from stacks import config
from stacks.environment import checked
from stacks.kubernetes import Kubernetes

SERVE = """
hostname >/srv/index.html
systemctl is-active web || systemd-run --unit web python3 -m http.server -d /srv 8080
"""


class PlainFormation(Formation):
    def preparation(self, role):
        return [Script(SERVE)]

    def form(self, groups, after):
        first, *_ = groups["control"].hosts.values()
        return Founding(resource=first.ready[-1], fixed={}, applied_once={})

    def add_pool(self, pool):
        pass


class Plain(Distribution):
    def needs(self):
        return Needs(listeners=[Listener("web", 8080, 8080)])

    def plan(self, cluster):
        return PlainFormation()


stack = checked(Kubernetes, config.read())
cloud, bastion = stack.declare()
control = ControlPlane(
    "control", cloud=cloud, bastion=bastion, distribution=Plain(), **config.arguments(stack.control_plane)
)
for name, pool in stack.pools.items():
    WorkerPool(name, control_plane=control, **config.arguments(pool))
pulumi.export("endpoint", control.address)
pulumi.export("control_nodes", control.nodes)
