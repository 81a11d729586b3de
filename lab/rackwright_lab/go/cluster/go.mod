module rackwright.lab/cluster

go 1.26

require (
	github.com/coredns/coredns v1.15.0
	github.com/flannel-io/flannel v0.28.11
	github.com/gophercloud/gophercloud/v2 v2.8.0
	gopkg.in/gcfg.v1 v1.2.3
)
