"""Code that runs inside the OpenStack services, in their own Python environment."""
