"""OpenShift on OpenStack, with a stand-in for the installer. Each test takes it as the one before left it."""

import base64
import json
import re
import socket
import ssl
import tarfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from cryptography import x509

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build import debian, openshift
from rackwright_lab.site import pki
from tests.lab import openshifts, released, zones
from tests.lab.harness import (
    OPERATORS,
    connects,
    eventually,
    host_connects,
    inventory,
    lab,
    local_volume,
    on_host,
    run,
    server_ids,
)
from tests.lab.openshifts import boot_file

pytestmark = pytest.mark.long

DOMAIN = "ocp.shift.test"
CONTROL = ["control-1", "control-2", "control-3"]
TAINT = "only=front:PreferNoSchedule"
SEED = "control-bootstrap-1"
BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
NFS_CLIENT = "mount -o remount,bind,rw /usr || true; apt-get update -qq; apt-get install -yqq libnfs-utils"


@pytest.fixture(scope="module", autouse=True)
def release():
    """Before this process enters the lab, from which it cannot download."""
    return openshift.settings()


@pytest.fixture(scope="module")
def zone(site):
    return zones.new_zone("shift.test")


@pytest.fixture(scope="module")
def before(cloud):
    return inventory(cloud)


@pytest.fixture(scope="module")
def stack(before, new_stack, release, zone):
    stack = new_stack("shift")
    sources = [{"source": "quay.io/openshift-release-dev", "mirrors": ["images.shift.test/release"]}]
    with openshifts.accounts() as url:
        own = {"domain": DOMAIN, "sso_url": url, "cluster_manager_url": url, "ready_timeout_seconds": 45}
        volume = {"size_gb": 1, "mount": "/srv/nfs"}
        config = {
            "program": "openshift",
            "name": "shift",
            "openstack": {"image": "debian-12"},
            "bastion": {
                "size": "m1.small",
                "allow_from": OPERATORS,
                "standby": True,
                "volumes": {"nfs": volume},
            },
            "openshift": release | own | {"install_config": {"imageDigestSources": sources}},
            "control_plane": {"size": "m1.small", "count": 3},
            "pools": {
                "general": {"size": "m1.small", "count": 2, "labels": {"tier": "front"}, "taints": TAINT}
            },
            "dns": {"main": zone},
            "nfs": True,
            "registry": True,
            "cluster_certificates": {"directory": zones.ACME},
        }
        stack.configure(config, {"openshift.cluster_manager_token": openshifts.TOKEN})
        yield stack


def address(name):
    (found,) = zones.served(f"{name}.{DOMAIN}", "A")
    return found


def bastion():
    return on_host("shift-bastion", "hostname -I").split()[0]


def routers(port=80):
    client = build_opener(ProxyHandler({}))
    try:
        return {
            client.open(f"http://{address('any.apps')}:{port}", timeout=5).read().decode() for _ in range(9)
        }
    except OSError:
        return set()


def full(*nodes):
    return {f"{node}.{DOMAIN}" for node in nodes}


def get(stack, *arguments):
    return json.loads(stack.kubectl("get", *arguments, "-o", "json"))


def reads_nfs(host):
    return (
        on_host(host, f"timeout 10 nfs-cat 'nfs://{bastion()}/srv/nfs/note?version=4' 2>/dev/null || true")
        == "kept"
    )


def served_certificate():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with (
        socket.create_connection((address("api"), 6443)) as plain,
        context.wrap_socket(plain, server_hostname=f"api.{DOMAIN}") as secure,
    ):
        return x509.load_der_x509_certificate(secure.getpeercert(True))


