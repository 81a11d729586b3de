"""Faults that a test causes on a host of the lab."""

from contextlib import contextmanager

from tests.lab.harness import eventually, on_host

_KILL_CONTROL_PLANE = """
systemctl stop kubelet
for name in kube-apiserver etcd; do
  for id in $(ctr -n k8s.io containers list -q "labels.\\"io.kubernetes.container.name\\"==$name"); do
    ctr -n k8s.io tasks kill --signal KILL "$id" || true  # Those of earlier starts have no task.
  done
done
"""


@contextmanager
def stopped(host, unit):
    """Stops a service, and starts it again afterwards."""
    on_host(host, f"systemctl stop {unit}")
    try:
        yield
    finally:
        on_host(host, f"systemctl start {unit}")


def stop_control_plane(host):
    """Ends the API server and etcd of a kubeadm node. It still answers over SSH, and its disk is whole."""
    on_host(host, _KILL_CONTROL_PLANE)
    eventually(lambda: not on_host(host, "ss -Hltn '( sport = :6443 or sport = :2379 )'"))


@contextmanager
def control_plane_stopped(host):
    """Stops the control plane of a node, and waits afterwards until it serves again."""
    stop_control_plane(host)
    try:
        yield
    finally:
        on_host(host, "systemctl start kubelet")
    eventually(lambda: on_host(host, "curl -fsk https://127.0.0.1:6443/readyz"), 240)


def power_off(cloud, name):
    """Has the cloud stop a server, and waits until it says so."""
    server = cloud.get_server(name)
    cloud.compute.stop_server(server)
    cloud.compute.wait_for_server(server, status="SHUTOFF", wait=180)
