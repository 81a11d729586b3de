"""Each security setting is turned on, changed and turned off on a cluster that release 0.2.0 has made.

Each test takes the cluster as the one before left it.
"""

import base64
import json
from functools import partial

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab import stores
from tests.lab.harness import OPERATORS, RELEASED_0_2, VERSION, eventually, lab, on_host
from tests.lab.issuers import Issuer, status_for
from tests.lab.outages import power_off
from tests.lab.watching import Watch

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

CONTROL = ["control-1", "control-2", "control-3"]
KEYS = "/etc/kubernetes/rackwright/encryption.yaml"
SECRET = "/api/v1/namespaces/default/secrets/ledger"
SCHEDULER_FILE = "/etc/kubernetes/rackwright/files/scheduler.yaml"
SCHEDULER = """
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: /etc/kubernetes/scheduler.conf}
parallelism: %d
"""


@pytest.fixture(scope="module")
def stack(new_stack):
    stack = new_stack("vault")
    with stores.s3("vault", {"KEY"}) as endpoint:
        backup = stores.s3_backup(endpoint, "vault", "KEY", schedule="yearly")
        stack.configure(
            {
                "name": "vault",
                "openstack": {"image": "debian-12"},
                "bastion": {"size": "m1.small", "allow_from": OPERATORS},
                "kubeadm": {"version": VERSION},
                "control_plane": {"size": "m1.medium", "count": 3, "run_workloads": True, "backup": backup},
                "pools": {"general": {"size": "m1.small", "count": 1}},
            }
        )
        stack.up_as_released(RELEASED_0_2)
        stack.kubectl("create", "secret", "generic", "ledger", "--from-literal=balance=hush-42")
        yield stack


@pytest.fixture(scope="module")
def issuer(site):
    return Issuer("issuer")


def stored(stack):
    """How etcd holds the Secret: the name of its key, or `plain`."""
    pki = "/etc/kubernetes/pki/etcd"
    login = f"--cacert={pki}/ca.crt", f"--cert={pki}/peer.crt", f"--key={pki}/peer.key"
    get = "etcdctl", *login, "get", "/registry/secrets/default/ledger", "-wjson"
    found = json.loads(stack.kubectl("-n", "kube-system", "exec", "etcd-control-2", "--", *get))
    value = base64.b64decode(found["kvs"][0]["value"])
    return "plain" if b"hush-42" in value else value.split(b":")[4].decode()


def balance(stack):
    return base64.b64decode(stack.kubectl("get", "secret", "ledger", "-ojsonpath={.data.balance}")).decode()


def as_node(node, *arguments, **options):
    return on_host(
        f"vault-{node}", f"kubectl --kubeconfig /etc/kubernetes/kubelet.conf {' '.join(arguments)}", **options
    )


def pids(program):
    return [on_host(f"vault-{node}", f"pgrep -f '^[^ ]*{program} '") for node in CONTROL]


def test_upgrading_the_library_turns_nothing_on(stack):
    earlier = pids("kube-apiserver")
    stack.up("--skip-preview")
    assert (stored(stack), pids("kube-apiserver")) == ("plain", earlier)
    assert "network-policy" not in stack.kubectl("-n", "kube-system", "get", "daemonsets")


def test_hardening_is_refused_while_a_pod_would_not_start_again(stack):
    stack.kubectl("run", "root", "--image=registry.k8s.io/busybox:1", "--privileged", "--", "sleep", "86400")
    earlier = pids("kube-apiserver")
    with stack.edited({"kubeadm.hardening": "cis"}):
        said = stack.up("--skip-preview", fails=True)
    assert "could not start again after a drain" in said
    assert "root: privileged" in said
    assert pids("kube-apiserver") == earlier
    stack.kubectl("delete", "pod", "root", "--now")


def test_every_setting_is_turned_on(stack, issuer):
    stack.edit(
        {
            "kubeadm.hardening": "cis",
            "kubeadm.network_policy": True,
            "kubeadm.oidc": issuer.settings(readers="view"),
            "kubeadm.control_plane_files": {"scheduler.yaml": SCHEDULER % 4},
            "kubeadm.cluster_configuration.scheduler.extraArgs.config": SCHEDULER_FILE,
        }
    )
    said = stack.up("--skip-preview")
    assert stored(stack).startswith("key-first-")
    assert balance(stack) == "hush-42"
    key = json.loads(on_host("vault-control-3", f"cat {KEYS}"))["resources"][0]["providers"][0]["secretbox"][
        "keys"
    ][0]
    assert key["secret"] not in said + stack.pulumi("stack", "export", "--show-secrets")
    for node in CONTROL:
        on_host(f"vault-{node}", "test -s /var/log/kubernetes/audit/audit.log")
    assert stack.changes() == {}


