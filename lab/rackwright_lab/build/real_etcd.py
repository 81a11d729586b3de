"""The image of etcd with which a cluster can be upgraded beyond the newest ready-made release."""

from pathlib import Path

from rackwright_lab.build import conda, images, kubernetes, registry
from rackwright_lab.build.cache import artifact

NEEDED_FOR_MINOR = kubernetes.minor_of(conda.KUBERNETES_VERSION) + 1


@artifact("image-real-etcd", "assembling etcd's image", conda.kubernetes, Path(__file__), *registry.RECIPE)
def image(target: Path) -> None:
    """Put the real etcd 3.6 in the place of Debian's 3.5.16.

    3.6 does not start on the data of a cluster of 3.5.16. The likely cause is that this release keeps storing
    a member which joined as a learner as one.
    """
    tag = images.tags_of(conda.KUBERNETES_VERSION)["etcd"]
    registry.Registry(target).add(f"etcd:{tag}", files=images.compiled_etcd(tag))
