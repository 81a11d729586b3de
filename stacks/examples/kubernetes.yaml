# A cluster that survives the loss of a zone. Copy it to Pulumi.<stack>.yaml.
config:
  rackwright:name: prod
  rackwright:openstack:
    external_network: public
    image: debian-13
    dns_servers: [198.51.100.1]   # many clouds give a new subnet none that works
    tags: [team-platform]
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:kubeadm:
    version: 1.36.8
    api_names: [k8s.example.org]
    cloud_controller: {cinder: true}
  rackwright:control_plane:
    size: m1.large
    count: 3
    zones: [east, west, north]
    endpoint: octavia
  rackwright:pools:
    general:
      size: m1.xlarge
      count: 6
      zones: [east, west, north]
      cloud_options: {root_volume: 80}
    batch:
      size: m1.xlarge
      nodes: [ada, bo]
      labels: {tier: batch}
      taints: ["only=batch:NoSchedule"]
      volumes:
        scratch: {size_gb: 200, mount: /srv/scratch}
