"""A cluster that plain kubeadm commands build, with settings, a CNI and a load balancer of its own."""

from concurrent.futures import ThreadPoolExecutor

import yaml

from rackwright.distributions.kubeadm import addons
from tests.lab.harness import eventually, on_host

PODS, DOMAIN = "10.50.0.0/16", "old.example"
AUDIT_POLICY = "/etc/kubernetes/audit/policy.yaml"
_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"
_INSTALL = r"""
export DEBIAN_FRONTEND=noninteractive
add() {
  curl -fsSL --create-dirs -o /etc/apt/keyrings/$1.asc $2
  echo "deb [signed-by=/etc/apt/keyrings/$1.asc] $3" >/etc/apt/sources.list.d/$1.list
}
docker=https://download.docker.com/linux/debian kubernetes=https://pkgs.k8s.io/core:/stable:/v${version%.*}/deb
add docker $docker/gpg "$docker bookworm stable"
add kubernetes $kubernetes/Release.key "$kubernetes/ /"
apt-get update -qq
apt-get install -yqq --no-install-recommends containerd.io {kubeadm,kubelet,kubectl}="$version-*"
printf '%s\n' net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1 >/etc/sysctl.d/k8s.conf
sysctl -qp /etc/sysctl.d/k8s.conf
pause=$(kubeadm config images list --kubernetes-version $version | grep /pause:)
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$pause"
cni.bin_dir = "/opt/cni/bin"
containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {SystemdCgroup = true}}
END
systemctl restart containerd
systemctl enable kubelet
"""
_BALANCE = """
apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -yqq --no-install-recommends haproxy
cat >/etc/haproxy/haproxy.cfg; systemctl restart haproxy
"""
_EDIT = r"sed -i '/- kube-scheduler$/a\    - --profiling=false' /etc/kubernetes/manifests/kube-scheduler.yaml"
_HAPROXY = """
listen api
  bind :6443
  timeout connect 2s
  timeout client 1h
  timeout server 1h
  option redispatch
  option httpchk GET /readyz
  default-server check check-ssl verify none inter 1s fall 5 rise 1 on-marked-down shutdown-sessions
"""


def _configuration(version, endpoint):
    flags = {"event-ttl": "17m", "audit-policy-file": AUDIT_POLICY, "audit-log-path": "-"}
    folder = AUDIT_POLICY.rpartition("/")[0]
    cluster = {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "ClusterConfiguration",
        "kubernetesVersion": version,
        "controlPlaneEndpoint": f"{endpoint}:6443",
        "networking": {"podSubnet": PODS, "serviceSubnet": "10.60.0.0/16", "dnsDomain": DOMAIN},
        "apiServer": {
            "certSANs": ["api.old.example"],
            "extraArgs": [{"name": name, "value": value} for name, value in flags.items()],
            "extraVolumes": [{"name": "audit", "hostPath": folder, "mountPath": folder, "readOnly": True}],
        },
    }
    kubelet = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    proxy = {"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration"}
    kubelet |= {"maxPods": 77, "failSwapOn": False}
    return yaml.safe_dump_all([cluster, kubelet, proxy | {"iptables": {"syncPeriod": "47s"}}])


def _cni():
    """The lab has the image of one plain CNI, so this is flannel under other names."""
    manifest = "---\n".join(addons.flannel(PODS)).replace("rackwright", "old")
    return manifest.replace("name: flannel", "name: old-cni").replace("Name: flannel", "Name: old-cni")


def build(version, balancer, endpoint, control, workers, backends):
    """`backends` are the addresses of all hosts that are or will be control nodes."""
    servers = "".join(f"  server {each} {each}:6443\n" for each in backends)
    with ThreadPoolExecutor() as pool:
        balanced = pool.submit(on_host, balancer, _BALANCE, input=_HAPROXY + servers)
        list(pool.map(lambda node: on_host(node, f"version={version}{_INSTALL}"), [*control, *workers]))
        balanced.result()
    policy = yaml.safe_dump({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "None"}]})
    for node in control:
        on_host(node, f"install -D /dev/stdin {AUDIT_POLICY}", input=policy)
    first = control[0]
    on_host(
        first,
        "cat >/root/k.yaml; kubeadm init --config /root/k.yaml",
        input=_configuration(version, endpoint),
    )
    on_host(first, f"{_KUBECTL} apply -f -", input=_cni())
    join = on_host(first, "kubeadm token create --print-join-command")
    secret = on_host(first, "kubeadm init phase upload-certs --upload-certs --config /root/k.yaml").split()[
        -1
    ]
    for node in control[1:]:
        on_host(node, f"{join} --control-plane --certificate-key {secret}")
    for node in workers:
        on_host(node, join)
        on_host(
            first,
            f"{_KUBECTL} label node {node} tier=web; {_KUBECTL} taint node {node} tier=web:PreferNoSchedule",
        )
    for node in control:
        on_host(node, _EDIT)
    for node in control:
        eventually(lambda node=node: "--profiling=false" in on_host(node, "pgrep -a kube-scheduler"))
    eventually(lambda: on_host(first, f"{_KUBECTL} wait --for condition=Ready -A --all pods"), 300)
