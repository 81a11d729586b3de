name: rackwright
description: Clusters on OpenStack and bare machines
# Older releases corrupt their state when they resume a failed replacement.
requiredPulumiVersion: ">=3.277.0"
runtime:
  name: python
  options:
    virtualenv: .venv
