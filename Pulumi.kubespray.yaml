# yaml-language-server: $schema=stacks/schema.json
config:
  rackwright:program: kubespray
  rackwright:name: spray
  rackwright:openstack:
    external_network: public
    image: debian-13
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:kubespray:
    version: 1.34.3
    cloud_controller: false
    variables:
      file: lab/rackwright_lab/build/files/kubespray.yaml
  rackwright:control_plane:
    size: m1.medium
    count: 1
    volumes: {}
  rackwright:pools:
    general: {size: m1.medium, count: 1, volumes: {}}
