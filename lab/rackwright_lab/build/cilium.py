"""Cilium's images and its Helm chart, built from its Go module. The images lack Envoy and Hubble's tools."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from rackwright_lab.build import conda, debian, golang, registry
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.charts import ChartRegistry
from rackwright_lab.paths import PACKAGE

_MODULE, _NAME = PACKAGE / "go/cilium", "github.com/cilium/cilium"
_PROGRAMS = {
    "daemon": "agent/usr/bin/cilium-agent",
    "cilium-dbg": "agent/usr/bin/cilium-dbg",
    "tools/mount": "agent/usr/bin/cilium-mount",
    "tools/sysctlfix": "agent/usr/bin/cilium-sysctlfix",
    "plugins/cilium-cni": "agent/opt/cni/bin/cilium-cni",
    "operator": "operator/usr/bin/cilium-operator-generic",
}
"""Where each of the module's programs goes."""
_FILES = {
    "bpf": "agent/var/lib/cilium/bpf",
    "images/cilium/init-container.sh": "agent/init-container.sh",
    "plugins/cilium-cni/cni-uninstall.sh": "agent/cni-uninstall.sh",
    "plugins/cilium-cni/install-plugin.sh": "agent/install-plugin.sh",
    "install/kubernetes/cilium": "chart",
    "VERSION": "version",
}
"""Where its other files and folders go."""
_PACKAGES = (
    *("bash", "libtinfo6", "util-linux", "libselinux1", "libpcre2-8-0", "ipset", "libipset13"),
    *("clang-19", "libclang-cpp19", "libllvm19", "libstdc++6", "libgcc-s1", "libffi8", "libedit2"),
    *("libbsd0", "libmd0", "libz3-4", "libxml2", "libicu72", "liblzma5", "libzstd1", "zlib1g"),
)
"""What the agent runs, with the libraries. It compiles its BPF programs on each node."""


@artifact("cilium", "compiling Cilium", _MODULE, _PROGRAMS, _FILES, conda.go)
def _built(target: Path) -> None:
    with golang.copy_of_module(_MODULE, target) as module:
        source = json.loads(golang.go(module, "mod", "download", "-json", _NAME))
        stamp = f"{_NAME}/pkg/version.ciliumVersion={source['Version'].removeprefix('v')}"
        for package, place in _PROGRAMS.items():
            golang.compile_program(module, f"{_NAME}/{package}", target / place, stamp)
    for name, place in _FILES.items():
        found = Path(source["Dir"], name)
        (shutil.copytree if found.is_dir() else shutil.copy)(found, target / place)


@artifact("images-cilium", "assembling Cilium's images", _built, conda.helm, Path(__file__), *registry.RECIPE)
def images(target: Path) -> None:
    version, added = (_built.path / "version").read_text().strip(), ChartRegistry(target)
    added.add_chart("cilium/charts/cilium", _built.path / "chart")
    with debian.unpacked(debian.SUITE, _PACKAGES) as packages, TemporaryDirectory(dir=target) as folder:
        root = Path(shutil.copytree(_built.path / "agent", Path(folder, "root")))
        for package in packages.values():
            for name, place in ("usr", "usr"), ("bin", "usr/bin"), ("lib", "usr/lib"):
                if (files := package.files / name).exists():
                    shutil.copytree(files, root / place, symlinks=True, dirs_exist_ok=True)
        (root / "usr/bin/clang").symlink_to("clang-19")
        added.add(f"cilium/cilium:v{version}", files={".": root})
        added.add(f"cilium/operator-generic:v{version}", files={".": _built.path / "operator"})
