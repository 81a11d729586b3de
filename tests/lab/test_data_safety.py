"""No edit, fault or piece of advice loses the data that is planted in a small kubeadm cluster.

Each test leaves the cluster usable. Those that change it for good come last.
"""

import json

import pytest

from tests.lab import stores
from tests.lab.harness import OPERATORS, VERSION, eventually, on_host, server_ids
from tests.lab.outages import control_plane_stopped, stop_control_plane, stopped

pytestmark = pytest.mark.heavy

CONTROL = "safe-control-1"
BACKUPS = "safe-control"
ELSEWHERE = "192.0.2.77/32"
"""A CIDR that the operator is not in."""
RESTORE = {"control_plane.generation": 2, "control_plane.restore": "latest"}
SHRINK = {"pools.general.count": 1}
HOLDS_THE_CLAIM = "holds the data of these claims: default/ledger"
CONFIG = {
    "name": "safe",
    "openstack": {"image": "debian-12"},
    "kubeadm": {"version": VERSION, "drain_timeout_seconds": 60},
    "control_plane": {"size": "m1.medium", "count": 1, "allow_from": OPERATORS},
    "pools": {
        "general": {
            "size": "m1.small",
            "count": 2,
            "volumes": {"data": {"size_gb": 1, "mount": "/srv/data", "delete_with_node": True}},
        }
    },
}


class Cluster:
    """The stack, with data in etcd, on general-1's data volume and in a claim on general-2's root disk."""

    def __init__(self, stack, cloud):
        self.stack, self._cloud = stack, cloud
        stack.start_pod("web", "general-1", "sleep", "86400")
        stack.kubectl("create", "configmap", "ledger", "--from-literal=balance=42")
        stack.claim_volume("ledger", "general-2")
        on_host("safe-general-1", "echo 43 >/srv/data/balance; sync")
        on_host("safe-general-2", "mkdir -p /tmp/ledger; echo 44 >/tmp/ledger/balance")
        self.servers = self.servers_now()

    def servers_now(self):
        return server_ids(self._cloud, "safe-")

    def take_changes(self):
        """Returns the names of the servers that came, went or were replaced, and accepts that."""
        earlier, self.servers = self.servers, self.servers_now()
        return sorted(name for name in earlier | self.servers if earlier.get(name) != self.servers.get(name))

    def refusal(self, edits):
        """Returns what `up` says of the edits. It must fail, and touch no machine."""
        with self.stack.edited(edits):
            said = self.stack.up(fails=True)
        assert self.take_changes() == [], said[-3000:]
        return said

    def assert_whole(self):
        """Every node is in service, and the planted data reads back."""
        stack = self.stack
        assert self.take_changes() == []
        eventually(lambda: stack.ready_nodes() == sorted(self.servers), 240)
        assert [name for name, node in stack.nodes().items() if node["spec"].get("unschedulable")] == []
        assert stack.kubectl("get", "configmap", "ledger", "-o", "jsonpath={.data.balance}") == "42"
        assert on_host("safe-general-1", "cat /srv/data/balance") == "43"
        if "general-2" in self.servers:
            assert on_host("safe-general-2", "cat /tmp/ledger/balance") == "44"
        eventually(lambda: stack.nodes_running("web"))
        for component in "kube-scheduler", "kube-controller-manager":
            self._await_leader(component)

    def _await_leader(self, component):
        """After an outage of the API, the kubelet waits for up to five minutes before it restarts these."""
        query = "get", "lease", component, "--namespace=kube-system", "-o", "jsonpath={.spec.renewTime}"
        earlier = self.stack.kubectl(*query)
        eventually(lambda: self.stack.kubectl(*query) != earlier, 360)

    def assert_whole_after_up(self):
        """With the config put back, `up` passes and changes no machine."""
        eventually(self.stack.nodes, 240)
        self.stack.up()
        self.assert_whole()


@pytest.fixture(scope="module")
def cluster(new_stack, cloud):
    stack = new_stack("safe")
    stack.configure(CONFIG)
    stack.up()
    return Cluster(stack, cloud)


@pytest.fixture(scope="module")
def backup(site):
    """The settings of a store that is empty at first."""
    with stores.s3("safe", {"KEY"}) as endpoint:
        yield stores.s3_backup(endpoint, "safe", "KEY", schedule="yearly")


