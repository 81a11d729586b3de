"""The lab's virtual network: bridges, routers, floating IPs, load balancers and security groups."""
