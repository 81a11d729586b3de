"""The settings that refer to existing networks and security groups, by name, id or filter."""

import re
from typing import Annotated, Any, Literal, Self

from pulumi import Output
from pydantic import BeforeValidator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Line, Many, Positive, Word

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_QUERY_KEYS = {"tags_any": "tags-any", "not_tags": "not-tags", "not_tags_any": "not-tags-any"}


def is_id(text: str) -> bool:
    """Return whether the text is a UUID, and so is taken as an id instead of a name."""
    return bool(_UUID.fullmatch(text))


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


_Tags = Annotated[Many[Line], BeforeValidator(_split)]


class Filter(Model):
    """A Neutron query that selects existing resources. Every match is used, up to `limit`."""

    id: Line | None = None
    """Matches the resource with this id."""
    name: Line | None = None
    """Matches resources with this name."""
    description: Line | None = None
    """Matches resources with this description."""
    tenant_id: Line | None = None
    """Matches resources of the project with this id. It is Neutron's older name for `project_id`."""
    project_id: Line | None = None
    """Matches resources of the project with this id."""
    tags: _Tags = ()
    """Matches resources that have all of these tags. Give a list, or one comma-separated string."""
    tags_any: _Tags = ()
    """Matches resources that have at least one of these tags."""
    not_tags: _Tags = ()
    """Excludes resources that have all of these tags."""
    not_tags_any: _Tags = ()
    """Excludes resources that have at least one of these tags."""
    marker: Line | None = None
    """The id of a resource. Only the matches that come after it in the sort order are used."""
    limit: Positive | None = None
    """The maximum number of matches to use. By default all are used."""
    sort_key: Line | None = None
    """The attribute by which matches are sorted. The default is `id`."""
    sort_dir: Word[Literal["asc", "desc"]] | None = None
    """The direction in which matches are sorted. The default is `asc`."""

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen():
            raise ValueError("An empty filter would match everything. Add a key, such as name or tags")
        return self

    def query(self) -> dict[str, str]:
        """Return the URL parameters for Neutron. They always sort, so that the result has a stable order."""
        given = {"sort_key": "id", "sort_dir": "asc"} | self.chosen()
        # Neutron treats `limit` only as the page size, and ignores `marker` without one. `Lookup` applies the
        # user's limit to the result.
        given["limit"] = 1000
        if "status" in given:
            given["status"] = given["status"].upper()
        return {
            _QUERY_KEYS.get(key, key): ",".join(value) if isinstance(value, list) else str(value)
            for key, value in given.items()
        }


class NetworkFilter(Filter):
    """A Neutron query that selects existing networks."""

    status: Line | None = None
    """Matches networks with this status, such as `ACTIVE`."""
    admin_state_up: bool | None = None
    """Matches networks that are administratively up if true, or down if false."""
    shared: bool | None = None
    """Matches networks that are shared between projects if true, or not shared if false."""


class _Reference(Model):
    """A reference to an existing resource. A plain string is its `id` if it is a UUID, or else its `name`."""

    id: Deferred[Line] | None = None
    """The id of the existing resource."""
    name: Line | None = None
    """The name of the existing resource. If several have this name, all of them are used."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, str | int):
            return {"id" if is_id(str(data).strip()) else "name": data}
        return {"id": data} if isinstance(data, Output) else data

    def _joined(self, filter: Filter | None) -> dict[str, Any]:
        """Return the filter's keys together with `id` and `name`. Raise ValueError if they disagree."""
        keys = filter.chosen() if filter else {}
        for key in "id", "name":
            if isinstance(own := getattr(self, key), str) and keys.setdefault(key, own) != own:
                raise ValueError(f"Its filter has another {key}. Keep one")
        return keys


class SecurityGroup(_Reference):
    """A reference to existing security groups: by id, by name, by filter, or by name and filter."""

    filter: Filter | None = None
    """A Neutron query that selects security groups. All matches are used, and there must be at least one."""

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self._joined(self.filter) and self.id is None:
            raise ValueError("Give id, name or filter")
        return self

    @property
    def selection(self) -> Filter:
        """The filter that combines `id`, `name` and `filter`."""
        return Filter(**self._joined(self.filter))


class Network(_Reference):
    """A reference to existing networks: by id, by name, by filter, or by the id of a subnet."""

    filter: NetworkFilter | None = None
    """A Neutron query that selects networks. All matches are used, and there must be at least one."""
    subnet_id: Deferred[Line] | None = None
    """The id of the subnet from which machines get their addresses. On its own, it also selects the subnet's
    network.
    """

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self._joined(self.filter) and self.id is None and self.subnet_id is None:
            raise ValueError("Give id, name, filter or subnet_id")
        return self

    @property
    def selection(self) -> NetworkFilter | None:
        """The filter that combines `id`, `name` and `filter`, or None if there is nothing to filter by."""
        keys = self._joined(self.filter)
        return NetworkFilter(**keys) if keys else None
