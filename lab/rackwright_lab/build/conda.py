"""Programs from conda-forge, installed without conda."""

import asyncio
from pathlib import Path

from rackwright_lab.build.cache import Artifact
from rackwright_lab.paths import CACHE

KUBERNETES_VERSION = "1.34.3"
EARLIER_VERSION = "1.33.4"
"""The Kubernetes version that upgrades start from."""


def _environment(name: str, what: str, *specs: str) -> Artifact:
    """Return an artifact that holds a conda environment with those packages."""

    async def install(prefix: Path) -> None:
        import rattler

        downloads = CACHE / "downloads" / name
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    return Artifact(name, f"fetching {what}", lambda prefix: asyncio.run(install(prefix)), list(specs))


go = _environment("go", "the Go compiler", "go-nocgo=1.26")
language_host = _environment("language-host", "Pulumi's Python host", "pulumi-sdk-python=3.125.0")
releases = {
    version: _environment(
        name,
        f"Kubernetes {version}",
        *(f"kubernetes-{part}={version}" for part in ("server", "node", "client")),
    )
    for name, version in (("kubernetes", KUBERNETES_VERSION), ("earlier-kubernetes", EARLIER_VERSION))
}
kubernetes = releases[KUBERNETES_VERSION]
cni = _environment("cni", "the CNI plugins", "cni-plugins=1.3.0")
CNI_PLUGINS = ("bridge", "host-local", "loopback", "portmap")
"""The plugins of `cni` that hosts get."""
github = _environment("github", "GitHub's tools", "actionlint=1.7", "gh=2")
helm = _environment("helm", "Helm", "kubernetes-helm=4.2")
traefik = _environment("traefik", "Traefik", "traefik=3.7")
OPENSHIFT_VERSION = "4.20.2"
oc = _environment("oc", "OpenShift's client", f"openshift-cli={OPENSHIFT_VERSION}")
