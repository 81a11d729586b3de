"""How settings name networks and security groups that exist already."""

import re
from typing import Annotated, Any, Literal, Self

from pulumi import Output
from pydantic import BeforeValidator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Line, Many, Positive, Word

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_QUERY_KEYS = {"tags_any": "tags-any", "not_tags": "not-tags", "not_tags_any": "not-tags-any"}


def is_id(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


_Tags = Annotated[Many[Line], BeforeValidator(_split)]


class Filter(Model):
    """A query that Neutron answers. All that match are used."""

    id: Line | None = None
    name: Line | None = None
    description: Line | None = None
    tenant_id: Line | None = None
    project_id: Line | None = None
    tags: _Tags = ()
    tags_any: _Tags = ()
    not_tags: _Tags = ()
    not_tags_any: _Tags = ()
    marker: Line | None = None
    limit: Positive | None = None
    """The most to use."""
    sort_key: Line | None = None
    sort_dir: Word[Literal["asc", "desc"]] | None = None

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen():
            raise ValueError("An empty filter would match everything. Add a key, such as name or tags")
        return self

    def query(self) -> dict[str, str]:
        """Always sorted, so that the same records give the same answer."""
        given = {"sort_key": "id", "sort_dir": "asc"} | self.chosen()
        # To Neutron a limit is only the size of a page, and without one it ignores the marker.
        given["limit"] = 1000
        if "status" in given:
            given["status"] = given["status"].upper()
        return {
            _QUERY_KEYS.get(key, key): ",".join(value) if isinstance(value, list) else str(value)
            for key, value in given.items()
        }


class NetworkFilter(Filter):
    status: Line | None = None
    admin_state_up: bool | None = None
    shared: bool | None = None


class _Reference(Model):
    id: Deferred[Line] | None = None
    name: Line | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, str | int):
            return {"id" if is_id(str(data).strip()) else "name": data}
        return {"id": data} if isinstance(data, Output) else data

    def _joined(self, filter: Filter | None) -> dict[str, Any]:
        keys = filter.chosen() if filter else {}
        for key in "id", "name":
            if isinstance(own := getattr(self, key), str) and keys.setdefault(key, own) != own:
                raise ValueError(f"Its filter has another {key}. Keep one")
        return keys


class SecurityGroup(_Reference):
    """By id, by name, by filter, or by name and filter."""

    filter: Filter | None = None

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self._joined(self.filter) and self.id is None:
            raise ValueError("Give id, name or filter")
        return self

    @property
    def selection(self) -> Filter:
        return Filter(**self._joined(self.filter))


class Network(_Reference):
    """By id, by name, by filter or by the id of a subnet."""

    filter: NetworkFilter | None = None
    subnet_id: Deferred[Line] | None = None

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self._joined(self.filter) and self.id is None and self.subnet_id is None:
            raise ValueError("Give id, name, filter or subnet_id")
        return self

    @property
    def selection(self) -> NetworkFilter | None:
        keys = self._joined(self.filter)
        return NetworkFilter(**keys) if keys else None
