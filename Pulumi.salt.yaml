# yaml-language-server: $schema=stacks/schema.json
config:
  rackwright:program: salt
  rackwright:name: fleet
  rackwright:openstack:
    external_network: public
    image: debian-12
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:salt_master:
    size: m1.small
    master_config: {worker_threads: 3}
  rackwright:minions:
    web: {size: m1.small, count: 2, roles: [web]}
