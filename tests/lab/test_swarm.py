"""One swarm through its life, on hosts whose network carries 1400 bytes. The tests build on each other."""

import copy
from ipaddress import IPv4Address, IPv4Network

import pytest
import yaml

from rackwright_lab.addresses import STRANGER
from tests.lab import swarms
from tests.lab.harness import OPERATORS, await_boot, connects, eventually, host_connects, lab, on_host, run
from tests.lab.swarms import IMAGE, SERVE
from tests.lab.watching import Watch, answers
from tests.lab.zones import new_zone, served

AWKWARD = 'it\'s "$(touch /tmp/ran)" `x`\nsecond line'
COMPOSE = {
    "services": {
        "page": {
            "image": IMAGE,
            "command": SERVE,
            "environment": {"WORD": "${WORD}"},
            "env_file": "../common.env",
            "secrets": ["password"],
            "networks": ["default", "site"],
            "ports": [{"target": 8080, "published": 8080, "mode": "host"}],
            "deploy": {
                "mode": "global",
                "endpoint_mode": "dnsrr",
                "placement": {"constraints": ["node.labels.disk == ssd"]},
            },
        }
    },
    "networks": {"site": {"external": True}},
    "secrets": {"password": {"file": "./password.txt"}},
}


@pytest.fixture(scope="module")
def add_hosts(new_host):
    def add(*names):
        found = {name: new_host(name) for name in names}
        for name in names:
            await_boot(name)
            on_host(name, "ip link set eth0 mtu 1400")
        return found

    return add


@pytest.fixture(scope="module")
def stack(new_stack):
    return new_stack("swarm")


@pytest.fixture(scope="module")
def config(stack, add_hosts, key):
    (stack.folder / "web").mkdir()
    (stack.folder / "web/compose.yaml").write_text(yaml.safe_dump(COMPOSE))
    (stack.folder / "web/password.txt").write_text("hush-file")
    (stack.folder / "common.env").write_text("SHARED=yes\n")
    return {
        "program": "swarm",
        "name": "grid",
        "existing_hosts": {
            "hosts": add_hosts("m1", "m2", "m3", "w1", "w2"),
            "ssh": {"user": "debian", "private_key": {"file": str(key)}},
        },
        "dns": {"main": new_zone("grid.test") | {"components": "workloads"}},
        "swarm": {
            "ingress": {"name": "front", "subnet": "10.11.0.0/24", "gateway": "10.11.0.2"},
            "networks": {
                "site": {
                    "subnet": "10.12.0.0/24",
                    "dynamic_subnet": "10.13.0.0/24",
                    "ip_range": "10.13.0.128/25",
                }
            },
            "drain_timeout_seconds": 60,
        },
        "control_plane": {"nodes": ["m1", "m2", "m3"], "allow_from": OPERATORS},
        "pools": {
            "work": {
                "nodes": ["w1", "w2"],
                "labels": {"disk": "ssd"},
                "rules": {"ports": 8080, "remote": OPERATORS},
            }
        },
        "workloads": {
            "containers": {
                "alpha": {"host": "w1", "image": IMAGE, "command": SERVE, "environment": {"WORD": AWKWARD}},
                "beta": {"host": "w2", "image": IMAGE, "command": SERVE, "address": "10.12.0.50"},
            },
            "stacks": {
                "web": {"compose": {"file": "web/compose.yaml"}, "secret_environment": {"WORD": AWKWARD}}
            },
        },
    }


def apply(stack, config, **options):
    stack.configure(config)
    return stack.up(**options)


def address_of(config, host):
    return config["existing_hosts"]["hosts"][host]["address"]


