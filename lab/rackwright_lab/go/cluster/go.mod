module rackwright.lab/cluster

go 1.26

require (
	github.com/coredns/coredns v1.15.0
	github.com/flannel-io/flannel v0.28.11
)