def test_an_install_that_is_stuck_leaves_the_bootstrap_logs(stack):
    said = stack.up(fails=True)
    assert "the bootstrap has not completed" in said
    assert said.count("Waiting up to 20m0s for bootstrap-complete") > 1
    assert "timed out waiting for the condition" in said
    kept = Path(re.search(r"Its kubeconfig is (\S+)\. ", said)[1])
    assert (kept.stat().st_mode & 0o777, "client-key-data" in kept.read_text()) == (0o600, True)
    assert "hush" not in said
    with tarfile.open(stack.folder / "shift-control-bootstrap-logs.tar.gz") as bundle:
        assert b"openshift-bootkube" in bundle.extractfile("journal.log").read()
    assert (
        json.loads(on_host(f"shift-{SEED}", "cat /opt/openshift/pull-secret.json")) == openshifts.PULL_SECRET
    )


def test_each_machine_reads_its_own_ignition_and_no_other(stack, tmp_path):
    server = bastion()
    assert "/config/master" in boot_file("shift-control-1", server, "role.ign")
    assert "pull-secret" in boot_file(f"shift-{SEED}", server, "role.ign")
    assert boot_file("shift-control-1", server, f"%2e%2e/{address(SEED)}/role.ign") == 400
    assert boot_file("shift-general-1", server, "role.ign") == 503
    assert boot_file("shift-bastion", server, "role.ign") == 503
    assert not connects(address("api"), 8080)
    for host in SEED, "control-2":
        for text in (
            boot_file(f"shift-{host}", server, "config.ign"),
            on_host(f"shift-{host}", "cat /usr/lib/ignition/user.ign"),
        ):
            assert run(debian.ignition.path / "ignition-validate", "-", input=text, both=True) == ""


def test_ignition_that_is_a_day_old_is_refused(stack):
    on_host("shift-bastion", "touch -d '25 hours ago' /srv/rackwright-boot/install/*")
    assert "over 24 hours old" in stack.up(fails=True)
    assert boot_file("shift-control-1", bastion(), "role.ign") == 503
    on_host("shift-bastion", "touch /srv/rackwright-boot/install/*")


def test_the_install_goes_on_and_completes(stack, zone):
    zones.add_by_hand(zone, "images", "A", SERVICES)
    stack.edit({"openshift.ready_timeout_seconds": 400})
    said, outputs = stack.up(), stack.outputs()
    assert set(stack.ready_nodes()) == full(*CONTROL, "general-1", "general-2")
    assert stack.nodes()[f"general-1.{DOMAIN}"]["metadata"]["labels"]["tier"] == "front"
    assert "only" in [each["key"] for each in stack.nodes()[f"general-2.{DOMAIN}"]["spec"]["taints"]]
    assert outputs["console_url"] == f"https://console-openshift-console.apps.{DOMAIN}"
    state = stack.state_in_clear()
    assert len(outputs["kubeadmin_password"]) == 23
    assert [
        each
        for each in (outputs["kubeadmin_password"], "hush", "client-key-data", "aHVzaDpwdWxs")
        if each in said + state
    ] == []
    assert boot_file("shift-control-1", bastion(), "role.ign") == 503
    assert (
        on_host(
            "shift-bastion", "ls /srv/rackwright-boot/nodes /srv/rackwright-boot/install 2>/dev/null | wc -l"
        )
        == "1"
    )


def test_an_untouched_cluster_has_no_drift(stack):
    assert stack.drift() == []


def test_the_balancer_leads_to_the_routers_and_not_to_the_bootstrap_node(stack):
    eventually(lambda: routers() == routers(443) == full("general-1", "general-2"), 30)
    assert not connects(address("api"), 22623)
    assert host_connects("shift-general-1", address("api-int"), 22623)
    for host in "shift-bastion", "shift-bastion-2":
        assert SEED not in on_host(host, "cat /etc/haproxy/haproxy.cfg")
    assert [line.split()[1] for line in lab("hosts").splitlines() if f"shift-{SEED}" in line] == ["off"]


