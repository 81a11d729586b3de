"""The OpenStack cloud, which creates servers, networks, security groups, volumes and load balancers."""
