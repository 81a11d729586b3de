"""What a cluster's add-ons pull and download: kube-router, metrics-server, Traefik and the Gateway API.

Each image is served under the tag that the library pins, although the lab may have only an earlier release.
"""

import json
from pathlib import Path

from rackwright_lab.build import conda, debian, golang, registry
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.registry import Registry
from rackwright_lab.paths import PACKAGE

KUBE_ROUTER = "cloudnativelabs/kube-router:v2.11.1"
METRICS_SERVER = "metrics-server/metrics-server:v0.8.1"
TRAEFIK = "library/traefik:v3.7.9"
BUSYBOX = "library/busybox:1.37.0"
_NETWORK_POLICY, _METRICS, _GATEWAY = (
    PACKAGE / "go" / each for each in ("network-policy", "metrics", "gateway")
)
_IPSET = "ipset", "libipset13"


@artifact("kube-router", "compiling kube-router", _NETWORK_POLICY, conda.go)
def _kube_router(target: Path) -> None:
    with golang.copy_of_module(_NETWORK_POLICY, target) as module:
        package = "github.com/cloudnativelabs/kube-router/v2/cmd/kube-router"
        golang.compile_program(module, package, target / "kube-router")


@artifact("image-kube-router", "assembling kube-router's image", _kube_router, KUBE_ROUTER, *registry.RECIPE)
def kube_router(target: Path) -> None:
    with debian.unpacked(debian.SUITE, _IPSET) as packages:
        program, library = (packages[name].files for name in _IPSET)
        files = {
            "usr/local/bin/kube-router": _kube_router.path / "kube-router",
            "usr/sbin/ipset": program / "usr/sbin/ipset",
            "usr/lib/libipset.so.13": next(library.rglob("libipset.so.13")).resolve(),
        }
        Registry(target).add(KUBE_ROUTER, files=files, entrypoint=["/usr/local/bin/kube-router"])


@artifact("metrics-server", "compiling metrics-server", _METRICS, conda.go)
def _metrics_server(target: Path) -> None:
    with golang.copy_of_module(_METRICS, target) as module:
        package = "sigs.k8s.io/metrics-server/cmd/metrics-server"
        golang.compile_program(module, package, target / "metrics-server")


@artifact(
    "images-addons",
    "assembling the add-ons' images",
    *(_metrics_server, conda.traefik, METRICS_SERVER, TRAEFIK, BUSYBOX, *registry.RECIPE),
)
def images(target: Path) -> None:
    added = Registry(target)
    files = {"metrics-server": _metrics_server.path / "metrics-server"}
    added.add(METRICS_SERVER, files=files, entrypoint=["/metrics-server"])
    files = {"usr/local/bin/traefik": conda.traefik.path / "bin/traefik"}
    added.add(TRAEFIK, files=files, command=["traefik"])
    added.add(BUSYBOX)


@artifact("gateway-api", "fetching the Gateway API's definitions", _GATEWAY, conda.go)
def gateway_api(target: Path) -> None:
    """Join the module's definitions into the file that a release on GitHub has."""
    with golang.copy_of_module(_GATEWAY, target) as module:
        source = json.loads(golang.go(module, "mod", "download", "-json", "sigs.k8s.io/gateway-api"))
    files = sorted((Path(source["Dir"]) / "config/crd/standard").glob("*.yaml"))
    release = target / "kubernetes-sigs/gateway-api/releases/download" / source["Version"]
    release.mkdir(parents=True)
    (release / "standard-install.yaml").write_text("---\n".join(file.read_text() for file in files))
