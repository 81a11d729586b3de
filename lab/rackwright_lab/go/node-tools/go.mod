module rackwright.lab/node-tools

go 1.26

require (
	github.com/flannel-io/cni-plugin v1.7.1-flannel1
	sigs.k8s.io/cri-tools v1.37.0
)

tool (
	github.com/flannel-io/cni-plugin
	sigs.k8s.io/cri-tools/cmd/crictl
)
