#!/bin/bash
# Installs the NFS client, because the kubelet mounts NFS volumes with the host's own mount program.
if [[ $FAMILY == debian ]]; then ensure_packages nfs-common; else ensure_packages nfs-utils; fi
