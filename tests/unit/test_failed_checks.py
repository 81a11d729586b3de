"""A check that fails is never read as "safe": the scripts of hosts and services, with tools that fail."""

import pytest

from tests.unit.sandbox import Sandbox


@pytest.fixture
def host(tmp_path):
    return Sandbox(tmp_path)


def test_a_host_whose_owner_cannot_be_read_is_not_free(host):
    host.write({"etc/rackwright/owner": "theirs"})
    values = {"CLAIMED_NODE": "left", "CLAIM_OWNER": "ours", "CHECKS": [], "CHECK_VARIABLES": []}
    tools = 'cat() { [[ $1 != */owner ]] && command cat "$@"; }'
    assert not host.run("clouds/existing/scripts/claim.sh", tools=tools, **values).succeeded
    assert host.read("etc/rackwright/owner") == "theirs"


@pytest.mark.parametrize(
    ("files", "ss", "cause"),
    [
        ({}, ":", None),
        ({"etc/kubernetes/kubelet.conf": ""}, ":", "a node of another Kubernetes cluster"),
        ({"etc/kubernetes/manifests/etcd.yaml": ""}, ":", "a node of another Kubernetes cluster"),
        ({"var/lib/etcd/member/db": ""}, ":", "the data of an etcd"),
        ({}, "echo LISTEN k3s-server", "port 10250 is in use"),
        ({}, "false", "ss cannot list"),
        ({"etc/kubernetes/kubelet.conf": "", "etc/rackwright/firewall.d/own": ""}, "echo LISTEN", None),
    ],
)
def test_kubernetes_takes_only_a_host_that_is_known_to_be_free(host, files, ss, cause):
    host.write(files)
    outcome = host.run(
        "distributions/kubernetes/scripts/foreign-node.sh", tools=f"ss() {{ {ss}; }}", PORTS=["10250"]
    )
    assert outcome.succeeded == (cause is None)
    assert (cause or "") in outcome.said


@pytest.mark.parametrize(
    ("state", "manager", "cause"),
    [
        ("echo inactive false", "", None),
        ("echo active false", "192.0.2.10", None),
        ("echo active false", "192.0.2.99", "it is in another swarm"),
        ("echo pending false", "192.0.2.10", "its state there is 'pending'"),
        ("false", "", "its Docker does not answer"),
    ],
)
def test_swarm_takes_only_a_host_that_is_free_or_in_the_declared_swarm(host, state, manager, cause):
    tools = f"""dockerd() {{ :; }}
        docker() {{
          case $* in *LocalNodeState*) {state} ;; *RemoteManagers*) echo {manager}:2377 ;; esac
        }}"""
    values = {"IS_MANAGER": "false", "NODE_RANGES": ["192.0.2.0/24"], "INVENTORY": ["192.0.2.10"]}
    outcome = host.run(
        "remote/scripts/ranges.sh", "distributions/swarm/scripts/survey.sh", tools=tools, **values
    )
    assert outcome.succeeded == (cause is None)
    assert (cause or "") in outcome.said


@pytest.mark.parametrize(
    ("setting", "state", "cause"),
    [
        ("master: '192.0.2.10'  # ours", "echo active", None),
        ("master: 192.0.2.99", "echo active", "a minion of another master, 192.0.2.99"),
        ("master: 192.0.2.99", "false", "a minion of another master, 192.0.2.99"),
        ("master: 192.0.2.99", "echo inactive", None),
        ("master:\n  - 192.0.2.10\n  - 192.0.2.99", "echo active", "name no single master"),
    ],
)
def test_salt_takes_no_running_minion_of_another_master(host, setting, state, cause):
    host.write(
        {
            "etc/salt/pki/minion/minion_master.pub": "",
            "etc/salt/minion": "master: overruled\n",
            "etc/salt/minion.d/site.conf": setting,
        }
    )
    tools = f'systemctl() {{ {state}; }}; getent() {{ echo "$2 STREAM"; }}; ip() {{ :; }}'
    outcome = host.run("services/salt/scripts/check-minion.sh", tools=tools, MASTER_ADDRESS="192.0.2.10")
    assert outcome.succeeded == (cause is None)
    assert (cause or "") in outcome.said