@pytest.fixture(scope="module")
def backed_up(cluster, backup):
    cluster.stack.edit({"control_plane.backup": backup})
    cluster.stack.up()
    assert stores.snapshots(CONTROL, BACKUPS)
    return cluster


def snapshots_opened_by(password):
    command = f"rackwright-backup-{BACKUPS} snapshots --json --password-file /run/password"
    return json.loads(on_host(CONTROL, f"cat >/run/password; {command}", input=password))


def assert_advises_nothing_destructive(said):
    assert "pulumi config set" not in said, said
    assert "dead" not in said, said


@pytest.mark.long
def test_a_restore_from_a_backup_that_the_same_edit_adds_is_refused(cluster, backup):
    with control_plane_stopped(CONTROL):
        assert "cannot be restored" in cluster.refusal(RESTORE | {"control_plane.backup": backup})
    cluster.assert_whole_after_up()


def test_a_restore_of_a_snapshot_that_does_not_exist_is_refused(backed_up):
    with control_plane_stopped(CONTROL):
        said = backed_up.refusal(RESTORE | {"control_plane.restore": "0badc0de"})
    assert "cannot be restored" in said
    assert "0badc0de" in said
    backed_up.assert_whole_after_up()


@pytest.mark.long
def test_a_password_that_is_mistyped_in_a_restore_is_refused_and_is_no_rotation(backed_up, backup):
    with control_plane_stopped(CONTROL):
        for _attempt in range(2):
            said = backed_up.refusal(RESTORE | {"control_plane.backup.password": "hush-bakcup"})
            assert "cannot be restored" in said
    assert snapshots_opened_by(backup["password"])
    with pytest.raises(AssertionError, match="wrong password"):
        snapshots_opened_by("hush-bakcup")
    backed_up.assert_whole_after_up()


@pytest.mark.long
def test_the_old_password_works_until_the_new_one_has_made_a_snapshot(backed_up, backup):
    with control_plane_stopped(CONTROL):
        backed_up.refusal({"control_plane.backup.password": "hush-next"})
    assert snapshots_opened_by(backup["password"])
    backed_up.assert_whole_after_up()


@pytest.mark.long
def test_a_restore_over_a_living_cluster_is_refused(backed_up):
    assert "still serves the cluster that restore would overwrite" in backed_up.refusal(RESTORE)
    backed_up.assert_whole_after_up()


@pytest.mark.long
def test_an_operator_who_is_locked_out_is_told_so_and_cannot_restore(backed_up):
    stack = backed_up.stack
    try:
        with stack.edited({"control_plane.allow_from": ELSEWHERE}):
            stack.up()
            advice = eventually(lambda: stack.status(fails=True))
            assert_advises_nothing_destructive(advice)
            assert "allow_from" in advice
            said = backed_up.refusal(RESTORE)
    finally:
        stack.up()
    assert "does not answer over SSH" in said
    assert "allow_from" in said
    backed_up.assert_whole()
    eventually(stack.status)


@pytest.mark.long
def test_status_names_a_stopped_service_and_how_to_start_it(cluster):
    stack = cluster.stack
    with stopped("safe-general-2", "containerd"):
        eventually(lambda: "general-2" not in stack.ready_nodes(), 180)
        advice = stack.status(fails=True)
    assert_advises_nothing_destructive(advice)
    assert "systemctl start containerd" in advice
    cluster.assert_whole()
    eventually(stack.status)


@pytest.mark.long
def test_a_node_that_is_not_ready_is_kept_for_its_bound_volume(cluster):
    with stopped("safe-general-2", "kubelet"):
        eventually(lambda: "general-2" not in cluster.stack.ready_nodes(), 180)
        assert HOLDS_THE_CLAIM in cluster.refusal(SHRINK)
    cluster.assert_whole_after_up()


@pytest.mark.long
def test_a_pod_with_no_controller_keeps_its_node(cluster):
    stack = cluster.stack
    stack.start_bare_pod("lonely", "general-1", "sleep", "86400")
    stack.kubectl("exec", "lonely", "--", "sh", "-c", "echo 45 >/tmp/balance")
    try:
        said = cluster.refusal({"pools.general.replace": ["general-1"]})
        assert stack.kubectl("exec", "lonely", "--", "cat", "/tmp/balance").strip() == "45"
    finally:
        stack.kubectl("delete", "pod", "lonely", "--ignore-not-found")
    assert "pods have no controller" in said
    assert "default/lonely" in said
    cluster.assert_whole_after_up()


