"""Reads the cluster.yaml and machines.yaml files of cluster-api-provider-openstack (v1alpha1)."""

from rackwright.cluster_api.translation import load

__all__ = ["load"]
