apiVersion: cluster.k8s.io/v1alpha1
kind: Cluster
metadata:
  name: test1
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
    services:
      cidrBlocks: [10.112.0.0/16]
    serviceDomain: cluster.local
  providerSpec:
    value:
      apiVersion: openstackproviderconfig/v1alpha1
      kind: OpenstackProviderSpec
      disableServerTags: false
      tags: [cluster-tag]
