"""A user's own ClusterStep and Farewell, written against the functions of release 0.2.0."""

import pulumi

from rackwright.remote import ClusterStep, Farewell, Host, Script

GREET = """
greet() { echo "hello from $(hostname)" | tee /root/greeting; }
visit() { on "$1" touch /root/visited; }
await_login node 30
in_lanes 2 visit node
try_on stranger true || say 'no stranger is known'
result "$(on node greet)"
"""
PART = """
within 10 try_on node rm /root/greeting
! is_destroy || remains 'destroyed'
! is_forced node || remains 'forced'
"""

config = pulumi.Config()
node = Host(
    name="node", id="node", private_key=config.get_secret("key"), user="root", **config.get_object("node")
)
greeting = ClusterStep("greet", "node", [node], Script(GREET))
Farewell("part", "node", [node], Script(PART))
pulumi.export("result", greeting.stdout)