@pytest.mark.parametrize(
    ("ss", "cause"),
    [
        (":", None),
        ("echo 0 0 192.0.2.10:4505 192.0.2.11:50000; echo 0 0 127.0.0.1:4505 127.0.0.1:50000", None),
        ("echo 0 0 192.0.2.10:4505 10.0.0.7:50000", "would shut out: 10.0.0.7"),
        ("false", "ss cannot list"),
    ],
)
def test_salt_cuts_no_master_off_from_its_minions(host, ss, cause):
    scripts = "remote/scripts/ranges.sh", "services/salt/scripts/check-master.sh"
    outcome = host.run(*scripts, tools=f"ss() {{ {ss}; }}", ADMITTED=["192.0.2.0/24"])
    assert outcome.succeeded == (cause is None)
    assert (cause or "") in outcome.said


def test_the_bastions_firewall_closes_no_port_of_another_service(host):
    def check():
        tools = "ss() { echo LISTEN nfsd; }"
        return host.run("remote/scripts/ports-free.sh", tools=tools, PORTS=["2049"], ADVICE="Name it")

    assert "port 2049 is in use: LISTEN nfsd" in check().said
    host.write({"etc/rackwright/firewall.d/share-nfs": "guard tcp 2049\n"})
    assert check().succeeded


class TestNfs:
    CLIENT = "etc/rackwright/nfs/clients/left"

    @pytest.fixture(autouse=True)
    def _serving(self, host):
        host.write(
            {
                self.CLIENT: "192.0.2.12\n",
                "etc/rackwright/nfs/clients/right": "192.0.2.13\n",
                "etc/rackwright/nfs/path": "/data",
                "etc/rackwright/nfs/ganesha.conf": "as it was",
            }
        )

    @pytest.mark.parametrize("is_declared", [True, False])
    @pytest.mark.parametrize(
        ("helper", "nodes", "has_left"),
        [
            ("true", "echo 'right 192.0.2.13 '", True),
            ("true", "echo 'left 192.0.2.12 '", False),
            ("true", ":", False),
            ("true", "false", False),
            ("false", "echo 'right 192.0.2.13 '", False),
        ],
    )
    def test_a_node_keeps_its_export_until_the_cluster_says_it_has_left(
        self, host, is_declared, helper, nodes, has_left
    ):
        host.write({"handed/nfs.nfs": "declared"} if is_declared else {})
        tools = f'find_helper() {{ {helper}; }}; in_cluster() {{ "$@"; }}; kube() {{ {nodes}; }}'
        values = {"STORAGE": "nfs", "SERVER": "gate", "NODE": "left", "ADDRESS": "192.0.2.12"}
        outcome = host.run(
            "services/nfs/scripts/exports.sh", "services/nfs/scripts/unexport.sh", tools=tools, **values
        )
        assert outcome.succeeded == (has_left or not is_declared)
        assert host.has(self.CLIENT) != has_left
        assert ("Clients = 192.0.2.13;" in host.read("etc/rackwright/nfs/ganesha.conf")) == has_left

    def test_clients_that_cannot_be_listed_are_not_shut_out(self, host):
        assert not host.run(
            "services/nfs/scripts/exports.sh", tools="find() { false; }", then="reload_exports"
        ).succeeded
        assert host.read("etc/rackwright/nfs/ganesha.conf") == "as it was"

    def test_the_provisioner_stays_if_the_claims_cannot_be_listed(self, host):
        tools = """need_helper() { :; }; in_cluster() { "$@"; }
            kube() { [[ $1 != get ]] && echo "$*" >>ROOT/calls; }"""
        assert (
            "cannot list its claims"
            in host.run("services/nfs/scripts/remove.sh", tools=tools, SPACE="s", CLASS="c").said
        )
        assert host.read("calls") == ""


