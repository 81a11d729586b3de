"""`rackwright adopt`: prints the config of a stack for a kubeadm cluster that already runs."""
