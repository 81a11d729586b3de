config:
  rackwright:name: dev
  rackwright:openstack:
    external_network: public
    image: debian-12
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:kubeadm:
    # The release that the lab can install. Leave it out for a supported one.
    version: 1.34.3
  rackwright:control_plane:
    size: m1.medium
    count: 1
  rackwright:pools:
    general:
      size: m1.medium
      count: 2
      volumes:
        data: {size_gb: 1, mount: /srv/data, delete_with_node: true}
