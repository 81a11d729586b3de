"""The files that kubeadm, containerd and the cloud controller get."""

import json
import tomllib

import pytest

from rackwright.distributions.kubeadm.addons import cloud_conf
from rackwright.distributions.kubeadm.containerd import config_toml, hosts_toml
from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import built, declare_stack, refusal


def test_the_users_containerd_settings_join_ours():
    own = {"plugins": {"io.containerd.grpc.v1.cri": {"registry": {"headers": {"X": ['"]\n[evil']}}}}}
    cri = tomllib.loads(config_toml(own))["plugins"]["io.containerd.grpc.v1.cri"]
    assert cri["registry"] == {"config_path": "/etc/containerd/certs.d", "headers": {"X": ['"]\n[evil']}}
    assert cri["containerd"]["runtimes"]["runc"]["options"] == {"SystemdCgroup": True}


def test_a_mirror_with_its_own_api_path_keeps_it():
    for url, own in ("https://m.test", False), ("https://m.test/v2/k8s", True):
        assert tomllib.loads(hosts_toml(url))["host"][url]["override_path"] is own


def test_a_credential_stays_text_in_cloud_conf():
    keys = "auth_url region credential_id ca_certificates insecure subnet_id external_network_id"
    api = dict.fromkeys(keys.split(), "") | {"credential_secret": 'a"b\\c;#\n[Route]'}
    assert cloud_conf(api, {"LoadBalancer": {"lb-provider": "ovn"}}).splitlines() == [
        "[Global]",
        r'application-credential-secret = "a\"b\\c;#\n[Route]"',
        "[LoadBalancer]",
        'lb-provider = "ovn"',
    ]


def test_a_routed_cni_may_send_from_the_pod_range():
    graph = declare_stack(edited(OPENSTACK, {"kubeadm.cni": {"kind": "none", "routed": True}}))
    assert graph["prod-general-1:port"].inputs["allowedAddressPairs"] == [{"ipAddress": "10.244.0.0/16"}]
    assert "prod-control-workers:any-from-10.244.0.0/16" in graph


def cilium(**settings):
    return edited(OPENSTACK, {"kubeadm.cni": {"kind": "cilium", **settings}})


def test_cilium_is_installed_before_any_node_joins_and_only_an_edit_waits_for_it():
    def request(graph):
        return json.loads(graph["prod-control:cilium"].inputs["stdin"])["arguments"]

    first = built(cilium())
    assert "prod-control:cilium" in first.waits_for("prod-general-1:join")
    assert "prod-control:network-policy" not in first
    later = request(declare_stack(cilium(values={"cni": {"exclusive": True}}), first))
    assert later["values"]["cni"] == {"chainingMode": "portmap", "exclusive": True}
    assert (request(first)["waits"], later["waits"]) == (False, True)


def test_cilium_keeps_its_version_until_another_is_named():
    earlier = built(cilium(version="1.19.2"))
    assert "prod-control:cilium" not in declare_stack(cilium(), earlier).changes_since(earlier)
    assert "prod-control:cilium" in declare_stack(cilium(version="v1.20.1"), earlier).changes_since(earlier)
    assert "only one minor release at a time" in refusal(cilium(version="1.21.0"), earlier)


@pytest.mark.parametrize(("before", "after"), [(OPENSTACK, cilium()), (cilium(), OPENSTACK)])
def test_a_cluster_cannot_switch_to_or_from_cilium(before, after):
    assert "cni" in refusal(after, built(before))
