"""What a stack expects of its site, read from its config so that the lab can provide it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Network
from pathlib import Path

import yaml

from rackwright_lab.errors import LabError


@dataclass(frozen=True)
class Wishes:
    openstack: bool = True
    clouds: tuple[str, ...] = ()
    flavors: tuple[str, ...] = ("m1.small", "m1.medium", "m1.large")
    images: tuple[str, ...] = ("debian-12",)
    zones: tuple[str, ...] = ()
    external_network: str | None = None
    operator_ranges: tuple[IPv4Network, ...] = ()


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, str(name).rpartition(":")[2].replace("_", "").replace("-", "").lower())
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    elif value:
        yield key, str(value)


def _ranges(values: list[str]) -> Iterator[IPv4Network]:
    for value in values:
        try:
            yield IPv4Network(value.strip(), strict=False)
        except ValueError:
            continue  # the stack itself says what is wrong with it


def of_stack(config_file: Path) -> Wishes:
    if not config_file.exists():
        raise LabError(f"There is no {config_file.name} in {config_file.parent}.")
    try:
        document = yaml.safe_load(config_file.read_bytes())
    except yaml.YAMLError as error:
        raise LabError(f"{config_file.name} is not valid YAML: {error}") from None
    found = defaultdict(list)
    for key, value in _leaves(document):
        found[key].append(value)
    return Wishes(
        openstack=not found["hostkey"] or bool(found["image"]),
        clouds=tuple(found["cloud"]),
        flavors=(*Wishes.flavors, *found["size"]),
        images=(*Wishes.images, *found["image"]),
        zones=(*found["zones"], *found["zone"]),
        external_network=next(iter(found["externalnetwork"]), None),
        operator_ranges=tuple(_ranges(found["allowfrom"])),
    )
