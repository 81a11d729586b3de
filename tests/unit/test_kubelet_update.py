"""The functions that update a node's kubelet, on a stand-in for kubeadm."""

from tests.unit.sandbox import Sandbox

# Like the real one, this kubeadm makes a backup folder that is named after the current second, and fails if
# it exists. Only `sleep` moves the clock.
TOOLS = """
second=0
sleep() { second=$((second + $1)); }
flock() { "${@:4}"; }
kubeadm() { mkdir "/etc/kubernetes/tmp/kubeadm-kubelet-config-$second"; }
install_kubernetes() { :; }
"""
FLAGS = "var/lib/kubelet/kubeadm-flags.env"


def test_new_settings_are_applied_straight_after_an_upgrade(tmp_path):
    host = Sandbox(tmp_path)
    host.write({"etc/kubernetes/tmp/earlier": "", "var/log/rackwright/kubeadm.log": ""})
    host.write({FLAGS: 'KUBELET_KUBEADM_ARGS="--node-ip=192.0.2.11 --v=2"'})
    outcome = host.run(
        "distributions/kubeadm/scripts/applied.sh",
        tools=TOOLS,
        then="upgrade_kubeadm repository 1.36.8 false ''; apply_kubelet ' --v=4'",
    )
    assert outcome.succeeded, outcome.said
    assert host.read(FLAGS) == 'KUBELET_KUBEADM_ARGS="--node-ip=192.0.2.11 --v=4"\n'