def test_a_token_counts_only_from_the_issuer_and_for_its_groups(stack, issuer):
    status = partial(status_for, stack.outputs()["endpoint"])
    eventually(lambda: status(issuer.token("reader", "readers")) == 200, 60)
    assert status(issuer.token("reader", "readers"), SECRET) == 403
    assert status(issuer.token("reader", "system:masters")) == 403
    assert status(Issuer("other").token("reader", "readers")) == 401


def test_network_policy_is_enforced_until_it_is_turned_off(stack):
    stack.check_service("general-1", "control-2")
    fetch = (
        "exec",
        "client",
        "--",
        "sh",
        "-c",
        "timeout 3 wget -qO- http://web.default.svc.cluster.local/big | wc -c",
    )
    stack.deny_ingress("web")
    eventually(lambda: stack.kubectl(*fetch).strip() == "0", 60)
    stack.edit({"kubeadm.network_policy": False})
    stack.up("--skip-preview")
    assert stack.kubectl(*fetch).strip() == "2000000"
    assert "network-policy" not in stack.kubectl("-n", "kube-system", "get", "daemonsets")


def test_a_renewal_is_approved_and_a_request_for_another_name_is_not(stack):
    subject = x509.Name.from_rfc4514_string("CN=system:node:general-1,O=system:nodes")
    request = (
        x509.CertificateSigningRequestBuilder(subject)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, ["general-1", "kubernetes"])), False)
        .sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
    )
    spec = {
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": "kubernetes.io/kubelet-serving",
        "usages": ["digital signature", "server auth"],
    }
    head = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    as_node("general-1", "create -f -", input=json.dumps(head | {"metadata": {"name": "wide"}, "spec": spec}))
    label = "node-restriction.kubernetes.io/rackwright-addresses=10.96.0.1"
    assert "forbidden" in as_node("general-1", "label --overwrite node general-1", label, fails=True)

    on_host("vault-general-1", "rm /var/lib/kubelet/pki/kubelet-server-*; systemctl restart kubelet")
    eventually(lambda: stack.kubectl("exec", "web", "--", "echo", "reached") == "reached\n", 180)
    assert stack.kubectl("get", "csr", "wide", "-ojsonpath={.status}") == "{}"


def test_the_key_rotates_with_no_failed_read_and_a_file_restarts_only_its_reader(stack):
    on_host("vault-control-1", "rackwright-backup-vault-control now")
    stack.first_key = stored(stack)
    stack.snapshot = max(stores.snapshots("vault-control-1", "vault-control"), key=lambda each: each["time"])[
        "id"
    ]
    servers, schedulers = pids("kube-apiserver"), pids("kube-scheduler")

    def read_everywhere():
        read = "kubectl --kubeconfig /etc/kubernetes/admin.conf -s https://127.0.0.1:6443"
        read += " --tls-server-name kubernetes"
        return all(on_host(f"vault-{node}", f"{read} get --raw {SECRET} || true") for node in CONTROL)

    stack.edit(
        {
            "kubeadm.rotate_encryption_key": "spring",
            "kubeadm.control_plane_files": {"scheduler.yaml": SCHEDULER % 8},
        }
    )
    with Watch(read_everywhere, pause=1) as watch:
        stack.up("--skip-preview")
        watch.assert_unbroken()
    assert stored(stack) not in (stack.first_key, "plain")
    assert stack.first_key not in on_host("vault-control-1", f"cat {KEYS}")
    assert pids("kube-apiserver") == servers
    assert not set(pids("kube-scheduler")) & set(schedulers)


def test_a_snapshot_from_before_the_rotation_is_restored(stack, cloud):
    stack.kubectl("delete", "secret", "ledger")
    for node in CONTROL:
        lab("host", "kill", f"vault-{node}")
        power_off(cloud, f"vault-{node}")
    stack.edit({"control_plane.restore": stack.snapshot, "control_plane.generation": 2})
    stack.up("--skip-preview")
    stack.edit({"control_plane.restore": None})
    assert balance(stack) == "hush-42"
    assert stored(stack) not in (stack.first_key, "plain")


def test_every_setting_is_turned_off(stack, issuer):
    stack.edit({"kubeadm": {"version": VERSION, "secrets_encryption": False}})
    stack.up("--skip-preview")
    assert (stored(stack), balance(stack)) == ("plain", "hush-42")
    assert status_for(stack.outputs()["endpoint"], issuer.token("reader", "readers")) == 401
    assert "rackwright:oidc" not in stack.kubectl("get", "clusterrolebindings")
    for node in CONTROL:
        left = (
            "find /etc/kubernetes/rackwright /usr/local/sbin/rackwright-approver -type f 2>/dev/null || true"
        )
        assert on_host(f"vault-{node}", left) == KEYS
    assert stack.changes() == {}
