# A Salt fleet of guests on one hypervisor. Copy it to Pulumi.<stack>.yaml. Logins go through your SSH agent.
config:
  rackwright:program: salt
  rackwright:name: home
  rackwright:libvirt:
    hosts:
      # A copy of its /etc/ssh/ssh_host_ed25519_key.pub.
      metal: {address: 192.0.2.10, host_key: {file: keys/metal.pub}, user: admin}
    ssh:
      public_keys: [{file: keys/mine.pub}]
    prepare: {uplink: enp3s0, hugepages_mb: 8192}
    network:
      bridge: br-lan
      open_vswitch: true
      vlan: 102
      cidr: 10.10.2.0/24
      gateway: 10.10.2.1
      dns_servers: [10.10.2.1]
    sizes:
      small: {vcpus: 1, ram_mb: 1024, disk_gb: 10}
      large: {vcpus: 4, ram_mb: 4096, disk_gb: 40, hugepages: true}
    images:
      debian-13: https://cloud.debian.org/images/cloud/trixie/latest/debian-13-genericcloud-amd64.qcow2
    image: debian-13
    guests:
      bastion: 10.10.2.10
      salt: {address: 10.10.2.11, mac: "52:54:00:48:42:35"}
      infra-1: 10.10.2.21
      infra-2: 10.10.2.22
  rackwright:bastion:
    size: small
    allow_from: [10.10.0.0/16]
    netboot: {release: trixie}
  rackwright:salt_master:
    size: small
    # Add `source: {git: ..., ref: main}` or `source: {folder: srv}`, and `highstate: true`.
    enrol: {bastion: [routers]}
  rackwright:minions:
    infra: {count: 2, size: large, image: pxe, roles: [databases, queues]}
  rackwright:dns:
    main:
      domain: example.org
      # Set each with `pulumi config set --secret --path dns.main.hover.password`.
      hover: {username: me, password: replace-me, totp_secret: REPLACEMEREPLACE}
      components: [salt, infra]
      dynamic:
        bastion: {names: ["@", "*"], interface: eth0, types: [A, AAAA], take_over: true}
  rackwright:certbot:
    fleet:
      email: admin@example.org
      certificates:
        salt: [salt.example.org]
        infra-1: {domains: [infra-1.example.org], reload: [nginx]}
