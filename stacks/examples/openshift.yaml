# OpenShift on physical servers that boot from the bastion. Copy it to Pulumi.<stack>.yaml, and run:
#   pulumi config set --secret --path openshift.pull_secret < pull-secret.json
#   pulumi config set --secret --path dns.main.ns1.api_key
# Set each Redfish password in the same way.
config:
  rackwright:program: openshift
  rackwright:name: ocp
  rackwright:existing_hosts:
    ssh: {user: admin, private_key: {file: keys/login}}
    cidr: 192.0.2.0/26
    hosts:
      gate: {address: 192.0.2.10, host_key: {file: keys/gate.pub}}
    servers:
      # This one is free again after the install.
      control-bootstrap-1: {mac: "02:00:00:00:00:a0", address: 192.0.2.20}
      control-1: {mac: "02:00:00:00:00:a1", address: 192.0.2.21}
      control-2: {mac: "02:00:00:00:00:a2", address: 192.0.2.22}
      control-3: {mac: "02:00:00:00:00:a3", address: 192.0.2.23}
      general-1:
        mac: 02:00:00:00:00:b1
        address: 192.0.2.31
        redfish: &bmc {url: "https://198.51.100.31", user: admin, password: change-me, insecure: true}
      general-2:
        mac: 02:00:00:00:00:b2
        address: 192.0.2.32
        redfish: {<<: *bmc, url: "https://198.51.100.32"}
  rackwright:bastion:
    node: gate
    allow_from: [198.51.100.0/24]
    netboot:
      network: {cidr: 192.0.2.0/24, gateway: 192.0.2.1, dns_servers: [192.0.2.1]}
  rackwright:openshift:
    version: 4.20.2
    domain: ocp.example.org
    pull_secret: '{"auths": {"quay.io": {"auth": "change-me"}}}'
  rackwright:control_plane:
    count: 3
  rackwright:pools:
    general: {count: 2}
  rackwright:dns:
    main:
      domain: example.org
      ns1: {api_key: change-me}
  # Each of these is off unless it is named.
  rackwright:nfs: true
  rackwright:registry: true
  rackwright:cluster_certificates: {email: ops@example.org}
