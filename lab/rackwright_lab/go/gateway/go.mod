module rackwright.lab/gateway

go 1.26

require sigs.k8s.io/gateway-api v1.5.1
