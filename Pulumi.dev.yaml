# yaml-language-server: $schema=stacks/schema.json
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
  rackwright:dns:
    main:
      domain: dev.test
      # The lab's name server. Set a real key with `pulumi config set --secret --path`.
      rfc2136: {server: 198.51.100.1, key_name: lab, secret: cmFja3dyaWdodC1sYWItZG5zLXVwZGF0ZS1rZXk=}
      components: [bastion, control]
  rackwright:salt_master:
    on_bastion: true
    master_config: {worker_threads: 3}
    enrol: {control: [kubernetes]}
  rackwright:certbot:
    fleet:
      # The lab's ACME server. Leave it out for Let's Encrypt.
      directory: https://acme.lab.test:14000/dir
      certificates:
        control-1: [dev.test, "*.dev.test"]
