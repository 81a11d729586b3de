"""The ports that all Kubernetes distributions use."""

from rackwright.model.traffic import tcp, udp

API_PORT = 6443
NODE_PORTS = (tcp(30000, 32767), udp(30000, 32767))
