"""How `status` reads a state, asks a host, and words its edits."""

import json
import lzma
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from openstack.exceptions import NotFoundException

from rackwright.cli.status import declared, report
from rackwright.cli.status.live import probe_for
from rackwright.cli.status.power import power_of
from rackwright.cli.status.repairs import Repairs
from rackwright.cli.status.settings import Setting
from rackwright.config import ConfigError
from rackwright_controller.facts import Unknown
from rackwright_controller.status.advice import Replace, Restore, advise
from rackwright_controller.status.kubernetes import KubeadmProbe
from rackwright_controller.status.model import Node, Observation
from rackwright_controller.status.replies import Replies, script
from rackwright_controller.status.swarm import SwarmProbe

RELEASED = Path(__file__).parents[1] / "released"
WORKER = Node("w1", "lab", "general", "workers")


def released(name):
    return json.loads(lzma.decompress((RELEASED / f"{name}.json.xz").read_bytes()))["state"]["deployment"][
        "resources"
    ]


def state_of(**changes):
    record = {
        "name": "w1",
        "cloud": "lab",
        "group": "general",
        "role": "workers",
        "id": "id",
        "address": "192.0.2.1",
        "is_given": False,
        "generation": 1.0,
        "replace": 0.0,
        "access": {"ssh_config": "", "known_hosts": ""},
    }
    urn = "urn:pulumi:dev::rackwright::pulumi:index:Stash::lab-w1:node"
    return [{"urn": urn, "type": "pulumi:index:Stash", "outputs": {"input": record | changes}}]


def output_of(commands, seconds=60):
    run = subprocess.run(
        ["bash"], input=script(commands, seconds), text=True, capture_output=True, check=True
    )
    return run.stdout


def replying(**texts):
    """Replies with these texts. Every other one is missing."""
    return Replies(output_of({name: f"cat <<'END'\n{text}\nEND" for name, text in texts.items()}))


def test_each_command_succeeds_or_fails_on_its_own():
    commands = {
        "quoted": "echo \"it's\" '$(two)'; echo a warning >&2",
        "empty": "true",
        "failed": "echo half; echo first >&2; echo the cause >&2; false; echo more",
        "piped": "false | cat",
    }
    replies = Replies(output_of(commands))
    assert [replies.read(name, str) for name in commands] == [
        "it's $(two)",
        "",
        Unknown("the cause"),
        Unknown("its command exited with 1"),
    ]


def test_a_command_that_hangs_is_unknown():
    assert Replies(output_of({"slow": "sleep 600"}, 1)).read("slow", str) == Unknown(
        "there was no answer in time"
    )


def test_a_reply_that_is_cut_off_or_garbled_is_unknown():
    output = output_of({"number": "echo 123456789"}).strip()
    assert Replies(output).read("number", int) == 123456789
    assert isinstance(Replies(output).read("number", lambda text: json.loads(text)["items"]), Unknown)
    for length in range(len(output)):
        assert isinstance(Replies(output[:length]).read("number", int), Unknown)


def test_a_kubeadm_control_node_is_read():
    on_w1 = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "k", "operator": "In", "values": ["w1"]}]}]}
    volume = {
        "claimRef": {"namespace": "shop", "name": "ledger"},
        "local": {"path": "/var/ledger"},
        "nodeAffinity": {"required": on_w1},
    }
    nodes = [
        {
            "metadata": {"name": name},
            "spec": {"unschedulable": name == "m1"},
            "status": {"conditions": [{"type": "Ready", "status": status}]},
        }
        for name, status in (("m1", "True"), ("w1", "Unknown"))
    ]
    volumes = [{"spec": volume, "status": {"phase": phase}} for phase in ("Bound", "Released")]
    seen = KubeadmProbe(is_control=True).read(
        replying(
            services="LoadState=loaded\nActiveState=inactive\n\nLoadState=loaded\nActiveState=active",
            membership="joined",
            version="Kubernetes v1.34.3",
            disks="Use% Mounted on\n 12% /\n100% /var",
            certificates="/a.crt\nnotAfter=Jan  5 10:00:00 2028 GMT",
            nodes=json.dumps({"items": nodes}),
            volumes=json.dumps({"items": volumes}),
        )
    )
    assert (seen.stopped_services, seen.membership, seen.version) == (["containerd"], "member", "1.34.3")
    assert (seen.full_disks, seen.expiries[0].when) == (["/var"], datetime(2028, 1, 5, 10, tzinfo=UTC))
    assert seen.view.states == {"m1": "ready,cordoned", "w1": "not-ready"}
    assert seen.view.local_volumes == {"w1": ["shop/ledger (at /var/ledger)"]}


@pytest.mark.parametrize("probe", [KubeadmProbe(is_control=True), SwarmProbe(is_control=True)])
def test_an_empty_answer_is_unknown(probe):
    seen = probe.read(replying(services="", nodes="", version="", info=""))
    assert {type(each) for each in (seen.stopped_services, seen.view, seen.version, seen.membership)} == {
        Unknown
    }


def test_a_swarm_manager_is_read():
    nodes = [
        {
            "Spec": {"Labels": {"rackwright.node": "w1"}, "Availability": "drain"},
            "Status": {"State": state},
        }
        for state in ("down", "ready", "down")
    ]
    info = {"ServerVersion": "26.1.5", "Swarm": {"LocalNodeState": "locked"}}
    seen = SwarmProbe(is_control=True).read(replying(info=json.dumps(info), nodes=json.dumps(nodes)))
    assert (seen.membership, seen.version, seen.view.states) == ("locked", "26.1.5", {"w1": "ready,drain"})


