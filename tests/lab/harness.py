"""Driving the lab and Pulumi the way that a user does."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from rackwright_lab import access
from rackwright_lab.errors import LabError
from tests.unit.configs import edited

ROOT = Path(__file__).parents[2]
LAB = Path(sys.executable).parent / "rackwright-lab"
VERSION = "1.34.3"
RELEASED = "cbd6572"
"""The commit of the first release, whose stacks every later one must open."""
RELEASED_0_2 = "8a62f4e"
"""The commit of release 0.2.0, the last whose cluster steps stored shell programs."""
OPERATORS = "198.51.100.0/24"
_CLAIMABLE = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}


def run(*command, fails=False, env=None, both=False, timeout=1800, **options):
    """Returns stdout, and with `both` or `fails` stderr too."""
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=timeout,
        **options,
    )
    cause = done.stdout.rpartition("Diagnostics:")[2]
    cause = cause if len(cause) < 8000 else f"{cause[:4000]}\n...\n{cause[-4000:]}"
    assert bool(done.returncode) == fails, f"{command}\n{cause}\n{done.stderr[-6000:]}"
    return done.stdout + done.stderr if both or fails else done.stdout


def lab(*arguments, **options):
    return run(LAB, *arguments, **options)


def copy_of_checkout(folder):
    """Copies the checkout into the folder, without its virtualenv, history and caches."""
    return shutil.copytree(ROOT, folder / "copy", ignore=shutil.ignore_patterns(".venv", ".git", ".*cache"))


def shipped_config(name):
    """The config of one of the project's stacks, without the keys' namespace."""
    stored = yaml.safe_load((ROOT / f"Pulumi.{name}.yaml").read_text())["config"]
    return {key.partition(":")[2]: value for key, value in stored.items()}


def run_inline(program, folder, *arguments):
    """Runs one of the programs that use the Automation API, with its stacks in this folder."""
    file, backend = Path(__file__).parent / f"programs/{program}.py", f"PULUMI_BACKEND_URL=file://{folder}"
    return lab("exec", "--", "env", backend, sys.executable, file, *arguments, cwd=folder)


def on_host(name, script, **options):
    """As `host enter` does, whose start would take most of the time of a test that polls."""
    try:
        command = access.on_host(name, ["bash", "-ec", script])
    except LabError as error:
        raise AssertionError(error) from None
    return run(*command, **options).strip()


def await_boot(name):
    eventually(lambda: on_host(name, "test -e /run/cloud-init/result.json && systemctl is-active ssh"))


def eventually(check, seconds=120):
    """Repeats it until it returns something true, and no assertion in it fails."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = check()
            assert found
            return found
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(1)


def connects(address, port, source="0.0.0.0"):
    try:
        socket.create_connection((address, port), 2, (source, 0)).close()
    except OSError:
        return False
    return True


def host_connects(name, address, port):
    return (
        on_host(name, f"timeout 2 bash -c ': </dev/tcp/{address}/{port}' 2>/dev/null && echo yes || true")
        == "yes"
    )


def logins(host):
    return on_host(host, "journalctl -u ssh | grep -c Accepted")


def reboot_at_once(*names):
    for name in names:
        on_host(
            name,
            "touch /run/before-reboot; systemd-run --on-active 8 --timer-property AccuracySec=1ms reboot",
        )
    for name in names:
        eventually(
            lambda name=name: on_host(name, "test ! -e /run/before-reboot && systemctl is-active ssh"), 300
        )


def floating_address(cloud, server):
    """None unless it has one by now."""
    port = cloud.network.find_port(server)
    return port and next((each.floating_ip_address for each in cloud.network.ips(port_id=port.id)), None)


def server_ids(cloud, prefix):
    return {each.name.removeprefix(prefix): each.id for each in cloud.compute.servers(name=f"^{prefix}")}


def new_key(file):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file)
    return file


def inventory(cloud):
    """All that the project holds."""
    listings = {
        "servers": cloud.compute.servers(),
        "server groups": cloud.compute.server_groups(),
        "ports": cloud.network.ports(),
        "networks": cloud.network.networks(),
        "routers": cloud.network.routers(),
        "addresses": cloud.network.ips(),
        "groups": (group for group in cloud.network.security_groups() if group.name != "default"),
        "volumes": cloud.block_storage.volumes(),
        "balancers": cloud.load_balancer.load_balancers(),
        "credentials": cloud.identity.application_credentials(cloud.current_user_id),
    }
    return {kind: sorted(each.id for each in found) for kind, found in listings.items()}


def _pod(name, command):
    container = {"name": name, "image": "registry.k8s.io/busybox:1", "args": list(command)}
    return {
        "metadata": {"labels": {"run": name}},
        "spec": {"containers": [container], "terminationGracePeriodSeconds": 0},
    }


def local_volume(name, node, policy="Retain"):
    """A PersistentVolume in the folder /tmp/NAME on that node's root disk."""
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    spec = _CLAIMABLE | {
        "capacity": {"storage": "1Gi"},
        "hostPath": {"path": f"/tmp/{name}"},
        "persistentVolumeReclaimPolicy": policy,
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
    }
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}


