"""Chooses the artifacts that the lab's mirrors serve for a stack."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from rackwright_lab import systems
from rackwright_lab.build import conda, images, kubernetes, repositories
from rackwright_lab.build.cache import Artifact
from rackwright_lab.build.salt import salt_repository
from rackwright_lab.requirements import Requirements
from rackwright_lab.systems import DEBIAN_12, System


@dataclass(frozen=True)
class Catalogue:
    """The releases of Kubernetes and the systems that a lab offers. The defaults need no compiler."""

    releases: frozenset[str] = frozenset(conda.releases)
    systems: frozenset[System] = frozenset([DEBIAN_12])

    def plus(self, requirements: Requirements) -> "Catalogue":
        """Return this catalogue with what those requirements add."""
        needed = map(systems.of_image, requirements.images)
        return Catalogue(self.releases.union(requirements.kubernetes), self.systems.union(needed))

    def _by_minor(self) -> Iterable[Iterable[str]]:
        return (releases for _, releases in groupby(sorted(self.releases), kubernetes.minor_of))

    def artifacts(self) -> list[Artifact]:
        """Return the artifacts to serve. A lab that has more than the defaults also has containerd 2."""
        return [
            repositories.docker if self == Catalogue() else repositories.current_docker,
            *(repositories.of_debian(system) for system in self.systems),
            *(repositories.of_kubernetes(*releases) for releases in self._by_minor()),
            *(images.of_kubernetes(release) for release in sorted(self.releases)),
            images.common,
            salt_repository,
        ]
