module rackwright.lab/etcd

go 1.26

// A build puts in the release that kubeadm asks for.
require (
	go.etcd.io/etcd/etcdctl/v3 v3.6.17
	go.etcd.io/etcd/etcdutl/v3 v3.6.17
	go.etcd.io/etcd/server/v3 v3.6.17
)

tool (
	go.etcd.io/etcd/etcdctl/v3
	go.etcd.io/etcd/etcdutl/v3
	go.etcd.io/etcd/server/v3
)
