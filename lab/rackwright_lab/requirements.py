"""Reads from a stack's config what the stack expects to exist, so that the lab can create it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from ipaddress import IPv4Network
from pathlib import Path

import yaml

from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.errors import LabError

_ADDONS = {"helm", "ingress", "manifests", "metricsserver"}


@dataclass(frozen=True)
class Checkout:
    """A revision of a git repository."""

    repository: str
    revision: str


@dataclass(frozen=True)
class Requirements:
    """What the lab is asked to provide before a stack runs."""

    openstack: bool = True
    clouds: tuple[str, ...] = ()
    """Names for entries in clouds.yaml."""
    projects: tuple[str, ...] = ()
    flavors: tuple[str, ...] = ("m1.small", "m1.medium", "m1.large")
    images: tuple[str, ...] = ("debian-12",)
    kubernetes: tuple[str, ...] = ()
    """Releases of Kubernetes, such as 1.36.8."""
    zones: tuple[str, ...] = ()
    """Availability zones."""
    external_network: str | None = None
    operator_cidrs: tuple[IPv4Network, ...] = ()
    """The CIDRs of `allow_from`. The lab's commands have to connect from one of them."""
    dns_zones: tuple[tuple[str, str], ...] = ()
    """Pairs of a DNS service and a domain."""
    openshift: bool = False
    """Whether to serve a release of OpenShift."""
    addons: bool = False
    """Whether to provide Helm, and what metrics-server and an ingress download."""
    cilium: bool = False
    """Whether to provide Helm, and Cilium's chart and images."""
    kubespray: Checkout | None = None
    """The Kubespray to fetch, and to serve the downloads of."""
    profile: str | None = None
    """The name of the cloud's profile. None accepts the one that is running, or else starts the default."""

    def plus(self, images: Iterable[str], kubernetes: Iterable[str]) -> "Requirements":
        """Return these requirements with further images and releases of Kubernetes."""
        return replace(self, images=(*self.images, *images), kubernetes=(*self.kubernetes, *kubernetes))


def _normalised_key(key: object) -> str:
    """Return a config key in lower case, without its namespace, underscores and hyphens."""
    return str(key).rpartition(":")[2].replace("_", "").replace("-", "").lower()


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each non-empty scalar of a config, at any depth, with the normalised key that holds it.

    A DNS zone also yields its domain under the key "zone at SERVICE". A version, repository or revision is
    also yielded under a key such as "version of SECTION", and each key that holds a mapping under "section".
    """
    if isinstance(value, dict):
        items = {_normalised_key(name): item for name, item in value.items()}
        for name, item in items.items():
            yield from _leaves(item, name)
            if isinstance(item, dict):
                yield "section", name
            if name in ("version", "repository", "revision") and item:
                yield f"{name} of {key}", str(item).strip()
            if name in ACCOUNTS and "domain" in items:
                yield f"zone at {name}", str(items["domain"]).strip()
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    elif value:
        yield key, str(value).strip()


def _cidrs(values: list[str]) -> Iterator[IPv4Network]:
    for value in values:
        try:
            yield IPv4Network(value, strict=False)
        except ValueError:
            continue  # the stack's own validation reports an invalid CIDR


def release_in(text: str) -> str | None:
    """Return the release of Kubernetes that a text names, or None unless Rackwright would accept it."""
    # The library takes a while to import, and most of the lab's commands do not need it.
    from pydantic import TypeAdapter, ValidationError

    from rackwright.distributions.kubernetes.versions import Version

    try:
        return TypeAdapter[str](Version).validate_python(text)
    except ValidationError:
        return None


def _program(found: Mapping[str, list[str]]) -> str:
    return next(iter(found["program"]), "kubernetes").lower()


def _releases(found: Mapping[str, list[str]]) -> tuple[str, ...]:
    """Return the releases that a stack installs. Its own validation reports one that is not valid."""
    named = [*found["version of kubeadm"], *found["version of kubespray"]]
    named = named or [*found["controlplane"], *found["kubelet"]]
    if named:
        return tuple(filter(None, map(release_in, named)))
    if _program(found) == "kubespray":
        from rackwright.distributions.kubespray.releases import newest_version
        from rackwright.distributions.kubespray.settings import DEFAULT_REVISION

        return (newest_version(DEFAULT_REVISION),)
    if _program(found) == "kubernetes" and {"controlplane", "clusterapi"}.intersection(found["section"]):
        from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION

        return (DEFAULT_VERSION,)
    return ()


def kubespray_checkout(repository: str | None = None, revision: str | None = None) -> Checkout:
    """Return the checkout that a cluster with these settings runs, which may leave either at its default."""
    from rackwright.distributions.kubespray.settings import DEFAULT_REVISION, KubespraySettings

    return Checkout(repository or KubespraySettings().repository, revision or DEFAULT_REVISION)


def _kubespray(found: Mapping[str, list[str]]) -> Checkout | None:
    if _program(found) != "kubespray":
        return None
    return kubespray_checkout(
        *(next(iter(found[f"{key} of kubespray"]), None) for key in ("repository", "revision"))
    )


def _read(file: Path) -> list[tuple[str, str]]:
    if not file.exists():
        raise LabError(f"There is no {file.name} in {file.parent}.")
    try:
        return list(_leaves(list(yaml.safe_load_all(file.read_bytes()))))
    except yaml.YAMLError as error:
        raise LabError(f"{file.name} is not valid YAML: {error}") from None


def of_stack(config_file: Path) -> Requirements:
    """Return what a stack needs, from its config and any `cluster` and `machines` files that it names."""
    leaves = _read(config_file)
    named = [config_file.parent / value for key, value in leaves if key in ("cluster", "machines")]
    found = defaultdict(list)
    for key, value in leaves + [leaf for file in named if file.is_file() for leaf in _read(file)]:
        found[key].append(value)
    return Requirements(
        openstack=not found["hostkey"] or bool(found["image"]),
        openshift=_program(found) == "openshift",
        addons=bool(found["metricsserver"] or _ADDONS.intersection(found["section"])),
        cilium="cilium" in map(str.lower, (*found["cni"], *found["kind"])),
        kubespray=_kubespray(found),
        clouds=(*found["cloud"], *found["cloudname"]),
        flavors=(*Requirements.flavors, *found["size"], *found["flavor"]),
        images=(*Requirements.images, *found["image"]),
        kubernetes=_releases(found),
        zones=(*found["zones"], *found["zone"], *found["availabilityzone"]),
        external_network=next(iter(found["externalnetwork"]), None),
        operator_cidrs=tuple(_cidrs(found["allowfrom"])),
        dns_zones=tuple((service, domain) for service in ACCOUNTS for domain in found[f"zone at {service}"]),
    )
