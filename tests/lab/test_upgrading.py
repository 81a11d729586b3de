"""A cluster on existing hosts changes in place. Each test takes it as the one before left it."""

import json

import pytest
import yaml

from rackwright_lab.build.conda import EARLIER_VERSION
from tests.lab import released, stores
from tests.lab import shop as shops
from tests.lab.harness import OPERATORS, VERSION, await_boot, eventually, lab, new_key, on_host, run
from tests.lab.updates import offer_update, updated
from tests.lab.watching import Watch, serving_api

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

CONTROL, GENERAL = ["c1", "c2", "c3"], ["g1", "g2"]


@pytest.fixture(scope="module")
def hosts(new_host):
    return {name: new_host(name) for name in (*CONTROL, *GENERAL, "vault")}


@pytest.fixture(scope="module")
def stack(new_stack, hosts, key):
    stack = new_stack("place")
    stack.configure(
        {
            "name": "place",
            "existing_hosts": {
                "hosts": {name: hosts[name] for name in (*CONTROL, *GENERAL)},
                "ssh": {"user": "debian", "private_key": {"file": str(key)}},
            },
            "kubeadm": {"version": EARLIER_VERSION},
            "control_plane": {
                "nodes": CONTROL,
                "allow_from": OPERATORS,
                "endpoint": {"address": "192.0.2.200"},
            },
            "pools": {"general": {"nodes": GENERAL, "rules": {"ports": shops.PORT, "remote": OPERATORS}}},
        }
    )
    for name in hosts:
        await_boot(name)
    stack.up_as_released()
    released.record(stack, "existing-hosts", "0.1.0")
    return stack


@pytest.fixture(scope="module")
def shop(stack, hosts):
    with shops.Shop(stack, [hosts[name]["address"] for name in GENERAL]) as shop:
        yield shop


@pytest.fixture
def majority(hosts):
    addresses = [hosts[name]["address"] for name in CONTROL]
    with Watch(lambda: serving_api(addresses) >= 2 or serving_api(addresses) >= 2, 1) as watch:
        yield watch


@pytest.fixture(scope="module")
def next_key(tmp_path_factory):
    return new_key(tmp_path_factory.mktemp("next-key") / "id")


def test_upgrading_the_library_replaces_and_deletes_nothing(stack, shop):
    changes = stack.changes()
    assert {name: how for name, how in changes.items() if how not in ("create", "update")} == {}
    assert "updating c1" not in stack.up()
    shop.assert_whole(*CONTROL, *GENERAL)


@pytest.mark.parametrize(
    ("version", "cause"), [("1.35.0", "Go to 1.34 first"), ("1.32.9", "cannot be downgraded")]
)
def test_a_jump_is_refused_at_preview(stack, version, cause):
    stack.edit({"kubeadm.version": version})
    assert cause in stack.pulumi("preview", fails=True)


def test_an_upgrade_takes_a_snapshot_then_the_control_plane_then_the_pool(stack, shop, majority, hosts, key):
    vault = hosts["vault"] | {"user": "debian", "private_key": {"file": str(key)}, "folder": "backups"}
    stack.edit({"kubeadm.version": VERSION, "control_plane.backup": {"password": "hush", "host": vault}})
    said = stack.up()
    turns = [
        said.index(text) for text in ("taking a snapshot", *(f"updating {n}" for n in CONTROL + GENERAL))
    ]
    assert turns == sorted(turns)
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in stack.nodes().values()} == {
        f"v{VERSION}"
    }
    for node in CONTROL:
        assert f'"gitVersion": "v{VERSION}' in on_host(node, "curl -sk https://127.0.0.1:6443/version")
    (saved,) = [each for each in stores.snapshots("c2", "place-control") if "before-upgrade" in each["tags"]]
    assert (
        on_host("c2", f"rackwright-backup-place-control dump {saved['id']} data/version") == EARLIER_VERSION
    )
    majority.assert_unbroken()
    shop.assert_whole(*CONTROL, *GENERAL)


def test_a_node_that_fails_its_check_stops_the_rest(stack, majority):
    broken = {"apiServer": {"extraArgs": {"token-auth-file": "/no-such-file"}}}
    stack.edit({"kubeadm.cluster_configuration": broken, "kubeadm.ready_timeout_seconds": 10})
    assert "the control plane on c1 does not come back" in stack.up(fails=True)
    for node in CONTROL:
        assert "no-such-file" not in on_host(node, "cat /etc/kubernetes/manifests/*")
    majority.assert_unbroken()


