# Kubernetes on five machines. Copy it to Pulumi.<stack>.yaml. Logins go through your SSH agent.
config:
  rackwright:name: racks
  rackwright:existing_hosts:
    cidr: 192.0.2.0/24
    ssh: {user: admin}
    hosts:
      # Each file is a copy of that host's /etc/ssh/ssh_host_ed25519_key.pub.
      gate: {address: 192.0.2.10, host_key: {file: keys/gate.pub}}
      one: {address: 192.0.2.11, host_key: {file: keys/one.pub}}
      two: {address: 192.0.2.12, host_key: {file: keys/two.pub}}
      three: {address: 192.0.2.13, host_key: {file: keys/three.pub}}
      big: {address: 192.0.2.20, host_key: {file: keys/big.pub}}
  rackwright:bastion:
    node: gate
    allow_from: [198.51.100.0/24]
  rackwright:control_plane:
    nodes: [one, two, three]
    endpoint: {address: 192.0.2.200}
  rackwright:pools:
    general:
      nodes: [big]