def test_three_managers_and_two_workers(stack, config):
    said = apply(stack, config)
    assert swarms.roles("m2") == dict.fromkeys(["m1", "m2", "m3"], "manager") | {
        "w1": "worker",
        "w2": "worker",
    }
    nodes, status = swarms.nodes("m2"), stack.outputs()["status"]
    assert status["id"] == swarms.swarm_id("m3")
    assert status["workers"] == {
        n: {"id": nodes[n]["ID"], "address": address_of(config, n)} for n in ("w1", "w2")
    }
    assert sorted(status["managers"]) == ["m1", "m2", "m3"]
    assert nodes["m3"]["ManagerStatus"]["Addr"] == f"{address_of(config, 'm3')}:2377"
    assert [nodes[name]["Spec"]["Availability"] for name in ("m1", "w1")] == ["drain", "active"]
    assert nodes["w1"]["Spec"]["Labels"]["disk"] == "ssd"
    assert "SWMTKN" not in said + stack.pulumi("stack", "export", "--show-secrets")
    for host in "m1", "m2", "w1":
        assert "SWMTKN" not in on_host(host, "journalctl -o cat; cat /var/log/rackwright/*")


def test_containers_reach_each_other_by_name_at_their_addresses(stack, config):
    containers = stack.outputs()["containers"]
    assert containers["beta"] == {
        "fqdn": "beta.grid.test",
        "address": "10.12.0.50",
        "network": "site",
        "host": "w2",
        "host_address": address_of(config, "w2"),
    }
    for name, each in containers.items():
        link = on_host(each["host"], f"docker exec {name} ip address show eth0")
        assert f" {each['address']}/24 " in link
        assert "mtu 1350" in link
        assert served(each["fqdn"], "A") == [each["address"]]
        assert f"{each['address']} {each['fqdn']} " in on_host("m1", "cat /etc/rackwright/workloads.hosts")
    assert swarms.fetches_ten_mb("w1", "alpha", "beta.grid.test")
    assert swarms.fetches_ten_mb("w2", "beta", "alpha.grid.test")
    assert on_host("w1", "docker exec alpha sh -c 'echo \"$WORD\"'") == AWKWARD


def test_the_ingress_network_is_the_users_and_carries_large_transfers():
    ingress = swarms.network("m1", "front")
    assert ingress["Ingress"]
    assert ingress["IPAM"]["Config"] == [{"Subnet": "10.11.0.0/24", "Gateway": "10.11.0.2"}]
    inside = "nsenter --net=/run/docker/netns/ingress_sbox"
    link = on_host("w1", f"{inside} ip address show eth0")
    assert "mtu 1350" in link
    on_host(
        "w1", f"head -c 10000000 /dev/urandom >/srv/big; systemd-run {inside} python3 -m http.server -d /srv"
    )
    url = f"http://{link.split('inet ')[1].partition('/')[0]}:8000/big"
    eventually(lambda: on_host("w2", f"{inside} curl -sm 10 {url} | wc -c") == swarms.TEN_MB, 30)


def test_a_compose_file_runs_with_its_files_on_the_dynamic_subnet(stack):
    task = swarms.running("w1", "web_page")
    assert on_host(
        "w1", f"docker exec {task} sh -c 'echo $SHARED; cat /run/secrets/password; echo \"$WORD\"'"
    ) == (f"yes\nhush-file{AWKWARD}")
    own = on_host("w1", f"docker inspect -f '{{{{.NetworkSettings.Networks.site.IPAddress}}}}' {task}")
    assert IPv4Address(own) in IPv4Network("10.13.0.128/25")
    assert swarms.network("m1", "web_default")["Options"]["com.docker.network.driver.mtu"] == "1400"
    assert swarms.fetches_ten_mb("w1", task, "beta.grid.test")
    assert "hush-file" not in stack.state_in_clear()
    on_host("m1", "test ! -e /tmp/ran; ! grep -rqs hush-file /run/tmp.*")


def test_only_members_reach_the_swarms_ports(config):
    manager, worker = address_of(config, "m1"), address_of(config, "w1")
    assert host_connects("w2", manager, 2377)
    assert host_connects("w2", worker, 7946)
    assert not any(connects(manager, port) for port in (2376, 2377, 7946))
    assert connects(worker, 8080)
    assert not connects(worker, 8080, STRANGER)


