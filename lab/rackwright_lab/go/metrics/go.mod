module rackwright.lab/metrics

go 1.26

require sigs.k8s.io/metrics-server v0.8.1

tool sigs.k8s.io/metrics-server/cmd/metrics-server