def test_settings_updates_and_certificates_reach_the_running_nodes(stack, shop, majority):
    def serial(node):
        return on_host(
            node,
            "openssl s_client -connect 127.0.0.1:2379 </dev/null 2>/dev/null | openssl x509 -noout -serial",
        )

    serials, kubeconfig = [serial(node) for node in CONTROL], stack.outputs()["kubeconfig"]
    for node in CONTROL + GENERAL:
        offer_update(node)
    containerd = {"plugins": {"io.containerd.grpc.v1.cri": {"max_concurrent_downloads": 7}}}
    stack.edit(
        {
            "kubeadm.ready_timeout_seconds": None,
            "kubeadm.cluster_configuration": {"apiServer": {"extraArgs": {"event-ttl": "17m"}}},
            "kubeadm.api_names": "api.example.org",
            "kubeadm.kubelet_configuration": {"maxPods": 77},
            "kubeadm.kubelet_args": {"v": "1"},
            "kubeadm.kube_proxy_configuration": {"iptables": {"syncPeriod": "47s"}},
            "kubeadm.containerd_configuration": containerd,
            "kubeadm.updates": "2027-01",
            "kubeadm.renew_certificates": "2027",
        }
    )
    stack.up()
    assert stack.outputs()["kubeconfig"] != kubeconfig
    (stack.folder / "kubeconfig").unlink()
    assert "ok" in stack.kubectl("--tls-server-name=api.example.org", "get", "--raw=/readyz")
    assert {node["status"]["capacity"]["pods"] for node in stack.nodes().values()} == {"77"}
    assert "47s" in stack.kubectl("-n", "kube-system", "get", "configmap", "kube-proxy", "-o", "yaml")
    for node, earlier in zip(CONTROL, serials, strict=True):
        assert "--event-ttl=17m" in on_host(node, "pgrep -a kube-apiserver")
        assert serial(node) != earlier
    assert "--v=1" in on_host("g2", "pgrep -a kubelet")
    assert "max_concurrent_downloads = 7" in on_host("g2", "containerd config dump")
    assert all(map(updated, CONTROL + GENERAL))
    assert stack.changes() == {}
    majority.assert_unbroken()
    shop.assert_whole(*CONTROL, *GENERAL)


def test_the_ssh_key_is_rotated_and_the_old_one_revoked(stack, shop, hosts, key, next_key):
    ssh = {"private_key": {"file": str(next_key)}, "revoked_keys": key.with_suffix(".pub").read_text()}
    stack.edit({f"existing_hosts.ssh.{name}": value for name, value in ssh.items()})
    stack.up()
    known = stack.folder / "known_hosts"
    known.write_text(f"{hosts['g1']['address']} {hosts['g1']['host_key']}\n")
    login = "ssh", "-F", "none", "-oIdentitiesOnly=yes", "-oBatchMode=yes", f"-oUserKnownHostsFile={known}"
    assert run(*login, "-i", next_key, f"debian@{hosts['g1']['address']}", "hostname") == "g1\n"
    assert "Permission denied" in run(
        *login, "-i", key, f"debian@{hosts['g1']['address']}", "true", fails=True
    )
    shop.assert_whole(*CONTROL, *GENERAL)


def test_a_host_is_reinstalled(stack, shop, hosts, next_key):
    lab("host", "remove", "g1")
    fresh = yaml.safe_load(lab("host", "add", "g1", f"{next_key}.pub"))["g1"]
    assert fresh["address"] == hosts["g1"]["address"]
    await_boot("g1")
    assert stack.repair() == {"existing_hosts.hosts.g1.host_key": fresh["host_key"]}
    assert json.loads(stack.kubectl("get", "node", "g1", "-o", "json"))["status"]["capacity"]["pods"] == "77"
    assert hosts["g1"]["host_key"] not in stack.outputs()["known_hosts"]
    shop.assert_whole(*CONTROL, *GENERAL)


def test_a_dead_control_node_is_swapped_for_another_host(stack, shop, new_host, next_key):
    spare = new_host("c4")
    await_boot("c4")
    on_host("c4", "cat >>~debian/.ssh/authorized_keys", input=next_key.with_suffix(".pub").read_text())
    lab("host", "kill", "c1")
    assert "take it out" not in stack.status(fails=True)
    eventually(lambda: "Start c1, or take it out" in stack.status("c1", fails=True), 180)
    stack.edit(
        {
            "control_plane.nodes": ["c2", "c3", "c4"],
            "existing_hosts.hosts.c1": None,
            "existing_hosts.hosts.c4": spare,
        }
    )
    stack.up()
    assert stack.etcd_members("c4") == ["c2", "c3", "c4"]
    shop.assert_whole("c2", "c3", "c4", *GENERAL)


def test_destroy_works_with_the_new_key_alone(stack):
    stack.destroy()
    for node in "c2", "g2":
        assert on_host(node, "pgrep -l 'kube|etcd' || true; find /etc /usr/local -name '*rackwright*'") == ""
    assert on_host("vault", "ls ~debian/backups/place-control/snapshots")
