# yaml-language-server: $schema=stacks/schema.json
config:
  rackwright:program: swarm
  rackwright:name: grid
  rackwright:openstack:
    external_network: public
    image: debian-12
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:control_plane:
    size: m1.small
    count: 1
  rackwright:pools:
    general: {size: m1.small, count: 2}
  rackwright:workloads:
    stacks:
      # The lab has only this image. Its hosts may lack IPVS, which a virtual IP for the service would need.
      hello: |
        services:
          web:
            image: registry.k8s.io/busybox:1
            command: [httpd, -f, -p, "8080", -h, /etc]
            init: true
            deploy: {replicas: 2, endpoint_mode: dnsrr}
