# yaml-language-server: $schema=stacks/schema.json
config:
  rackwright:name: web
  rackwright:openstack:
    external_network: public
    image: debian-12
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:kubeadm:
    # The release that the lab has ready-made. Leave it out for a supported one.
    version: 1.34.3
    hardening: cis
  rackwright:control_plane:
    size: m1.medium
    count: 1
  rackwright:pools:
    general: {size: m1.medium, count: 2}
  rackwright:dns:
    main:
      domain: web.test
      # The lab's name server. Set a real key with `pulumi config set --secret --path`.
      rfc2136: {server: 198.51.100.1, key_name: lab, secret: cmFja3dyaWdodC1sYWItZG5zLXVwZGF0ZS1rZXk=}
  rackwright:metrics_server: true
  rackwright:ingress:
    domains: [www.web.test]
    allow_from: [0.0.0.0/0]
    endpoint: bastion
    # The lab's ACME server. Leave it out for Let's Encrypt.
    certificate: {directory: "https://acme.lab.test:14000/dir"}
  rackwright:manifests:
    hello:
      namespace: hello
      objects: {file: stacks/examples/apps/hello.yaml}