def test_a_distribution_can_bring_its_own_probe(tmp_path):
    own = tmp_path / "probe.sh"
    own.write_text(
        "probe() { false; echo version 7 $unset; echo quorum; echo node w1 ready; expiries /none; }\n"
    )
    (target,) = declared.parse(state_of(probe=[str(own)]), {}).targets
    probe = probe_for(target)
    seen = probe.read(Replies(output_of({"probe": probe.commands()["probe"]})))
    assert (seen.membership, seen.version, seen.view.states) == ("member", "7", {"w1": "ready"})


@pytest.mark.parametrize(
    ("name", "kind"), [("kubernetes-0.2.0", "kubeadm"), ("swarm-0.2.0", "swarm"), ("kubespray-0.2.0", "")]
)
def test_a_released_state_names_its_kind_of_probe(name, kind):
    targets = [each for each in declared.parse(released(name), {}).targets if each.node.cluster]
    assert {each.node.probe for each in targets} == {kind}
    assert all(probe_for(each).commands() for each in targets)


def test_a_kubespray_node_is_found_under_its_name_in_the_inventory():
    (target,) = declared.parse(state_of(probe=[], probe_kind="kubespray", role="control"), {}).targets
    name = f"{target.node.cloud}-{target.node.name}"
    node = {
        "metadata": {"name": name},
        "spec": {},
        "status": {"conditions": [{"type": "Ready", "status": "True"}]},
    }
    on_it = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "k", "operator": "In", "values": [name]}]}]}
    volume = {"claimRef": {"namespace": "shop", "name": "ledger"}, "local": {"path": "/var/ledger"}}
    volumes = [{"spec": volume | {"nodeAffinity": {"required": on_it}}, "status": {"phase": "Bound"}}]
    replies = replying(nodes=json.dumps({"items": [node]}), volumes=json.dumps({"items": volumes}))
    view = probe_for(target).read(replies).view
    assert view.is_ready(target.node.name)
    assert view.local_volumes == {target.node.name: ["shop/ledger (at /var/ledger)"]}


def test_a_record_names_its_kind_of_probe():
    (target,) = declared.parse(state_of(probe=[], probe_kind="swarm"), {}).targets
    assert isinstance(probe_for(target), SwarmProbe)


@pytest.mark.parametrize(
    ("pool", "is_pending"),
    [
        ({}, False),
        ({"generation": 1, "replace": ["w2"]}, False),
        ({"Generation": "2"}, True),
        ({"replace": "w1"}, True),
        ({"replace": ["w1"]}, True),
        ({"replace": {"w1": 1}}, True),
    ],
)
def test_a_replacement_that_the_config_asks_for_is_noticed(pool, is_pending):
    (target,) = declared.parse(state_of(), {"rackwright:pools": {"objectValue": {"general": pool}}}).targets
    assert target.node.is_replacement_pending == is_pending


@pytest.mark.parametrize(
    ("pool", "ending"),
    [
        ({}, "--path pools.general.replace.w1 1"),
        ({"replace": ["w2"]}, "--path 'pools.general.replace[1]' w1"),
        ({"replace": "w2"}, "Change pools.general.replace to {w2: 1, w1: 1}"),
        (None, "Give general replace.w1 = 1"),
    ],
)
def test_an_edit_fits_the_config_as_it_is_written(pool, ending):
    (line,) = Repairs(Setting("", {"pools": {"general": pool}}), None).lines(Replace(WORKER, ""))
    assert line.endswith(ending)


def test_a_restore_adds_only_what_the_config_lacks():
    control = [Node(name, "lab", "control", "control") for name in ("m1", "m2")]
    config = {"controlPlane": {"generation": 2, "force": {"m1": ["unreachable"], "m2": ["volumes"]}}}
    lines = Repairs(Setting("", config), "prod").lines(Restore(control, False, control, ""))
    assert [line.removeprefix("pulumi config set --stack=prod --plaintext --path ") for line in lines] == [
        "controlPlane.restore latest",
        "'controlPlane.force.m2[1]' unreachable",
    ]


def test_the_report_prints_an_edit_only_for_a_node_that_is_given_up():
    stated = declared.parse(state_of(), {"rackwright:pools": {"objectValue": {"general": {}}}})
    seen = {stated.targets[0].node: Observation("silent")}
    gentle, final = (
        report.render(advise(seen, {}, lost, datetime.now(UTC)), stated, None) for lost in ([], ["w1"])
    )
    assert ("--lost NODE" in gentle, "pulumi config set" in gentle) == (True, False)
    assert "Replacing w1 loses all that is on its root disk." in final
    assert final.endswith("  pulumi config set --plaintext --path pools.general.replace.w1 1")


def test_an_unknown_node_cannot_be_given_up(monkeypatch):
    monkeypatch.setattr(declared, "read", lambda stack: declared.parse(state_of(), {}))
    with pytest.raises(ConfigError, match="got 'w9', which is none of these: w1"):
        report.status(None, ["w9"])


def cloud_with(status, port):
    def get_server(_):
        if status is None:
            raise NotFoundException
        return SimpleNamespace(status=status)

    return SimpleNamespace(
        compute=SimpleNamespace(get_server=get_server), network=SimpleNamespace(find_port=lambda _: port)
    )


def test_a_server_is_gone_only_if_the_login_sees_its_port():
    assert power_of(cloud_with("SHUTOFF", None), "id", ["port"]) == "off"
    assert power_of(cloud_with(None, "port"), "id", ["port"]) == "gone"
    assert isinstance(power_of(cloud_with(None, None), "id", ["port"]), Unknown)
    assert isinstance(power_of(cloud_with("MIGRATING", "port"), "id", ["port"]), Unknown)
