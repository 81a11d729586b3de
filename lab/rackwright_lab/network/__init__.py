"""The data plane: bridges, routers, floating addresses and security groups."""
