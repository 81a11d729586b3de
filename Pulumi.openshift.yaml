# yaml-language-server: $schema=stacks/schema.json
config:
  rackwright:program: openshift
  rackwright:name: ocp
  rackwright:openstack:
    external_network: public
    # In the lab, Debian with Ignition stands in for CoreOS.
    image: debian-12
  rackwright:bastion:
    size: m1.small
    allow_from: [198.51.100.0/24]
  rackwright:openshift:
    version: 4.20.2
    domain: ocp.openshift.test
    # The lab's release, whose installer is a stand-in, and which takes any pull secret.
    mirror: https://releases.lab.test/openshift
    pull_secret: '{"auths": {"quay.io": {"auth": "bGFiOmxhYg=="}}}'
  rackwright:control_plane:
    size: m1.small
    count: 3
  rackwright:dns:
    main:
      domain: openshift.test
      # The lab's name server. Set a real key with `pulumi config set --secret --path`.
      rfc2136: {server: 198.51.100.1, key_name: lab, secret: cmFja3dyaWdodC1sYWItZG5zLXVwZGF0ZS1rZXk=}
