"""What the tests of adoption share."""

import yaml

from tests.lab.harness import lab, on_host
from tests.lab.watching import Watch, serving_api

_PROCESSES = "ctr -n k8s.io tasks list | sort; systemctl show --value --property=MainPID kubelet containerd"
_FILES = (
    "find /etc /usr/local /var/lib/rackwright -type f -printf '%p %T@\\n' 2>/dev/null | sort; "
    "nft list tables 2>/dev/null || true"
)


def processes(nodes):
    """The process of each container, kubelet and containerd."""
    return {node: on_host(node, _PROCESSES) for node in nodes}


def files(nodes):
    return {node: on_host(node, _FILES).splitlines() for node in nodes}


def printed_config(stack, host, key):
    """Runs `rackwright adopt` as an operator who knows this host. Returns its text, and the config in it."""
    known = stack.folder / "known_hosts"
    known.write_text(f"{host['address']} {host['host_key']}\n")
    options = "--name", stack.name, "-i", key, "-o", f"UserKnownHostsFile={known}"
    text = lab("exec", "--", "rackwright", "adopt", f"debian@{host['address']}", *options)
    return text, {name.partition(":")[2]: value for name, value in yaml.safe_load(text)["config"].items()}


def lend_kubeconfig(stack, node):
    """Lets `stack.kubectl` work before the stack has the cluster, and after it has let go."""
    (stack.folder / "kubeconfig").write_text(on_host(node, "cat /etc/kubernetes/admin.conf"))


def assert_is_reset(host):
    assert on_host(host, "pgrep -l 'kube|etcd' || true; find /etc /usr/local -name 'rackwright*'") == ""


def versions(stack):
    return {node["status"]["nodeInfo"]["kubeletVersion"].removeprefix("v") for node in stack.nodes().values()}


def watching_api(address):
    return Watch(lambda: serving_api([address]), 0.5)
