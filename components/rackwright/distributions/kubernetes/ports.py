"""The ports of every distribution."""

from rackwright.model.traffic import tcp, udp

API_PORT = 6443
NODE_PORTS = (tcp(30000, 32767), udp(30000, 32767))
