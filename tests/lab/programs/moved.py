"""The root program's kubeadm cluster, with its control plane moved under a component of the user's."""

import os

from pulumi import ROOT_STACK_RESOURCE, Alias, ComponentResource, ResourceOptions

from rackwright import ControlPlane, WorkerPool
from rackwright.kubeadm import Kubeadm
from stacks import config
from stacks.environment import checked
from stacks.kubernetes import Kubernetes

stack = checked(Kubernetes, config.read())
cloud, bastion = stack.declare()
aliases = [Alias(parent=ROOT_STACK_RESOURCE)] if os.environ.get("WITH_ALIAS") else []
control = ControlPlane(
    "control",
    cloud=cloud,
    bastion=bastion,
    distribution=Kubeadm(**config.arguments(stack.kubeadm)),
    opts=ResourceOptions(parent=ComponentResource("acme:index:Site", "site"), aliases=aliases),
    **config.arguments(stack.control_plane),
)
for name, pool in stack.pools.items():
    WorkerPool(name, control_plane=control, **config.arguments(pool))
