module rackwright.lab/crictl

go 1.26

require sigs.k8s.io/cri-tools v1.37.0

tool sigs.k8s.io/cri-tools/cmd/crictl
