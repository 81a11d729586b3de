"""The stack `web`: an app on HTTPS, on a hardened cluster. Each test takes it as the one before left it."""

import base64
import json
import subprocess
import time

import pytest

from rackwright_lab import control
from rackwright_lab.paths import CA_BUNDLE, RUN
from rackwright_lab.requirements import Requirements
from tests.lab import charts
from tests.lab.harness import LAB, connects, eventually, lab, on_host, run, server_ids, shipped_config
from tests.lab.watching import Watch

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

PAGE = "Hello from Rackwright\n"
DENY_ALL = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny-all", "namespace": "hello"},
    "spec": {"podSelector": {}, "policyTypes": ["Ingress"]},
}


@pytest.fixture(scope="module", autouse=True)
def _addons():
    """Comes before the process enters the lab, from which it cannot download."""
    lab("start", "--addons")


@pytest.fixture(scope="module")
def stack(new_stack):
    control.call("provide", requirements=Requirements(dns_zones=(("rfc2136", "web.test"),)))
    stack = new_stack("web")
    stack.configure(shipped_config("web"))
    stack.up()
    return stack


def curl(*arguments, **options):
    return lab("exec", "--", "curl", "-fsS", "-m", "5", *arguments, **options)


def serves(address):
    """Whether the app answers there. A test that polls cannot wait for `exec` to start each time."""
    fetch = "curl", "-fs", "-m10", "--noproxy", "*", "--cacert", CA_BUNDLE, "https://www.web.test"
    return (
        subprocess.run(
            [*fetch, "--resolve", f"www.web.test:443:{address}"], capture_output=True, text=True
        ).stdout
        == PAGE
    )


def test_one_up_ends_with_the_app_on_https(stack):
    assert curl("https://www.web.test") == PAGE
    assert curl("-o/dev/null", "-w%{redirect_url}", "http://www.web.test/a") == "https://www.web.test/a"
    assert stack.changes() == {}


def test_a_secret_is_not_in_etcds_files_or_the_audit_log(stack):
    stack.kubectl("create", "secret", "generic", "planted", "--from-literal=word=hush-planted")
    stack.kubectl("create", "configmap", "planted", "--from-literal=word=open-planted")
    assert (
        on_host("web-control-1", "grep -rahoE '(hush|open)-planted' /var/lib/etcd | sort -u")
        == "open-planted"
    )
    logged = on_host("web-control-1", """grep '"name":"planted"' /var/log/kubernetes/audit/audit.log""")
    events = [json.loads(line) for line in logged.splitlines()]
    assert ("create", "secrets") in {(each["verb"], each["objectRef"]["resource"]) for each in events}
    assert not any("requestObject" in each for each in events)


def test_deny_all_blocks_the_app(stack):
    stack.create(DENY_ALL)
    # Traefik keeps its open connections, which a policy does not cut.
    stack.kubectl("-n", "hello", "delete", "pods", "--all")
    stack.kubectl("-n", "hello", "wait", "--for=condition=Ready", "pods", "--all", "--timeout=120s")
    for _ in range(8):
        curl("https://www.web.test", fails=True)
    stack.kubectl("-n", "hello", "delete", "networkpolicy", "deny-all")
    eventually(lambda: curl("https://www.web.test") == PAGE)


def test_metrics_come_from_verified_kubelets(stack):
    eventually(lambda: stack.kubectl("top", "nodes", "--no-headers").count("%") == 6)
    assert "--kubelet-insecure-tls=false" in stack.kubectl(
        "-n", "kube-system", "get", "deploy/metrics-server", "-oyaml"
    )


def test_pod_security_refuses_a_privileged_pod(stack):
    said = stack.kubectl("run", "root", "--image=registry.k8s.io/busybox:1", "--privileged", fails=True)
    assert 'violates PodSecurity "baseline:latest"' in said


def test_a_forced_renewal_is_served_without_an_up(stack):
    def serial():
        said = curl("-o/dev/null", "-w%{certs}", "https://www.web.test")
        return next(line for line in said.splitlines() if line.startswith("Serial Number"))

    earlier = serial()
    on_host("web-bastion", "rackwright-certbot-ingress --force-renewal")
    eventually(lambda: serial() != earlier, 60)