@pytest.mark.long
def test_forcing_a_guard_shows_in_the_review_and_forces_no_other(cluster):
    edits = SHRINK | {
        "control_plane.force": {"general-2": ["drain", "unmanaged-pods"], "general-1": ["volumes"]}
    }
    with cluster.stack.edited(edits):
        lines = cluster.stack.rackwright("review", fails=True).splitlines()
    for node, guard in ("general-2", "drain"), ("general-2", "unmanaged-pods"), ("general-1", "volumes"):
        assert [line for line in lines if node in line and guard in line and "forc" in line.lower()], lines
    assert HOLDS_THE_CLAIM in cluster.refusal(edits)
    cluster.assert_whole_after_up()


@pytest.mark.long
def test_a_misspelt_flag_leaves_the_only_api_server_up(cluster):
    flags = {"apiServer": {"extraArgs": {"event-tll": "17m"}}}
    said = cluster.refusal({"kubeadm.cluster_configuration": flags, "kubeadm.ready_timeout_seconds": 90})
    assert "event-tll" in said.rpartition("Diagnostics:")[2]
    assert cluster.stack.kubectl("get", "--raw=/readyz") == "ok"
    assert "event-tll" not in on_host(CONTROL, "cat /etc/kubernetes/manifests/*")
    cluster.assert_whole_after_up()


@pytest.mark.long
def test_a_flag_with_which_the_only_api_server_cannot_start_is_rolled_back(cluster):
    flags = {"apiServer": {"extraArgs": {"token-auth-file": "/no-such-file"}}}
    said = cluster.refusal({"kubeadm.cluster_configuration": flags, "kubeadm.ready_timeout_seconds": 60})
    assert "It runs with its earlier settings again" in said
    assert cluster.stack.kubectl("get", "--raw=/readyz") == "ok"
    cluster.assert_whole_after_up()


def test_a_node_is_replaced_and_keeps_its_data_volume(cluster):
    cluster.stack.edit({"pools.general.replace": ["general-1"]})
    cluster.stack.up()
    assert cluster.take_changes() == ["general-1"]
    cluster.assert_whole()
    assert cluster.stack.nodes_running("web") == ["general-2"]


def test_the_pool_shrinks_only_once_the_loss_of_a_volume_is_accepted(cluster):
    stack = cluster.stack
    assert HOLDS_THE_CLAIM in cluster.refusal(SHRINK)
    cluster.assert_whole()

    stack.edit(SHRINK | {"control_plane.force": {"general-2": ["volumes"]}})
    stack.up()
    stack.edit({"control_plane.force": None})
    assert cluster.take_changes() == ["general-2"]
    assert sorted(stack.nodes()) == ["control-1", "general-1"]
    cluster.assert_whole()
    assert stack.nodes_running("web") == ["general-1"]


@pytest.mark.long
def test_the_last_worker_stays_while_its_pods_have_nowhere_to_go(cluster):
    said = cluster.refusal({"pools": None})
    assert "nowhere to go" in said
    assert "default/web" in said
    cluster.assert_whole_after_up()


@pytest.mark.long
def test_a_restore_first_saves_the_etcd_and_keys_of_a_survivor(backed_up):
    stack, late = backed_up.stack, "written-after-the-snapshot"
    on_host(CONTROL, f"rackwright-backup-{BACKUPS} now")
    stack.kubectl("create", "configmap", late)
    ca_key_line = on_host(CONTROL, "sed -n 5p /etc/kubernetes/pki/ca.key")
    stop_control_plane(CONTROL)

    stack.edit(RESTORE)
    stack.up()
    stack.edit({"control_plane.restore": None})
    assert backed_up.take_changes() == ["control-1"]
    backed_up.assert_whole()
    assert late not in stack.kubectl("get", "configmaps")

    (saved,) = [each for each in stores.snapshots(CONTROL, BACKUPS) if "before-restore" in each["tags"]]
    on_host(CONTROL, f"rackwright-backup-{BACKUPS} restore {saved['id']} --target /root/saved")
    for text in late, ca_key_line:
        assert on_host(CONTROL, "grep -rlFf - /root/saved", input=text)


@pytest.mark.long
def test_the_variable_still_forces_a_removal(cluster):
    cluster.stack.edit({"pools": None})
    cluster.stack.up(env={"RACKWRIGHT_FORCE_REMOVE": "general-1"})
    assert cluster.take_changes() == ["general-1"]
    assert sorted(cluster.stack.nodes()) == ["control-1"]