def test_only_the_requests_of_our_own_nodes_are_approved(stack, tmp_path):
    def ask(name, node, user, signer, usage, *extension):
        key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", tmp_path / "key"
        request = run(
            "openssl", "req", "-new", *key, "-subj", f"/O=system:nodes/CN=system:node:{node}", *extension
        )
        spec = {
            "request": base64.b64encode(request.encode()).decode(),
            "signerName": f"kubernetes.io/{signer}",
            "usages": ["digital signature", usage],
        }
        body = {
            "apiVersion": "certificates.k8s.io/v1",
            "kind": "CertificateSigningRequest",
            "metadata": {"name": name},
            "spec": spec,
        }
        stack.kubectl(
            "create", f"--as={user}", "--as-group=system:masters", "-f", "-", input=json.dumps(body)
        )

    ours, client = f"general-1.{DOMAIN}", ("kube-apiserver-client-kubelet", "client auth")
    serving = f"system:node:{ours}", "kubelet-serving", "server auth", "-addext"
    ask("stranger", f"stranger.{DOMAIN}", BOOTSTRAPPER, *client)
    ask("double", ours, BOOTSTRAPPER, *client)
    ask("greedy", ours, *serving, f"subjectAltName=DNS:{ours},IP:{address('api-int')}")
    ask("renewal", ours, *serving, f"subjectAltName=DNS:{ours},IP:{address('general-1')}")
    on_host(
        "shift-bastion",
        "systemctl is-active rackwright-openshift.timer; systemctl start rackwright-openshift",
    )
    assert [each["metadata"]["name"] for each in get(stack, "csr")["items"] if not each["status"]] == [
        "double",
        "greedy",
        "stranger",
    ]


def test_nfs_is_exported_to_the_nodes_and_the_registry_is_on_it(stack):
    on_host("shift-bastion", f"echo kept >/srv/nfs/note; {NFS_CLIENT}")
    on_host("shift-general-2", NFS_CLIENT)
    assert reads_nfs("shift-general-2")
    assert not reads_nfs("shift-bastion")
    account = "--as=system:serviceaccount:rackwright-nfs:provisioner"
    assert stack.kubectl("auth", "can-i", "create", "persistentvolumes", account) == "yes\n"
    pod = get(stack, "-n", "rackwright-nfs", "deployment", "provisioner")["spec"]["template"]["spec"]
    assert pod["volumes"][0]["nfs"] == {"server": bastion(), "path": "/srv/nfs"}
    registry = get(stack, "configs.imageregistry.operator.openshift.io", "cluster")["spec"]
    assert registry["managementState"] == "Managed"
    claim = get(stack, "-n", "openshift-image-registry", "pvc", registry["storage"]["pvc"]["claim"])
    assert claim["spec"]["storageClassName"] == get(stack, "storageclass", "nfs")["metadata"]["name"]


def test_certificates_are_served_and_renewed_and_the_kubeconfig_still_works(stack):
    def of_ingress():
        ingress = get(stack, "-n", "openshift-ingress-operator", "ingresscontroller", "default")
        secret = get(
            stack, "-n", "openshift-ingress", "secret", ingress["spec"]["defaultCertificate"]["name"]
        )
        return x509.load_pem_x509_certificate(base64.b64decode(secret["data"]["tls.crt"]))

    eventually(lambda: "Pebble" in served_certificate().issuer.rfc4514_string())
    api, apps = served_certificate(), of_ingress()
    assert [
        each.value for each in apps.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    ] == [f"*.apps.{DOMAIN}"]
    on_host("shift-bastion", "rackwright-certbot-cluster --force-renewal")
    eventually(lambda: served_certificate() != api)
    assert of_ingress() != apps


def test_someone_elses_certificate_is_found_before_anything_changes(stack):
    def patch(**change):
        place = {"path": "/spec/servingCerts/namedCertificates/0"}
        stack.kubectl("patch", "apiserver", "cluster", "--type=json", "-p", json.dumps([place | change]))

    patch(op="add", value={"names": ["other.example.org"], "servingCertificate": {"name": "theirs"}})
    before = get(stack, "proxy", "cluster")
    with stack.edited({"cluster_certificates.ca_certificates": Path(pki.PRIVATE.certificate).read_text()}):
        assert "certificates that Rackwright did not make: theirs" in stack.up(fails=True)
    assert get(stack, "proxy", "cluster") == before
    patch(op="remove")


