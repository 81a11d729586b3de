#!/bin/bash
# Applies the provisioner and its StorageClass.
need_helper
in_cluster apply_manifest "$MANIFEST"
