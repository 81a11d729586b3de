"""Kubernetes' own end-to-end tests, and the images that some of them run. Only `make matrix` needs them."""

import tempfile
from pathlib import Path

from rackwright_lab.build import debian, golang, kubernetes, registry
from rackwright_lab.build.cache import artifact
from rackwright_lab.process import run
from rackwright_lab.systems import DEBIAN_12

VERSION = "1.36.8"
"""The release of the tests. `make matrix` fails unless the cluster under test runs the same one."""
_IN_IMAGES = ("bind9-dnsutils", "netcat-openbsd")
"""The packages whose programs the tests call in their pods, besides those that a host has."""


@artifact("e2e-programs", "compiling Kubernetes' end-to-end tests", kubernetes.programs(VERSION))
def programs(target: Path) -> None:
    with kubernetes.module_of(VERSION, target) as module:
        golang.compile_program(module, f"{kubernetes.MODULE}/test/images/agnhost", target / "agnhost")
        stamps = kubernetes.version_stamps(VERSION)
        golang.compile_program(
            module, f"{kubernetes.MODULE}/test/e2e", target / "e2e.test", *stamps, tests=True
        )


@artifact("e2e-images", "assembling the tests' images", programs, Path(__file__), *registry.RECIPE)
def images(target: Path) -> None:
    """Assemble the images from the hosts' own system. The real ones are based on Alpine and Debian."""
    listed = run(programs.path / "e2e.test", "--list-images").split()

    def references(name: str) -> list[str]:
        return [each.partition("/")[2] for each in listed if f"/e2e-test-images/{name}:" in each]

    added = registry.Registry(target)
    added.add(*references("busybox"), command=["sh"])
    with tempfile.TemporaryDirectory(dir=target) as folder:
        packages, system = Path(folder) / "packages", Path(folder) / "system"
        debian.download(DEBIAN_12, _IN_IMAGES, packages)
        run("cp", "--archive", debian.host_image.path, system)
        debian.inside(system, debian.FILES / "install.sh", shared=packages)
        files = {".": system, "agnhost": programs.path / "agnhost"}
        added.add(*references("agnhost"), files=files, entrypoint=["/agnhost"], command=["pause"])
        added.add(*references("glibc-dns-testing"), files=files)
