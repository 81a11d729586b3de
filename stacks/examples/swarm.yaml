# Docker Swarm on five machines. Copy it to Pulumi.<stack>.yaml. Logins go through your SSH agent.
config:
  rackwright:program: swarm
  rackwright:name: grid
  rackwright:existing_hosts:
    ssh: {user: admin}
    hosts:
      # Each file is a copy of that host's /etc/ssh/ssh_host_ed25519_key.pub.
      one: {address: 192.0.2.11, host_key: {file: keys/one.pub}}
      two: {address: 192.0.2.12, host_key: {file: keys/two.pub}}
      three: {address: 192.0.2.13, host_key: {file: keys/three.pub}}
      gate: {address: 192.0.2.10, host_key: {file: keys/gate.pub}}
      big: {address: 192.0.2.20, host_key: {file: keys/big.pub}}
  rackwright:swarm:
    ingress: {subnet: 10.11.0.0/24}
    networks:
      site: {subnet: 10.12.0.0/24, dynamic_subnet: 10.13.0.0/24}
  rackwright:control_plane:
    nodes: [one, two, three]
    allow_from: [198.51.100.0/24]
  rackwright:pools:
    general:
      nodes: [gate, big]
      labels: {disk: ssd}
      rules: [{ports: 80, remote: 0.0.0.0/0}]
  rackwright:workloads:
    containers:
      cache: {host: big, image: "redis:8"}
    stacks:
      web: |
        services:
          front:
            image: nginx:1.29
            ports: ["80:80"]
            networks: [site]
        networks:
          site: {external: true}
