"""The parts of `NfsStorage`: the NFS server on the bastion, and the provisioner in the cluster."""