def test_a_second_up_changes_nothing(stack):
    assert stack.changes() == {}


@pytest.mark.long
def test_a_network_in_use_is_named_and_left_alone(stack, config):
    before, changed = swarms.network("m1", "site")["Id"], copy.deepcopy(config)
    changed["swarm"]["networks"]["site"]["mtu"] = 1300
    said = apply(stack, changed, fails=True)
    assert "the container at 10.12.0.50 on w2" in said
    assert "the service web_page" in said
    apply(stack, config)
    assert swarms.network("m1", "site")["Id"] == before
    assert swarms.fetches_ten_mb("w1", "alpha", "beta.grid.test")


@pytest.mark.long
def test_addresses_stay_when_containers_come_go_and_move(stack, config):
    containers, before = config["workloads"]["containers"], stack.outputs()["containers"]
    # Three addresses for three names, which therefore collide.
    config["swarm"]["networks"]["tiny"] = {"subnet": "10.14.0.0/29", "ip_range": "10.14.0.4/31"}
    for each in containers.values():
        each["network"] = "site"
    containers |= {name: {"host": "w1", "network": "tiny"} for name in ("aa", "bb", "cc")}
    untouched = swarms.running("w2", "beta")
    apply(stack, config)
    first = {name: each["address"] for name, each in stack.outputs()["containers"].items()}
    assert {first[name] for name in ("aa", "bb", "cc")} == {"10.14.0.2", "10.14.0.3", "10.14.0.6"}
    assert f"{first['aa']} aa.grid.test" in on_host("w2", "docker exec beta cat /etc/hosts")

    del containers["aa"]
    containers["alpha"]["host"] = "w2"
    apply(stack, config)
    containers["dd"] = {"host": "w1", "network": "tiny"}
    apply(stack, config)
    first["dd"] = first.pop("aa")
    assert {name: each["address"] for name, each in stack.outputs()["containers"].items()} == first
    assert first["alpha"] == before["alpha"]["address"]
    assert not swarms.running("w1", "alpha")
    assert swarms.running("w2", "beta") == untouched
    assert swarms.fetches_ten_mb("w1", swarms.running("w1", "web_page"), "alpha.grid.test")


@pytest.mark.long
def test_what_does_not_stay_up_is_reported(stack, config):
    broken = copy.deepcopy(config)
    crash = {"image": IMAGE, "command": "sh -c 'echo no database; exit 3'"}
    compose = {"services": {"crash": crash | {"deploy": {"endpoint_mode": "dnsrr"}}}}
    broken["workloads"]["containers"]["crash"] = crash | {"host": "w1", "network": "site"}
    broken["workloads"]["stacks"]["bad"] = {"compose": yaml.safe_dump(compose), "timeout_seconds": 10}
    stack.configure(broken)
    said = stack.up("--continue-on-error", fails=True)
    assert "no database" in said
    assert "these services do not stay up: bad_crash" in said
    apply(stack, config)
    assert on_host("m1", "docker stack ls --format '{{.Name}}'") == "web"
    assert not on_host("w1", "docker ps -aq --filter name=^crash")


@pytest.mark.long
def test_the_tls_api_opens_to_its_client_alone(stack, config, tmp_path):
    config["swarm"]["tls_api"] = True
    config["control_plane"]["endpoint"] = {"kind": "external", "address": address_of(config, "m3")}
    apply(stack, config)
    for name, text in stack.outputs()["docker_certificates"].items():
        (tmp_path / name).write_text(text)
    ask = ["curl", "-sS", "--noproxy", "*", "--cacert", tmp_path / "ca.pem"]
    url = f"https://{address_of(config, 'm3')}:2376/swarm"
    assert swarms.swarm_id("m1") in run(
        *ask, "--cert", tmp_path / "cert.pem", "--key", tmp_path / "key.pem", url
    )
    run(*ask, url, fails=True)
    assert not connects(address_of(config, "m3"), 2376, STRANGER)
    del config["swarm"]["tls_api"], config["control_plane"]["endpoint"]
    apply(stack, config)
    assert ":2376" not in on_host("m3", "ss -ltn")


