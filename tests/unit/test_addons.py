"""The add-ons of Kubernetes: their order, what an edit reaches, and what is refused."""

import json

import pytest
import yaml

from rackwright.addons.kubernetes.ingress import IngressSettings
from rackwright.addons.kubernetes.metrics_server import MetricsServerSettings
from rackwright.remote.script import source
from rackwright_controller.helm import manifests
from rackwright_lab.build import addons
from tests.unit.configs import EXISTING, OPENSTACK, SWARM, ZONE, edited
from tests.unit.mocks import built, declare_stack, refusal

INGRESS = {"domains": ["www.example.org", "*.apps.example.org"], "allow_from": "0.0.0.0/0"}
CHART = {"chart": "db", "repository": "https://charts.test", "version": "1.2.3"}
OBJECTS = {"objects": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}
WEB = edited(OPENSTACK, {"dns.main": ZONE, "ingress": INGRESS, "metrics_server": True})
ALL = edited(WEB, {"helm.db": CHART, "manifests.app": OBJECTS | {"after": "db"}})


def test_an_addon_waits_for_the_workers_and_is_uninstalled_before_what_it_needs():
    graph = built(ALL)
    for step in "app:release", "app:release:removal":
        assert {"prod-general-2:join", "db:release", "ingress:release"} <= graph.waits_for(step)
    assert "ingress:delivery" in graph.waits_for("ingress:release")


@pytest.mark.parametrize(
    ("edit", "step"),
    [
        ({"helm.db.values": {"size": 2}}, "db:release"),
        ({"helm.db.version": "1.2.4"}, "db:release"),
        ({"manifests.app.urls": "https://files.test/a.yaml"}, "app:release"),
        ({"ingress.image": "traefik:v3.8.0"}, "ingress:release"),
    ],
)
def test_an_edit_upgrades_its_addon_alone(edit, step):
    assert declare_stack(edited(ALL, edit), built(ALL)).changes_since(built(ALL)) == {step: "change"}


def test_a_new_worker_upgrades_no_addon():
    changes = declare_stack(edited(ALL, {"pools.general.count": 3}), built(ALL)).changes_since(built(ALL))
    assert [name for name in changes if ":release" in name] == []


def test_an_edited_file_of_a_chart_upgrades_it(tmp_path):
    (tmp_path / "Chart.yaml").write_text("name: db")
    config = edited(OPENSTACK, {"helm.db.chart": str(tmp_path)})
    earlier = declare_stack(config)
    (tmp_path / ".swap").write_text("")
    assert declare_stack(config, earlier).changes_since(earlier) == {}
    (tmp_path / "values.yaml").write_text("a: 1")
    assert declare_stack(config, earlier).changes_since(earlier) == {"db:release": "change"}


def test_a_folder_of_manifests_is_read_in_order(tmp_path):
    for name in "b.yaml", "a.json", "notes.txt":
        (tmp_path / name).write_text(json.dumps({"kind": name}))
    graph = declare_stack(edited(OPENSTACK, {"manifests.app.objects": {"file": str(tmp_path)}}))
    texts = json.loads(graph["app:release"].inputs["stdin"])["arguments"]["texts"]
    assert [json.loads(each)["kind"] for each in texts] == ["a.json", "b.yaml"]


def test_the_pools_ports_may_use_a_floating_ip():
    graph = built(WEB)
    (shared,) = graph.outputs["openstack:networking/port:Port", "prod-ingress:endpoint"]["allFixedIps"]
    assert graph["prod-general-1:port"].inputs["allowedAddressPairs"] == [{"ipAddress": shared}]
    assert not built(OPENSTACK)["prod-general-1:port"].inputs.get("allowedAddressPairs")


def test_on_existing_hosts_each_opened_firewall_is_closed_again():
    graph = built(edited(EXISTING, {"dns.main": ZONE, "ingress": INGRESS | {"endpoint": "bastion"}}))
    assert {name for name in graph if ":firewall:ingress" in name} == {
        *(f"racks-{host}:firewall:ingress" for host in ("gate", "brain", "left")),
        *(f"racks-{name}:firewall:ingress:removal" for name in ("bastion", "control", "control-workers")),
    }


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"helm.db": {"chart": "oci://ghcr.io/a/db"}}, "Add the chart's version"),
        ({"helm.db": CHART | {"version": "^1.2"}}, "Give one version"),
        ({"helm.db": {"chart": "db"}}, "There is no db/Chart.yaml"),
        ({"helm.db": CHART | {"username": "me"}}, "Give both username and password"),
        ({"helm.db": CHART | {"after": "app"}}, "wait for each other"),
        ({"helm.db": CHART | {"after": "cache"}}, "after names cache"),
        ({"manifests.db": OBJECTS}, "db"),
        ({"manifests.app.objects": "app.yaml"}, "Give Kubernetes objects as YAML, or {file: path}"),
        ({"ingress.allow_from": None}, "allow_from"),
        ({"ingress.domains": "www.example.com"}, "does not hold www.example.com"),
        ({"ingress.endpoint": {"kind": "octavia", "port": 8443}}, "Leave endpoint.port out"),
        ({"pools.edge": {"size": "small", "count": 1}}, "Set ingress.pool to one of the stack's pools"),
    ],
)
def test_what_cannot_work_is_refused(edit, said):
    assert said in refusal(edited(ALL, edit))


def test_a_swarm_takes_no_addon():
    assert "metrics_server" in refusal(edited(SWARM, {"metrics_server": True}))


def test_objects_reach_helm_as_they_were_written_and_definitions_do_not(tmp_path):
    text = """
    kind: List
    items:
      - {kind: ConfigMap, data: {template: '{{ .Values }}', day: 2027-01-31, operator: = }}
      - {kind: Namespace}
      - {kind: CustomResourceDefinition}
    """
    lasting, others = manifests.split(manifests.objects_in(text, "it"))
    manifests.write_chart(tmp_path, others)
    assert [each["kind"] for each in lasting] == ["Namespace", "CustomResourceDefinition"]
    data = yaml.safe_load((tmp_path / "objects.yaml").read_text())["data"]
    assert data == {"template": "{{ .Values }}", "day": "2027-01-31", "operator": "="}


def test_the_lab_serves_the_images_that_the_library_pins():
    assert IngressSettings.model_fields["image"].default.endswith(addons.TRAEFIK)
    assert MetricsServerSettings().image.endswith(addons.METRICS_SERVER)
    assert addons.KUBE_ROUTER in source("distributions/kubeadm/manifests/kube-router.yaml")