class TestLibvirt:
    RECORD = "var/lib/libvirt/rackwright/uuid-1.pool"
    VIRSH = """virsh() {
        [[ " FAILING " != *" $1 "* ]] || return 1
        case $1 in
          list) echo uuid-1 ;; domstate) echo running ;; pool-list) echo 'default  ' ;;
          vol-list) echo ' guest-uuid-1  /images/guest-uuid-1' ;;
          destroy | undefine | vol-delete) echo "$1" >>ROOT/calls ;;
        esac
      }"""

    @pytest.mark.parametrize(
        ("failing", "done"),
        [
            ("", "destroy undefine vol-delete"),
            ("list dominfo", ""),
            ("pool-list vol-info", "destroy undefine"),
            ("vol-list vol-info", "destroy undefine"),
        ],
    )
    def test_what_libvirt_cannot_show_is_not_taken_for_gone(self, host, failing, done):
        host.write({self.RECORD: "default\n"})
        values = {"NODE": "guest", "HYPERVISOR": "metal", "DOMAIN": "guest", "UUID": "uuid-1"}
        outcome = host.run(
            "clouds/libvirt/scripts/delete.sh", tools=self.VIRSH.replace("FAILING", failing), **values
        )
        assert outcome.succeeded == (not failing)
        assert host.read("calls").split() == done.split()
        assert host.has(self.RECORD) == bool(failing)

    def test_an_uplink_whose_addresses_cannot_be_read_joins_no_bridge(self, host):
        host.write({"sys/class/net/eth1/mtu": "1500"})
        tools = "ensure_packages() { :; }; virsh() { :; }; ip() { false; }"
        values = {"PREPARE": "true", "FAMILY": "debian", "OPEN_VSWITCH": "false", "HUGEPAGES_MB": "0"}
        outcome = host.run(
            "clouds/libvirt/scripts/hypervisor.sh", tools=tools, BRIDGE="br0", UPLINK="eth1", **values
        )
        assert "ip -o address show" in outcome.said
        assert not host.has("etc/systemd")


class TestCertificates:
    def test_no_backup_is_put_over_accounts_that_cannot_be_listed(self, host):
        host.write({"var/lib/certbot/account/live/site": ""})
        outcome = host.run(
            "services/certificates/scripts/backup.sh",
            tools="find() { false; }",
            then="! is_empty || echo overwritten",
            SOURCE="/var/lib/certbot",
        )
        assert (outcome.succeeded, "overwritten" in outcome.said) == (False, False)

    def test_a_certificate_whose_key_is_empty_is_not_delivered(self, host):
        host.write(
            {
                "var/bot/certificates/site": "DIRECTORY=private LIVE=ROOT/var/bot/live TO_MINION=false",
                "var/bot/undelivered/site": "",
                **{f"var/bot/live/{name}.pem": "new" for name in ("cert", "chain", "fullchain")},
                "var/bot/live/privkey.pem": "",
                "etc/ssl/rackwright/site/cert.pem": "working",
            }
        )
        outcome = host.run(
            "services/certificates/scripts/renew.sh", tools="set +e; strict() { :; }", FOLDER="/var/bot"
        )
        assert "privkey.pem is missing or empty" in outcome.said
        assert host.read("etc/ssl/rackwright/site/cert.pem") == "working"


class TestEndpoints:
    def test_haproxy_keeps_its_servers_if_a_list_cannot_be_read(self, host):
        host.write(
            {
                "etc/haproxy/haproxy.cfg": "as it was",
                "etc/rackwright/haproxy.d/6443/00-head": "listen",
                "etc/rackwright/haproxy.d/6443/10-control/unreadable": "",
            }
        )
        tools = "haproxy() { :; }; pidof() { :; }; journalctl() { :; }"
        assert not host.run(
            "cluster/endpoints/scripts/haproxy-shares.sh", tools=tools, then="load_shares"
        ).succeeded
        assert host.read("etc/haproxy/haproxy.cfg") == "as it was"

    def test_the_settings_of_a_stopped_keepalived_come_back(self, host):
        config = "etc/keepalived/keepalived.conf"
        host.write({config: "the site's"})
        tools = """installed() { true; }; ensure_packages() { :; }; ip() { echo 2: eth0; }
            systemctl() { [[ $1 != is-active ]]; }"""
        values = {"OWN": "192.0.2.11", "PORT": "6443", "HEALTH_PATH": "", "SHARED": "192.0.2.9"}
        for _ in range(2):
            assert host.run(
                "cluster/endpoints/scripts/keepalived.sh", tools=tools, EVERYONE=["192.0.2.11"], **values
            ).succeeded
        assert "vrrp_instance" in host.read(config)
        assert host.run(then="source /etc/rackwright/release.d/60-keepalived").succeeded
        assert host.read(config) == "the site's"