@pytest.mark.long
def test_settings_that_docker_refuses_leave_it_running(stack, config):
    config["swarm"]["daemon_configuration"] = {"no-such-key": 1}
    assert "refuses its new settings, and runs with the old ones" in apply(stack, config, fails=True)
    del config["swarm"]["daemon_configuration"]
    apply(stack, config)
    eventually(lambda: set(swarms.roles("m1").values()) == {"manager", "worker"})
    eventually(lambda: swarms.fetches_ten_mb("w1", swarms.running("w1", "web_page"), "beta.grid.test"))


@pytest.fixture
def outages(config):
    with Watch(lambda: answers([address_of(config, "w2")], 8080)) as watch:
        yield watch.faults


def test_two_managers_leave_and_the_third_keeps_the_swarm(stack, config, outages):
    swarm = swarms.swarm_id("m1")
    on_host("m1", "echo 42 | docker config create ledger -")
    config["control_plane"]["nodes"] = ["m3"]
    apply(stack, config)
    assert swarms.roles("m3") == {"m3": "manager", "w1": "worker", "w2": "worker"}
    assert [swarms.state(host) for host in ("m1", "m2")] == ["inactive", "inactive"]
    assert swarms.swarm_id("m3") == swarm
    assert swarms.config_text("m3", "ledger") == "42"
    assert "rackwright-turn" not in on_host("m3", "docker config ls")
    assert outages == []


@pytest.mark.long
def test_five_three_and_one_manager_with_a_service_running(stack, config, add_hosts, outages):
    task, swarm = swarms.running("w2", "web_page"), swarms.swarm_id("m3")
    inventory = config["existing_hosts"]["hosts"]

    def resize(*managers):
        config["control_plane"]["nodes"] = list(managers)
        apply(stack, config)
        assert swarms.roles(managers[-1]) == dict.fromkeys(managers, "manager") | {
            "w1": "worker",
            "w2": "worker",
        }
        assert swarms.swarm_id(managers[-1]) == swarm
        assert sorted(stack.outputs()["status"]["managers"]) == list(managers)

    inventory |= add_hosts("m4", "m5")
    resize("m1", "m2", "m3", "m4", "m5")
    # One that works goes, and one that is dead.
    lab("host", "kill", "m2")
    del inventory["m1"], inventory["m2"]
    resize("m3", "m4", "m5")
    assert swarms.state("m1") == "inactive"
    resize("m5")
    assert swarms.running("w2", "web_page") == task
    assert outages == []


@pytest.mark.long
def test_a_worker_stays_if_its_service_has_nowhere_to_go(stack, config):
    create = "docker service create -q --name tied --endpoint-mode dnsrr --stop-grace-period 1s"
    on_host("m5", f"{create} --constraint node.labels.rackwright.node==w1 {IMAGE} sleep 86400")
    config["pools"]["work"]["nodes"] = ["w2"]
    containers = config["workloads"]["containers"]
    for name in "dd", "bb", "cc":
        del containers[name]
    del config["swarm"]["networks"]["tiny"]
    assert "it stays, since these services do not come up on other nodes: tied" in apply(
        stack, config, fails=True
    )
    eventually(lambda: swarms.running("w1", "tied"))
    on_host("m5", "docker service update -q --constraint-rm node.labels.rackwright.node==w1 tied")
    apply(stack, config)
    assert swarms.roles("m5") == {"m5": "manager", "w2": "worker"}
    assert swarms.running("w2", "tied")
    assert "tiny" not in on_host("m5", "docker network ls")


def test_destroy_ends_the_swarm_and_its_containers(stack, config):
    stack.destroy()
    for host in config["control_plane"]["nodes"][0], "w2":
        assert swarms.state(host) == "inactive"
        assert not on_host(host, "docker ps -q; ls /etc/rackwright/*.hosts 2>/dev/null || true")
    assert served("beta.grid.test", "A") == []
