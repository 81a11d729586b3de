"""Programs compiled from Go modules."""

import itertools
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import yaml

from rackwright_lab.build import conda
from rackwright_lab.build.cache import artifact
from rackwright_lab.paths import CACHE, PACKAGE
from rackwright_lab.process import run

GO_TOOLCHAIN = "go1.27.3"
"""The Go version that compiles these modules.

conda-forge has none that is new enough, so its Go downloads this toolchain as a module.
"""

PULUMI_VERSION = "3.277.0"
BRIDGE_PULUMI_VERSION = "3.218.0"
"""The version of Pulumi's Go packages for the openstack plugin.

Pulumi's Terraform bridge does not compile against those of `PULUMI_VERSION`. The plugin and the CLI share all
other modules.
"""

COMPILER_FLAGS = ("-gcflags=all=-N -l -dwarf=false", "-gcflags=std=-dwarf=false")
"""Without optimisation the compiler needs about half the time. The standard library keeps it, because it is
small, and programs spend much of their time in it.
"""

_PULUMI = PACKAGE / "go/pulumi"
_CLUSTER = PACKAGE / "go/cluster"
_OPENSHIFT = PACKAGE / "go/openshift"
_OPENSHIFT_KINDS = ("apiservers", "clusterversions", "configs", "ingresscontrollers", "proxies", "schedulers")
_FLANNEL = "github.com/flannel-io/flannel"

# Compile one program at a time, so that each reuses what the one before left in Go's build cache.
_compiler = threading.Lock()


def go(module: Path, *arguments: str | Path) -> str:
    """Run the Go tool in a module's folder, with the lab's toolchain and caches, and return its output."""
    environment = {
        **os.environ,
        "CGO_ENABLED": "0",
        "GOCACHE": str(CACHE / "downloads/go-build"),
        "GOFLAGS": "-mod=mod -modcacherw -buildvcs=false -trimpath",
        "GOGC": "400",
        "GOPATH": str(CACHE / "downloads/go-path"),
        "GOMODCACHE": str(CACHE / "downloads/go-path/pkg/mod"),
        "GOPROXY": os.environ.get("GOPROXY", "https://proxy.golang.org"),
        "GOTMPDIR": str(module.parent),
        "GOTOOLCHAIN": GO_TOOLCHAIN,
        "XDG_CONFIG_HOME": str(module.parent),
    }
    environment.pop("GOROOT", None)
    return run(conda.go.path / "bin/go", *arguments, cwd=module, env=environment)


@contextmanager
def copy_of_module(source: Path, target: Path) -> Iterator[Path]:
    """Yield a temporary copy of a Go module, which the build may modify."""
    with tempfile.TemporaryDirectory(dir=target) as folder:
        yield Path(shutil.copytree(source, Path(folder) / "module"))


def compile_program(
    module: Path, package: str, output: Path, *variables: str, tests: bool = False, optimised: bool = False
) -> None:
    """Compile a package, or its tests, to `output`. Each of `variables` is a NAME=VALUE for the linker."""
    command = ["test", "-c", "-vet=off"] if tests else ["build"]
    link = " ".join(["-s -w", *(f"-X {variable}" for variable in variables)])
    flags = ("-gcflags=all=-dwarf=false",) if optimised else COMPILER_FLAGS
    go(module, "list", "-deps", package)  # download the dependencies before waiting for the lock
    with _compiler:
        go(module, *command, *flags, f"-ldflags={link}", "-o", output, package)


def _compile_pulumi(target: Path, *, optimised: bool) -> None:
    with copy_of_module(_PULUMI, target) as module:
        stamp = f"github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{PULUMI_VERSION}"
        package = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi"
        compile_program(module, package, target / "pulumi", stamp, optimised=optimised)
    for program in (conda.language_host.path / "bin").glob("pulumi-language-python*"):
        shutil.copy(program, target)


@artifact("pulumi", "compiling the Pulumi CLI", _PULUMI / "go.mod", conda.go, conda.language_host)
def pulumi_cli(target: Path) -> None:
    _compile_pulumi(target, optimised=False)


@artifact(
    "optimised-pulumi", "compiling an optimised Pulumi CLI", _PULUMI / "go.mod", conda.go, conda.language_host
)
def optimised_pulumi_cli(target: Path) -> None:
    """Compile the CLI as its makers do, for the benchmarks."""
    _compile_pulumi(target, optimised=True)


@artifact(
    "plugin-openstack", "compiling the openstack plugin", _PULUMI, version("pulumi-openstack"), conda.go
)
def openstack_plugin(target: Path) -> None:
    with copy_of_module(_PULUMI, target) as module:
        for part in "pkg", "sdk":
            name = f"github.com/pulumi/pulumi/{part}/v3"
            go(module, "mod", "edit", f"-replace={name}={name}@v{BRIDGE_PULUMI_VERSION}")
        stamp = f"main.version={version('pulumi-openstack')}"
        compile_program(module, "./openstack", target / "pulumi-resource-openstack", stamp)


@artifact("cluster-programs", "compiling CoreDNS, flannel and the cloud controller", _CLUSTER, conda.go)
def cluster_programs(target: Path) -> None:
    with copy_of_module(_CLUSTER, target) as module:
        # Two of flannel's backends are left out: one needs a C compiler, the other a cloud's whole SDK.
        source = json.loads(go(module, "mod", "download", "-json", _FLANNEL))["Dir"]
        flannel = Path(shutil.copytree(source, module.parent / "flannel", copy_function=shutil.copyfile))
        for backend in "udp", "tencentvpc":
            for file in (flannel / "pkg/backend" / backend).glob("*.go"):
                file.write_text(f"package {backend}\n")
        go(module, "mod", "edit", f"-replace={_FLANNEL}={flannel}")
        compile_program(module, "./coredns", target / "coredns")
        compile_program(module, _FLANNEL, target / "flanneld")
        compile_program(module, "./cloud-controller", target / "cloud-controller")


@artifact(
    "openshift-kinds", "fetching the definitions of OpenShift's kinds", _OPENSHIFT, _OPENSHIFT_KINDS, conda.go
)
def openshift_kinds(target: Path) -> None:
    """Collect OpenShift's CustomResourceDefinitions from Go modules into kinds.json."""
    with copy_of_module(_OPENSHIFT, target) as module:
        compile_program(module, ".", module / "kinds")
        found = json.loads(run(module / "kinds"))
        folders = [
            each
            for each in go(module, "list", "-deps", "-f={{.Dir}}", ".").split()
            if "crd-manifests" in each
        ]
    for folder, kind in itertools.product(folders, _OPENSHIFT_KINDS):
        for variant in "", "-Default":
            found += [
                yaml.safe_load(file.read_bytes()) for file in Path(folder).glob(f"*_{kind}{variant}.crd.yaml")
            ]
    (target / "kinds.json").write_text(json.dumps(found))
