"""Chooses the artifacts that the lab's mirrors serve for a stack."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from rackwright_lab import systems
from rackwright_lab.build import (
    addons,
    cloud_controllers,
    conda,
    images,
    kubernetes,
    kubespray,
    real_etcd,
    repositories,
)
from rackwright_lab.build.cache import Artifact
from rackwright_lab.build.salt import salt_repository
from rackwright_lab.requirements import Requirements
from rackwright_lab.systems import DEBIAN_12, System


@dataclass(frozen=True)
class Catalogue:
    """The releases of Kubernetes and the systems that a lab offers. The defaults need no compiler."""

    releases: frozenset[str] = frozenset(conda.releases)
    systems: frozenset[System] = frozenset([DEBIAN_12])
    has_kubespray: bool = False
    has_addons: bool = False

    def plus(self, requirements: Requirements) -> "Catalogue":
        """Return this catalogue with what those requirements add."""
        return Catalogue(
            self.releases.union(requirements.kubernetes),
            self.systems.union(map(systems.of_image, requirements.images)),
            self.has_kubespray or requirements.kubespray is not None,
            self.has_addons or requirements.addons,
        )

    def _by_minor(self) -> Iterable[Iterable[str]]:
        return (releases for _, releases in groupby(sorted(self.releases), kubernetes.minor_of))

    def artifacts(self) -> list[Artifact]:
        """Return the artifacts to serve. A lab that has more than the defaults also has containerd 2."""
        is_default = self == Catalogue(has_addons=self.has_addons)
        for_kubespray = [kubespray.downloads, *map(kubespray.of_kubernetes, self.releases)]
        real_controllers = cloud_controllers.from_path()
        needs_real_etcd = real_etcd.NEEDED_FOR_MINOR in map(kubernetes.minor_of, self.releases)
        return [
            # These two come before the stand-ins, which they hide.
            *([real_etcd.image] if needs_real_etcd else []),
            *([real_controllers] if real_controllers else []),
            repositories.docker if is_default else repositories.current_docker,
            *(repositories.of_debian(system, full=not is_default) for system in self.systems),
            *(for_kubespray if self.has_kubespray else []),
            *(repositories.of_kubernetes(*releases) for releases in self._by_minor()),
            *(images.of_kubernetes(release) for release in sorted(self.releases)),
            images.common,
            addons.kube_router,
            *([addons.images, addons.gateway_api] if self.has_addons else []),
            salt_repository,
        ]
