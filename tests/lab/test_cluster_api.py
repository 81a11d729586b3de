"""A cluster from a cluster.yaml and a machines.yaml, with a CNI of the user's and the cloud controller."""

from pathlib import Path
from string import Template
from types import SimpleNamespace

import pytest

from tests.lab.harness import OPERATORS, eventually, inventory, on_host

pytestmark = [pytest.mark.long, pytest.mark.heavy]

FILES = Path(__file__).parents[1] / "files"
# It gives each node a bridge, and leaves routes between them to whoever needs them.
CNI = """
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: own-cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: own-cni}}
  template:
    metadata: {labels: {app: own-cni}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
      containers:
        - name: write
          image: registry.k8s.io/busybox:1
          command: [sh, -c, 'echo "$0" >/cni/own.conf; exec sleep 9999', '{"cniVersion": "0.4.0",
            "name": "own", "type": "bridge", "isGateway": true,
            "ipam": {"type": "host-local", "subnet": "192.168.200.0/24"}}']
          volumeMounts: [{name: cni, mountPath: /cni}]
"""


@pytest.fixture(scope="module")
def had(cloud):
    """What the user made beforehand, as that provider's manual says."""
    network = cloud.network
    nets = [network.create_network(name=name) for name in ("nodes", "storage", "backup")]
    subnets = [
        network.create_subnet(network_id=net.id, ip_version=4, cidr=f"10.6{index}.0.0/24")
        for index, net in enumerate(nets)
    ]
    network.set_tags(nets[1], ["fast"])
    public = network.find_network("public")
    router = network.create_router(name="kube", external_gateway_info={"network_id": public.id})
    network.add_interface_to_router(router, subnets[0].id)
    address = network.create_ip(floating_network_id=public.id)
    group = network.create_security_group(name="monitoring")
    yield SimpleNamespace(
        nets=nets, subnets=subnets, address=address.floating_ip_address, group=group, all=inventory(cloud)
    )
    network.delete_ip(address)
    network.remove_interface_from_router(router, subnets[0].id)
    network.delete_router(router)
    network.delete_security_group(group)
    for net in nets:
        network.delete_network(net)


@pytest.fixture(scope="module")
def config():
    return {
        "cluster_api": {"cluster": "cluster.yaml", "machines": "machines.yaml"},
        "control_plane": {"allow_from": OPERATORS},
        "kubeadm": {"cloud_controller": {"cinder": True}, "cni": {"manifests": CNI, "routed": True}},
    }


@pytest.fixture(scope="module")
def stack(had, new_stack, config):
    stack = new_stack("imported")
    values = {"network": had.nets[0].id, "subnet": had.subnets[2].id, "address": had.address}
    for name in "cluster.yaml", "machines.yaml":
        (stack.folder / name).write_text(Template((FILES / name).read_text()).substitute(values))
    stack.configure(config)
    stack.up()
    return stack


def test_the_cluster_answers_at_the_users_floating_ip(stack, had):
    assert stack.outputs()["endpoint"] == had.address
    assert stack.ready_nodes() == ["openstack-master-1", "openstack-node-1"]
    assert "flannel" not in stack.kubectl("-n", "kube-system", "get", "daemonsets")
    stack.up("--expect-no-changes", "--refresh")


def test_networks_groups_tags_metadata_and_the_root_volume_are_as_written(stack, had, cloud):
    server = cloud.compute.find_server("test1-openstack-node-1", details=True)
    ports = list(cloud.network.ports(device_id=server.id))
    assert {port.network_id for port in ports} == {net.id for net in had.nets}
    assert all(had.group.id in port.security_group_ids for port in ports)
    assert on_host(server.name, "ip -o -4 address | grep -c ' 10[.]6[012][.]0[.]'") == "3"
    for tagged in server, *ports:
        assert set(tagged.tags) == {"rackwright", "test1", "cluster-tag", "machine-tag"}
    assert server.metadata["nickname"] == "bobbert"
    (root,) = server.attached_volumes
    assert cloud.block_storage.get_volume(root.id).size == 3


def test_the_cloud_controller_logs_in_and_initialises_the_nodes(stack):
    assert {node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in stack.nodes().values()} == {
        "nova"
    }


def test_cinder_is_installed_and_can_be_taken_out(stack, config):
    kinds = "csidrivers,storageclasses,deployments,daemonsets"
    assert stack.kubectl("-n", "kube-system", "get", kinds, "-o", "name").count("cinder") == 4
    stack.configure(config | {"kubeadm": config["kubeadm"] | {"cloud_controller": True}})
    stack.up()
    assert "cinder" not in stack.kubectl("-n", "kube-system", "get", kinds, "-o", "name")


def test_destroy_removes_the_clusters_own_balancers_and_keeps_what_the_user_had(stack, had, cloud):
    stack.kubectl("create", "service", "loadbalancer", "shop", "--tcp=80")
    eventually(lambda: stack.kubectl("get", "service", "shop", "-o", "jsonpath={.metadata.finalizers}"))
    assert inventory(cloud)["balancers"]
    stack.destroy()
    eventually(lambda: inventory(cloud) == had.all, 30)
