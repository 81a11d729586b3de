"""A site's proxy and mirrors, under each distribution."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from google.protobuf.json_format import MessageToDict

from rackwright import Site
from rackwright.state.stored_programs import variable
from tests.unit.configs import OPENSTACK, SWARM, edited
from tests.unit.mocks import built, declare, revealed
from tests.unit.test_examples import ROOT, example_config

PROXY = "http://proxy.test:3128"


def test_a_clusters_own_cidrs_bypass_the_proxy():
    graph = built(edited(OPENSTACK, {"openstack.site": {"proxy": PROXY, "no_proxy": "*.a.test, b.test"}}))
    unproxied = "no_proxy=localhost,127.0.0.1,.a.test,b.test,10.42.0.0/20,10.96.0.0/12,10.244.0.0/16"
    assert unproxied in graph["prod-general-1:prepare"].inputs["stdin"]


@pytest.fixture
def server():
    """An HTTP server on the loopback address, which notes the target of each request."""
    targets = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            targets.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield running.server_port, targets
        running.shutdown()


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        (".a.localhost", "mirror.a.localhost", True),
        ("A.localhost", "mirror.a.localhost", True),
        ("*.a.localhost", "mirror.a.localhost", True),
        ("a.localhost", "mirrora.localhost", False),
        ("127.0.0.0/8", "127.0.0.1", True),
        ("10.0.0.0/8", "127.0.0.1", False),
    ],
)
def test_apt_follows_no_proxy(tmp_path, server, no_proxy, host, is_direct):
    port, targets = server
    site = Site(proxy=f"http://127.0.0.1:{port}", no_proxy=no_proxy)
    values = declare(lambda: dict(site.script().values)).result
    (program := tmp_path / "direct").write_text(values["APT_DIRECT"])
    program.chmod(0o755)
    own = 'APT::Sandbox::User "root"; Acquire::Retries "0"; Dir::Etc::Parts "/dev/null";\n'
    (tmp_path / "apt.conf").write_text(
        own + values["APT_PROXY"].replace("/etc/apt/rackwright-direct", str(program))
    )
    done = subprocess.run(
        ["/usr/lib/apt/apt-helper", "download-file", f"http://{host}:{port}/file", tmp_path / "file"],
        env={"PATH": os.environ["PATH"], "APT_CONFIG": tmp_path / "apt.conf"},
        capture_output=True,
        text=True,
    )
    # A proxy is asked for the whole URL. A direct request may end at the name, if that does not resolve.
    assert any(target.startswith("http:") for target in targets) != is_direct, done.stdout + done.stderr


MIRRORS = {"https://registry-1.docker.io": "https://hub.test/v2", "quay.io": "https://harbor.test/v2/quay"}


def test_a_swarm_gets_the_hubs_mirror_and_says_which_it_cannot_use():
    own = {"registry-mirrors": ["https://own.test"], "mtu": None}
    edits = {"existing_hosts.site.registry_mirrors": MIRRORS, "swarm.daemon_configuration": own}
    graph = built(edited(SWARM, edits))
    assert (
        json.dumps({"registry-mirrors": ["https://own.test", "https://hub.test"]})
        in graph["grid-m1:prepare"].inputs["stdin"]
    )
    assert [each for each in graph.warnings if "pulls from quay.io directly" in each]


def test_openshift_gets_the_mirrors():
    config = example_config(ROOT / "stacks/examples/openshift.yaml")
    graph = built(edited(config, {"existing_hosts.site.registry_mirrors": MIRRORS}))
    (step,) = [each for name, each in graph.items() if name.endswith(":ignition")]
    stdin = revealed(MessageToDict(step.request.object))["stdin"]
    assert yaml.safe_load(variable(stdin, "CONFIG"))["imageDigestSources"] == [
        {"source": "docker.io", "mirrors": ["hub.test"]},
        {"source": "quay.io", "mirrors": ["harbor.test/quay"]},
    ]
