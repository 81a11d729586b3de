"""What the library's Python API consists of.

The API reference shows exactly this, and the record of releases takes up exactly this. So a name that is
added here must keep working in every later release.
"""

_GROUP = ("nodes", "hosts", "out_of_date")
_SSH = ("ssh_config", "known_hosts")

PUBLIC: dict[str, dict[str, tuple[str, ...]]] = {
    "rackwright": {
        "Bastion": ("address", "private_address", "host", "out_of_date", *_SSH, "private_key"),
        "ControlPlane": (
            *("address", "private_address", "kubeconfig", "credentials", "dns_records", "details"),
            *_GROUP,
            *_SSH,
        ),
        "WorkerPool": _GROUP,
        "DnsZone": ("domain", "name_servers", "add", "add_dynamic"),
        "CertBot": ("folders", "ca_certificate"),
        "SaltMaster": ("address", "fingerprint", "host", "out_of_date", "enrol", "highstate"),
        "MinionPool": _GROUP,
        "NfsStorage": ("shared_class", "clients", "ready"),
        "JumpHost": (),
        "Site": (),
        "Ssh": (),
        "CustomStep": (),
        "ConfigError": (),
        "gather_problems": (),
    },
    "rackwright.clouds": {
        "OpenStack": ("network_id", "subnet_id"),
        "ExistingHosts": (),
        "Libvirt": (),
        "EquinixMetal": ("project_id",),
    },
    "rackwright.kubeadm": {"Kubeadm": ()},
    "rackwright.kubespray": {"Kubespray": ()},
    "rackwright.kubernetes": {
        "Ingress": ("address", "namespace", "ca_certificate"),
        "HelmRelease": (),
        "Manifests": (),
        "MetricsServer": (),
    },
    "rackwright.openshift": {
        "OpenShift": (),
        "ClusterCertificates": ("ca_certificate",),
        "ImageRegistry": (),
        "DataFoundation": ("shared_class", "ready"),
        "Virtualization": (),
    },
    "rackwright.swarm": {"Swarm": (), "Workloads": ("containers", "hosts_file", "status")},
    "rackwright.dns": dict.fromkeys(
        ("Cloudflare", "Hover", "NS1", "Rfc2136", "Route53", "Record", "DynamicRecord"), ()
    ),
    "rackwright.cluster_api": {"load": ()},
    "rackwright.remote": {
        "Host": ("name", "id", "address", "user", "host_key", "port", "private_key", "via", "ready", "after"),
        "Script": ("text", "values", "export", "settings", "then"),
        "Step": (),
        "ClusterStep": (),
        "OnDeleteStep": (),
        "Cleanup": (),
        "Meaning": ("about",),
    },
}
"""By module, each public class or function, with the public attributes and methods of a class."""