def test_a_kubeconfig_has_one_role_and_expires(stack):
    file = stack.folder / "reader"
    file.write_text(stack.rackwright("kubeconfig", "--user", "reader", "--role", "view", "--hours", "0.01"))
    kubectl = "exec", "--", "kubectl", "--kubeconfig", file, "-n", "hello", "get"
    assert "hello-" in lab(*kubectl, "pods")
    assert 'User "reader" cannot list resource "secrets"' in lab(*kubectl, "secrets", fails=True)
    time.sleep(37)
    assert "You must be logged in" in lab(*kubectl, "pods", fails=True)
    assert "no ClusterRole veiw" in stack.rackwright("kubeconfig", "--user=a", "--role=veiw", fails=True)


def test_ssh_works_from_any_folder_and_leaves_no_key(stack):
    (folder := stack.folder / "deep/down").mkdir(parents=True)
    ssh = LAB, "exec", "--", "rackwright", "ssh", "--stack=web", "general-1", "--"
    assert run(*ssh, "hostname", cwd=folder) == "general-1\n"
    run(*ssh, "false", cwd=folder, fails=True)
    assert [*(RUN / "tmp").glob("rackwright-ssh-*"), *folder.iterdir()] == []


def word(stack, name):
    return base64.b64decode(
        stack.kubectl("-n", name, "get", "secret", name, "-ojsonpath={.data.word}")
    ).decode()


def test_charts_come_from_a_folder_a_repository_and_a_registry(stack):
    charts.publish(charts.write(stack.folder / "greeter"))
    stack.edit(
        {
            "helm.local": {"chart": "greeter"},
            "helm.listed": {"chart": "greeter", "repository": charts.REPOSITORY, "version": "1.0.0"},
            "helm.pushed": {
                "chart": charts.IN_REGISTRY,
                "version": "1.0.0",
                "values": {"word": "{{ text }}"},
            },
        }
    )
    stack.pulumi("config", "set", "--secret", "--path", "helm.local.values.word", input="hush-value")
    said = stack.up()
    assert [word(stack, name) for name in ("local", "listed", "pushed")] == [
        "hush-value",
        "hello",
        "{{ text }}",
    ]
    assert "hush-value" not in said + stack.state_in_clear()


def test_an_edit_upgrades_a_failure_rolls_back_and_a_removal_uninstalls(stack):
    stack.edit({"helm.listed.values": {"word": "edited"}, "helm.pushed": None, "helm.local": None})
    stack.up("--skip-preview")
    assert word(stack, "listed") == "edited"
    assert stack.kubectl("-n", "pushed", "get", "deployments,secrets", "-oname") == ""
    with stack.edited(
        {"helm.listed.values": {"word": "lost", "tag": "none"}, "helm.listed.timeout_seconds": 20}
    ):
        assert "rolled back" in stack.up("--skip-preview", fails=True)
    assert word(stack, "listed") == "edited"


def test_the_app_answers_while_its_pool_is_rolled(stack, cloud):
    earlier, address = server_ids(cloud, "web-general-"), stack.outputs()["ingress_address"]
    stack.edit({"pools.general.generation": 2, "helm.listed": None})
    with Watch(lambda: serves(address)) as watch:
        stack.up("--skip-preview")
        watch.assert_unbroken()
    assert not set(earlier.values()) & set(server_ids(cloud, "web-general-").values())


@pytest.mark.parametrize("kind", ["floating-ip", "octavia"])
def test_another_kind_of_address_takes_over(stack, kind):
    earlier = stack.outputs()["ingress_address"]
    stack.edit({"ingress.endpoint": kind})
    stack.up("--skip-preview")
    assert stack.outputs()["ingress_address"] != earlier
    eventually(lambda: curl("https://www.web.test") == PAGE, 30)
    assert not connects(earlier, 443)
    assert on_host("web-bastion", "systemctl is-active haproxy || true") == "inactive"
    keepalived = on_host("web-general-1", "systemctl is-active keepalived || true")
    assert keepalived == ("active" if kind == "floating-ip" else "inactive")


def test_taking_the_addons_out_leaves_none_of_them(stack):
    stack.edit({"ingress": None, "manifests": None, "metrics_server": None})
    stack.up("--skip-preview")
    left = stack.kubectl("get", "daemonsets,deployments,gateways,httproutes,secrets", "--all-namespaces")
    assert [
        name for name in ("traefik", "hello", "metrics-server", "certificate", "certbot") if name in left
    ] == []
    assert on_host("web-bastion", "ls /var/lib/rackwright /usr/local/sbin | grep ingress || true") == ""
