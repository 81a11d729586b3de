"""The security settings: their defaults, what an edit of each reaches, and what is refused."""

import json

import pytest
import yaml

from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import built, declare_stack, refusal

OIDC = {"issuer": "https://login.test/", "client_id": "cluster", "groups": {"admins": "cluster-admin"}}
BARE = edited(OPENSTACK, {"kubeadm": {"secrets_encryption": False, "network_policy": False}})
SPRAY = edited(OPENSTACK, {"program": "kubespray", "name": "spray"})
CONTROL, WORKERS = "prod-control:control:settings", "prod-control:general:settings"
FILE = "/etc/kubernetes/rackwright/files/a.yaml"


def arguments(graph, step):
    return json.loads(graph[step].inputs["stdin"])["arguments"]


def documents(graph):
    return {each["kind"]: each for each in yaml.safe_load_all(arguments(graph, CONTROL)["documents"])}


def api_flags(graph):
    flags = documents(graph)["ClusterConfiguration"]["apiServer"].get("extraArgs", ())
    return [(each["name"], each["value"]) for each in flags]


def with_settings(config, **settings):
    section = "kubespray" if config is SPRAY else "kubeadm"
    return edited(config, {f"{section}.{name}": value for name, value in settings.items()})


def test_a_new_cluster_encrypts_and_enforces_and_stores_that_before_it_exists():
    graph = built(OPENSTACK)
    assert {"prod-control:encryption", "prod-control:network-policy"} <= graph.keys()
    assert "prod-control:safeguards:first" in graph.waits_for("prod-control:found")


def test_the_second_run_reverses_no_dependency_of_the_first():
    """In a run with `--target`, Pulumi fails on such a pair."""
    first = built(OPENSTACK)
    second = declare_stack(OPENSTACK, first)
    for name in first.keys() & second.keys():
        assert [
            each for each in second.waits_for(name) if each in first and name in first.waits_for(each)
        ] == []


def test_network_policy_stays_off_once_it_has_been_turned_off():
    off = declare_stack(with_settings(OPENSTACK, network_policy=False), built(OPENSTACK))
    assert "prod-control:network-policy" not in declare_stack(OPENSTACK, off)


@pytest.mark.parametrize(("registry", "enforces"), [("registry.k8s.io", False), ("docker.io", True)])
def test_a_site_with_mirrors_needs_no_route_to_docker_hub(registry, enforces):
    site = {"registry_mirrors": {registry: "https://mirror.test"}}
    assert ("prod-control:network-policy" in built(edited(OPENSTACK, {"openstack.site": site}))) == enforces


@pytest.mark.parametrize("earlier", [BARE, with_settings(BARE, secrets_encryption=True, network_policy=True)])
def test_without_the_settings_a_cluster_stays_as_it_is(earlier):
    assert declare_stack(OPENSTACK, built(earlier)).changes_since(built(earlier)) == {}


def test_the_api_servers_keep_reading_their_keys_when_encryption_is_turned_off():
    earlier = built(OPENSTACK)
    graph = declare_stack(with_settings(OPENSTACK, secrets_encryption="off"), earlier)
    assert graph.changes_since(earlier) == {"prod-control:encryption": "change"}


def test_turning_encryption_on_renews_the_backup_program_before_a_key_exists():
    config = edited(
        BARE,
        {
            "control_plane.backup": {
                "password": "hush-backup",
                "s3": {"bucket": "b", "access_key_id": "a", "secret_access_key": "hush-s3"},
            }
        },
    )
    graph = declare_stack(with_settings(config, secrets_encryption=True), built(config))
    install = "prod-control:backup:control-1"
    assert graph.changes_since(built(config))[install] == "change"
    assert {install, CONTROL, "prod-control:safeguards"} <= graph.waits_for("prod-control:encryption")
    assert CONTROL in graph.waits_for("prod-control:safeguards")


@pytest.mark.parametrize(
    ("settings", "updated"),
    [
        ({"audit_log": True}, {CONTROL}),
        ({"oidc": OIDC}, {CONTROL}),
        ({"control_plane_files": {"a.yaml": "a: 1"}}, {CONTROL}),
        ({"kubelet_serving_certificates": True}, {CONTROL, WORKERS}),
        ({"hardening": "CIS"}, {CONTROL, WORKERS}),
    ],
)
def test_a_setting_updates_only_the_nodes_that_it_is_for_when_it_comes_and_when_it_goes(settings, updated):
    before = built(OPENSTACK)
    on = declare_stack(with_settings(OPENSTACK, **settings), before)
    off = declare_stack(OPENSTACK, on)
    for changes in on.changes_since(before), off.changes_since(on):
        assert {name for name, change in changes.items() if change == "change"} == updated


