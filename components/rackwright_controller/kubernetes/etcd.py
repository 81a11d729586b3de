"""Listing and removing the members of a cluster's etcd."""

from typing import Protocol
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry
from rackwright_controller.parsing import parse_json


class Etcdctl(Protocol):
    """Runs etcdctl against a member that works, and returns its output."""

    def __call__(self, *arguments: str) -> str: ...


class Member(BaseModel):
    id: int = Field(alias="ID")
    name: str = ""
    """Empty for a member that has never started."""
    peer_urls: list[str] = Field(alias="peerURLs", min_length=1)

    @property
    def address(self) -> str:
        return urlsplit(self.peer_urls[0]).hostname or ""


class MemberList(BaseModel):
    members: list[Member] = Field(min_length=1)


def members(etcdctl: Etcdctl) -> list[Member]:
    return parse_json(MemberList, etcdctl("member", "list", "-w", "json"), "etcd").members


def drop_member(etcdctl: Etcdctl, name: str, address: str) -> None:
    """Remove the member with this name or address, if there is one. etcd refuses to lose its quorum."""

    def attempt() -> None:
        for member in members(etcdctl):
            if name in (member.name, member.address) or member.address == address:
                etcdctl("member", "remove", f"{member.id:x}")

    try:
        retry(attempt, 120)
    except Failure:
        raise Failure(
            f"etcd does not let {name} go",
            "Bring the other control nodes back, so that it keeps its quorum",
        ) from None
