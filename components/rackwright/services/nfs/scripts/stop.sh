#!/bin/bash
# Stops the NFS server on the bastion. The data is not deleted.
stop_nfs() { [[ ! -e /etc/rackwright/release.d/30-nfs ]] || bash /etc/rackwright/release.d/30-nfs; }
try_on "$BASTION" stop_nfs || remains "$BASTION accepts no login. If it still runs, run /etc/rackwright/release.d/30-nfs there with bash"
say "The data in $FOLDER of $BASTION is not deleted."
