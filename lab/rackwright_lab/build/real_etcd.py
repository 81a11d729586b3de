"""The image of etcd with which a cluster can be upgraded beyond the newest ready-made release."""

from pathlib import Path

from rackwright_lab.build import conda, images, kubernetes, registry
from rackwright_lab.build.cache import artifact

NEEDED_FOR_MINOR = kubernetes.minor_of(conda.KUBERNETES_VERSION) + 1


@artifact("image-real-etcd", "assembling etcd's image", conda.kubernetes, Path(__file__), *registry.RECIPE)
def image(target: Path) -> None:
    """Put the real etcd 3.6 in the place of Debian's 3.5.16.

    That release still stores a member which joined as a learner as one, and 3.6 does not start on such data.
    """
    tag = images.tags_of(conda.KUBERNETES_VERSION)["etcd"]
    compiled = kubernetes.etcd(tag.partition("-")[0]).get()
    files = {f"usr/local/bin/{program.name}": program for program in sorted(compiled.iterdir())}
    registry.Registry(target).add(f"etcd:{tag}", files=files)
