# Kubespray on Flatcar servers in OpenStack. Copy it to Pulumi.<stack>.yaml.
# Each node gets a data volume of 40 GB, and the cluster gets the cloud controller and Cinder.
config:
  rackwright:program: kubespray
  rackwright:name: spray
  rackwright:openstack:
    external_network: public
    image: flatcar-stable
  rackwright:bastion:
    image: debian-13
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:kubespray:
    version: 1.35.4
    variables:
      metrics_server_enabled: true
    # To run it through AWX, add these, and `pulumi config set --secret --path kubespray.awx.password`.
    # awx: {address: awx.example.org, username: admin}
  rackwright:control_plane:
    size: m1.large
    count: 3
    endpoint: octavia
  rackwright:pools:
    general: {size: m1.xlarge, count: 3}