def test_a_worker_is_added_days_later_and_the_bootstrap_node_goes(stack, cloud):
    stack.edit({"pools.general.count": 3, "data_foundation": True, "virtualization": True})
    assert "making the Ignition files" not in stack.up()
    assert SEED not in server_ids(cloud, "shift-")
    assert zones.served(f"{SEED}.{DOMAIN}", "A") == []
    eventually(lambda: routers() == full("general-1", "general-2", "general-3"), 30)
    on_host("shift-general-3", NFS_CLIENT)
    assert reads_nfs("shift-general-3")
    assert (
        get(stack, "-n", "openshift-storage", "storagecluster", "ocs-storagecluster")["status"]["phase"]
        == "Ready"
    )
    assert get(stack, "-n", "openshift-cnv", "hyperconverged", "kubevirt-hyperconverged")["status"][
        "conditions"
    ]
    stack.edit({"openshift.bootstrap": False})
    assert stack.changes() == {}
    released.record(stack, "openshift")


def test_a_label_is_put_back(stack):
    stack.kubectl("label", "node", *full("general-1"), "tier-")
    assert stack.drift() == ["general-1: it lacks the label tier=front"]
    stack.rackwright("repair", "--yes")
    assert get(stack, "node", *full("general-1"))["metadata"]["labels"]["tier"] == "front"


def test_a_worker_with_a_bound_volume_or_a_bare_pod_is_kept(stack, cloud):
    servers, node = server_ids(cloud, "shift-"), f"general-3.{DOMAIN}"
    pinned = json.dumps({"spec": {"nodeName": node, "terminationGracePeriodSeconds": 0}})
    stack.kubectl("run", "guest", "--image=busybox", f"--overrides={pinned}")
    volume = local_volume("ledger", node)
    volume["spec"]["claimRef"] = {"namespace": "default", "name": "ledger"}
    stack.create(volume)
    stack.kubectl(
        "patch", "pv", "ledger", "--subresource=status", "--patch", '{"status": {"phase": "Bound"}}'
    )
    stack.edit({"pools.general.count": 2, "data_foundation": None, "virtualization": None})
    said = stack.up(fails=True)
    assert "holds the data of these claims: default/ledger" in said
    assert "nothing would start them again: default/guest" in said
    assert server_ids(cloud, "shift-") == servers


def test_workers_are_drained_and_the_control_nodes_take_over(stack, cloud):
    gone, forced = address("general-3"), {"general-3": ["volumes", "unmanaged-pods"]}
    stack.edit({"pools.general": None, "cluster_certificates": None, "control_plane.force": forced})
    stack.up()
    assert set(stack.nodes()) == full(*CONTROL)
    assert get(stack, "pods")["items"] == []
    eventually(lambda: routers() == full(*CONTROL), 30)
    assert (
        gone
        not in on_host("shift-bastion", "cat /etc/rackwright/nfs/ganesha.conf /etc/haproxy/haproxy.cfg")
        .replace(":", " ")
        .replace(",", " ")
        .split()
    )
    eventually(lambda: "Pebble" not in served_certificate().issuer.rfc4514_string())


def test_the_standby_takes_the_address(stack):
    for down, up in ("shift-bastion-2", None), ("shift-bastion", "shift-bastion-2"):
        if up:
            lab("host", "start", up)
        lab("host", "kill", down)
        eventually(lambda: routers() == full(*CONTROL) and stack.nodes())
    lab("host", "start", "shift-bastion")


def test_destroy_keeps_only_the_nfs_volume(stack, cloud, before):
    eventually(lambda: on_host("shift-bastion", "systemctl is-active ssh rackwright-nfs"))
    stack.destroy()
    cloud.delete_volume(cloud.get_volume("shift-bastion-nfs").id)
    eventually(lambda: inventory(cloud) == before, 30)
    assert zones.served(f"api.{DOMAIN}", "A") == []
