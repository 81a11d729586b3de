#!/bin/bash
# The kubelet mounts NFS with the host's own program.
if [[ $FAMILY == debian ]]; then ensure_packages nfs-common; else ensure_packages nfs-utils; fi