def test_an_edit_of_the_groups_restarts_nothing():
    earlier = built(with_settings(OPENSTACK, oidc=OIDC))
    graph = declare_stack(with_settings(OPENSTACK, oidc=OIDC | {"groups": {"all": ["view"]}}), earlier)
    assert graph.changes_since(earlier) == {"prod-control:oidc-groups": "change"}
    assert arguments(graph, "prod-control:oidc-groups")["groups_by_role"] == {"view": ["oidc:all"]}


def test_a_file_changes_the_manifest_of_only_the_program_that_names_it():
    def sections(text):
        named = {"scheduler": {"extraArgs": {"config": FILE}}}
        config = with_settings(OPENSTACK, control_plane_files={"a.yaml": text}, cluster_configuration=named)
        return documents(built(config))["ClusterConfiguration"]

    one, other = sections("a: 1"), sections("a: 2")
    assert [name for name in one if one[name] != other[name]] == ["scheduler"]


def test_the_users_own_flags_win_over_a_default_and_over_the_hardening():
    own = {"encryption-provider-config": "/own", "profiling": "true", "audit-policy-file": "/own"}
    graph = built(
        with_settings(OPENSTACK, hardening="cis", cluster_configuration={"apiServer": {"extraArgs": own}})
    )
    assert [each for each in api_flags(graph) if each[0] in own or "audit" in each[0]] == list(own.items())
    assert "prod-control:encryption" not in graph


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"hardening": "cis", "audit_log": False}, "hardening: cis needs audit_log"),
        ({"oidc": OIDC | {"issuer": "http://login.test"}}, "Give the issuer's https:// URL"),
        ({"oidc": OIDC | {"prefix": "sys"}}, "one of Kubernetes' own users"),
        ({"audit_log": {"policy": {"rules": [{"level": "all"}]}}}, "Give each rule one of these"),
        ({"control_plane_files": {"/etc/passwd": "x"}}, "Give a name without a folder"),
        ({"cni": {"values": {"debug": True}}}, "or add kind: cilium"),
        ({"audit_log": {"policy": {"kind": "policy", "rules": [{"level": "None"}]}}}, "its kind as Policy"),
        ({"cni": {"manifests": "kind:"}}, "Give Kubernetes objects"),
        ({"cni": "none", "network_policy": True}, "Leave out network_policy"),
        ({"secrets_encryption": False, "rotate_encryption_key": "a"}, "there is no key to rotate"),
        (
            {
                "oidc": OIDC,
                "cluster_configuration": {"apiServer": {"extraArgs": {"authentication-config": "/a"}}},
            },
            "Take authentication-config out",
        ),
    ],
)
def test_what_cannot_work_is_refused(settings, said):
    assert said in refusal(with_settings(OPENSTACK, **settings))


def test_server_tls_bootstrap_alone_brings_a_warning():
    graph = built(with_settings(OPENSTACK, kubelet_configuration={"serverTLSBootstrap": True}))
    assert any("Set kubelet_serving_certificates" in each for each in graph.warnings)


def test_kubespray_gets_its_own_variables():
    graph = built(with_settings(SPRAY, hardening="cis", oidc=OIDC, network_policy=True))
    variables = yaml.safe_load(graph.result["inventory"])["all"]["vars"]
    switches = "kube_encrypt_secret_data", "kubernetes_audit", "kube_oidc_auth", "enable_network_policy"
    assert [variables[name] for name in (*switches, "kubelet_rotate_server_certificates")] == [True] * 5
    assert yaml.safe_load(variables["audit_policy_custom_rules"])[-1]["level"] == "Metadata"
    assert "spray-control:oidc-groups" in graph


def test_kubespray_cannot_stop_encrypting_and_takes_no_template():
    assert "Leave it on" in refusal(with_settings(SPRAY, secrets_encryption=False), built(SPRAY))
    assert "as plain text" in refusal(with_settings(SPRAY, oidc=OIDC | {"client_id": "{{ 1 }}"}))
