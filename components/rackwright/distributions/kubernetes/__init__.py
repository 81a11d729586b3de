"""The code that the Kubernetes distributions share: kubeadm, Kubespray and OpenShift."""
