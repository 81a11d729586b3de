module rackwright.lab/network-policy

go 1.26

require github.com/cloudnativelabs/kube-router/v2 v2.1.0

tool github.com/cloudnativelabs/kube-router/v2/cmd/kube-router
