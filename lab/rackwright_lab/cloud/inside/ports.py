"""The lab's ML2 mechanism driver for Neutron."""

from typing import Any

from neutron_lib.plugins.ml2 import api


class Driver(api.MechanismDriver):
    """Reports every port as bound and active. The lab's agent reads the ports from the database."""

    connectivity = "l2"

    def initialize(self) -> None:
        pass

    def bind_port(self, context: Any) -> None:
        segment = context.segments_to_bind[0][api.ID]
        context.set_binding(segment, "tap", {"port_filter": True}, status="ACTIVE")
