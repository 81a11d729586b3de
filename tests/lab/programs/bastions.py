"""Servers on OpenStack that do nothing but let some keys in."""

import pulumi

from rackwright import Bastion
from rackwright.clouds import OpenStack

config = pulumi.Config()
cloud = OpenStack("keys", image="debian-12", ssh={"public_keys": config.require_object("public_keys")})
for name in config.require_object("bastions"):
    bastion = Bastion(name, cloud=cloud, size="m1.small", allow_from=[config.require("allow_from")])
    pulumi.export(name, bastion.address)