class Stack:
    """The root program, or one from `programs`, in a folder of its own."""

    def __init__(self, folder, name, program, env=None, os_cloud="lab"):
        self.folder, self.name, self.os_cloud = folder, name, os_cloud
        project = yaml.safe_load((ROOT / "Pulumi.yaml").read_text())
        project["runtime"]["options"]["virtualenv"] = sys.prefix
        (folder / "Pulumi.yaml").write_text(yaml.safe_dump(project))
        self.use_program(program)
        (folder / "stacks").symlink_to(ROOT / "stacks")
        self.file = folder / f"Pulumi.{name}.yaml"
        self.env = env or {}
        self.pulumi("stack", "init")

    def use_program(self, program):
        """None stands for the root program."""
        source = Path(__file__).parent / f"programs/{program}.py" if program else ROOT / "__main__.py"
        shutil.copy(source, self.folder / "__main__.py")

    def _command(self, *arguments, env=None):
        env = {"OS_CLOUD": self.os_cloud} | self.env | (env or {})
        variables = [f"{name}={value}" for name, value in env.items()]
        return [LAB, "exec", "--", "env", *variables, *arguments, "--stack", self.name]

    def pulumi(self, *arguments, env=None, **options):
        return run(*self._command("pulumi", *arguments, env=env), cwd=self.folder, **options)

    def configure(self, config, secrets=None):
        document = yaml.safe_load(self.file.read_text())
        document["config"] = {f"rackwright:{key}": value for key, value in config.items()}
        self.file.write_text(yaml.safe_dump(document))
        for path, value in (secrets or {}).items():
            self.pulumi("config", "set", "--secret", "--path", path, input=value)

    def edit(self, edits):
        """By dotted path. None takes a key out."""
        stored = yaml.safe_load(self.file.read_text())["config"]
        self.configure(edited({key.partition(":")[2]: value for key, value in stored.items()}, edits))

    @contextmanager
    def edited(self, edits):
        """Makes the edits, and puts the config back afterwards."""
        config = self.file.read_text()
        self.edit(edits)
        try:
            yield
        finally:
            self.file.write_text(config)

    def up(self, *arguments, **options):
        """Previews and then updates, as `pulumi up` does for a user."""
        return self.pulumi("up", "--yes", *arguments, both=True, **options)

    def up_as_released(self, commit=RELEASED):
        """Runs `pulumi up` with the library and the root program of that commit."""
        old = self.folder / f"released-{commit}"
        if not old.exists():
            old.mkdir()
            run("git", "-C", ROOT, "archive", "-o", old / "all.tar", commit)
            run("tar", "-xf", "all.tar", cwd=old)
        shutil.copy(self.file, old)
        shutil.copy(self.folder / "Pulumi.yaml", old)
        return self.pulumi(
            "up", "--yes", "--skip-preview", "--cwd", old, env={"PYTHONPATH": old / "components"}
        )

    def interrupt_up(self, at, presses=1):
        """Presses Ctrl-C once Pulumi has printed that text."""
        command = self._command("pulumi", "up", "--yes", "--skip-preview")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        said = ""
        with subprocess.Popen(command, cwd=self.folder, start_new_session=True, **pipes) as up:
            for line in up.stdout:
                said += line
                if at in line:
                    break
            assert at in said, said[-6000:]
            for _ in range(presses):
                time.sleep(1)
                os.killpg(up.pid, signal.SIGINT)
            said += up.stdout.read()
        assert up.returncode, said[-6000:]

    def rackwright(self, *arguments, **options):
        return run(*self._command("rackwright", *arguments), cwd=self.folder, **options)

    def status(self, *lost, **options):
        """`lost` are the nodes that the operator gives up."""
        return self.rackwright("status", *(f"--lost={node}" for node in lost), **options)

    def drift(self):
        """The differences that `status` names, sorted. If there are any, it must exit with 3."""
        done = subprocess.run(
            self._command("rackwright", "status", "--json"), cwd=self.folder, capture_output=True
        )
        assert done.stdout, done.stderr.decode()
        report = json.loads(done.stdout)
        assert (done.returncode, report["unchecked"]) == (3 if report["drift"] else 0, []), report
        return sorted(f"{each['subject']}: {each['text']}" for each in report["drift"])

    def repair(self, *lost):
        """Makes the edits that `status` prints, runs one `up`, and returns those edits.

        It waits for them, since a cluster takes up to a minute to notice that a node has stopped.
        """

        def advised():
            said = self.status(*lost, fails=True)
            lines = [line for line in said.splitlines() if line.startswith("  pulumi config set ")]
            assert lines, said
            return list(map(shlex.split, lines))

        edits = eventually(advised, 180)
        for each in edits:
            self.pulumi(*each[1:])
        self.up()
        return {each[-2]: each[-1] for each in edits}

    def rehearse(self, *arguments, **options):
        return lab("up", "--stack", self.name, *arguments, cwd=self.folder, both=True, **options)

    def changes(self):
        """What a preview would do, by the name of each resource."""
        steps = json.loads(self.pulumi("preview", "--json", env={"PULUMI_SKIP_CHECKPOINTS": "true"}))["steps"]
        return {step["urn"].rpartition("::")[2]: step["op"] for step in steps if step["op"] != "same"}

    def outputs(self):
        return json.loads(self.pulumi("stack", "output", "--json", "--show-secrets"))

    def state_in_clear(self):
        """Megabytes of ciphertext hold any short word by chance."""
        return re.sub(r'"ciphertext": "[^"]*"', '"ciphertext": ""', self.pulumi("stack", "export"))

    def destroy(self):
        return self.pulumi("destroy", "--yes", both=True)

    def kubectl(self, *arguments, **options):
        file = self.folder / "kubeconfig"
        if not file.exists():
            file.write_text(self.outputs()["kubeconfig"])
        return lab(
            "exec", "--", "kubectl", "--kubeconfig", file, "--request-timeout=20s", *arguments, **options
        )

    def nodes(self):
        return {
            node["metadata"]["name"]: node
            for node in json.loads(self.kubectl("get", "nodes", "-o", "json"))["items"]
        }

    def ready_nodes(self):
        return sorted(
            name
            for name, node in self.nodes().items()
            if {"type": "Ready", "status": "True"}.items() <= node["status"]["conditions"][-1].items()
        )

    def etcd_members(self, node, pki="/etc/kubernetes/pki/etcd"):
        access = f"--cacert={pki}/ca.crt", f"--cert={pki}/peer.crt", f"--key={pki}/peer.key"
        members = self.kubectl(
            "-n", "kube-system", "exec", f"etcd-{node}", "--", "etcdctl", *access, "member", "list"
        )
        return sorted(line.split(", ")[2] for line in members.splitlines())

    def create(self, *objects):
        self.kubectl("create", "-f", "-", input=yaml.safe_dump_all(objects))

    def start_bare_pod(self, name, node, *command):
        """Starts a pod with no controller, which a drain would delete for good."""
        pod = _pod(name, command)
        pod["metadata"]["name"], pod["spec"]["nodeName"] = name, node
        # A new cluster refuses pods until it has made the default service account.
        eventually(lambda: self.kubectl("get", "serviceaccount", "default"))
        self.create({"apiVersion": "v1", "kind": "Pod", **pod})
        self.kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=120s")

    def start_pod(self, name, node, *command):
        """Starts a pod on that node. A ReplicaSet adopts it, and makes another elsewhere after a drain."""
        self.start_bare_pod(name, node, *command)
        spec = {"selector": {"matchLabels": {"run": name}}, "template": _pod(name, command)}
        self.create({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": name}, "spec": spec})
        owner = "--for=jsonpath={.metadata.ownerReferences[0].kind}=ReplicaSet"
        self.kubectl("wait", owner, f"pod/{name}", "--timeout=120s")

    def deny_ingress(self, name):
        """Creates the NetworkPolicy deny-NAME, which lets nothing reach a pod of `start_pod`."""
        spec = {"podSelector": {"matchLabels": {"run": name}}, "policyTypes": ["Ingress"]}
        head = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
        self.create(head | {"metadata": {"name": f"deny-{name}"}, "spec": spec})

    def stop_pod(self, name):
        """Deletes what `start_pod` made, wherever it runs by now."""
        self.kubectl("delete", "replicaset", name, "--cascade=foreground")

    def nodes_running(self, name):
        """The nodes that have a running pod of `start_pod`."""
        running = f"--selector=run={name}", "--field-selector=status.phase=Running"
        return self.kubectl("get", "pods", *running, "-o", "jsonpath={.items[*].spec.nodeName}").split()

    def claim_volume(self, name, node, policy="Retain"):
        """Binds a claim to the folder /tmp/NAME on that node's root disk."""
        spec = _CLAIMABLE | {"volumeName": name, "resources": {"requests": {"storage": "1Gi"}}}
        claim = {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": name},
            "spec": spec,
        }
        self.create(local_volume(name, node, policy), claim)
        self.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", f"pvc/{name}", "--timeout=120s")

    def check_service(self, server, client, domain="cluster.local"):
        """A pod on one node gets two megabytes from a pod on another, through a Service name."""
        self.start_pod(
            "web", server, "sh", "-c", "head -c 2000000 /dev/zero >/tmp/big; exec httpd -f -p 8080 -h /tmp"
        )
        self.start_pod("client", client, "sleep", "3600")
        self.kubectl("expose", "pod", "web", "--port=80", "--target-port=8080", "--type=NodePort")
        fetch = f"timeout 5 wget -qO- http://web.default.svc.{domain}/big | wc -c"
        eventually(lambda: self.kubectl("exec", "client", "--", "sh", "-c", fetch).strip() == "2000000")
