"""Plain data and its validation: node plans, ports and subnets. Nothing here declares a resource."""
