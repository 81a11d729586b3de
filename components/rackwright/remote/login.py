"""Manages a cloud's SSH keys: the key that steps log in with, and the keys that machines accept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

import pulumi_tls as tls
from pulumi import Input, Output, Resource, ResourceOptions
from pydantic import model_validator

from rackwright.config import Model, refuse
from rackwright.config.keys import (
    SPLIT_KEY_FILES,
    AuthorizedKey,
    PrivateKey,
    RevokedKey,
    public_half,
    without_options,
)
from rackwright.config.types import Deferred, Many, Positive, User
from rackwright.model.outputs import gather, has_outputs, now_or_later
from rackwright.remote import Host, Script, staged
from rackwright.remote.handover import Handover
from rackwright.remote.meaning import Meaning
from rackwright.remote.script import Value
from rackwright.state.history import digest
from rackwright.state.migrations import is_node_of_0_1
from rackwright.state.node_records import machine_urns
from rackwright.state.previous import keep, previous_state


class Ssh(Model):
    """How steps log in to a cloud's machines, and which other keys may log in.

    It is a cloud's `ssh` setting.
    """

    user: User | None = None
    """The user that steps log in as, who needs passwordless sudo unless it is root.

    The default is the image's usual user, such as `debian`, or `root` on existing hosts.
    """
    private_key: Deferred[PrivateKey] | None = None
    """The private key that steps log in with, without a passphrase.

    By default, Rackwright generates a key on OpenStack and Equinix Metal, and uses the SSH agent for existing
    hosts and libvirt.
    """
    agent: bool = False
    """Whether steps log in through the SSH agent instead of with a private key.

    For machines that Rackwright creates, also add the agent's key to `public_keys`.
    """
    public_keys: Annotated[Many[Deferred[AuthorizedKey]], SPLIT_KEY_FILES] = ()
    """Extra public keys that may log in to the machines.

    Each is a line of `authorized_keys`, with any options, or a whole file of such lines.
    """
    revoked_keys: Many[Deferred[RevokedKey]] = ()
    """Public keys to remove from the login user's `authorized_keys` on every machine, whoever put them there.
    """
    generation: Positive = 1
    """Raise this number to rotate the key that Rackwright has generated.

    It does not apply to your own key.
    """
    timeout_seconds: Positive = 600
    """How long to wait for a new machine to accept a login, in seconds.

    Unless you set it, machines that install their system first, as on Equinix Metal, get longer.
    """

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.agent and self.private_key is not None:
            raise ValueError("Give private_key or agent, not both")
        own = [public_half(self.private_key)] if isinstance(self.private_key, str) else []
        others = [without_options(key) for key in self.public_keys if isinstance(key, str)]
        if any(key in (*own, *others, *self.public_keys) for key in self.revoked_keys):
            raise ValueError("A revoked key is still in private_key or public_keys. Take it out there")
        return self


_PRIVATE_KEY = "tls:index/privateKey:PrivateKey"
_KEPT_PRIVATE_KEYS = 3
"""How many private keys the state keeps, in case a key is rotated again before it reaches every machine."""


def _has_options(key: str) -> bool:
    return key != without_options(key)


def _rewritten(history: Mapping[str, Any]) -> str:
    """Return the keys whose lines in authorized_keys are replaced by the declared lines, one key per line.

    They are the declared keys that have options, or have had some.
    """
    declared = {without_options(key) for key in history["declared"]}
    restricted = {
        without_options(key) for key in (*history["declared"], *history["retired"]) if _has_options(key)
    }
    return "\n".join(sorted(declared & restricted))


def _dropped(history: Mapping[str, Any]) -> list[str]:
    """Return the keys that were once declared and are not declared any more, ignoring their options."""
    declared = {without_options(key) for key in history["declared"]}
    return sorted({without_options(key) for key in history["retired"]} - declared)


def _history(
    previous: Mapping[str, Any], private_key: str | None, public_keys: Sequence[str]
) -> dict[str, Any]:
    """Return the record of a cloud's keys to store, given the previous record and the current keys.

    - `private`: the most recent private keys, newest first.
    - `first`: the public keys of the first run.
    - `declared`: the current public keys.
    - `retired`: the public keys that were declared earlier, with the options that they had.
    - `is_edited`: whether a machine may have booted with keys other than the declared ones.
    """
    private = dict.fromkeys(key for key in (private_key, *previous.get("private", ())) if key)
    retired = {*previous.get("retired", ()), *previous.get("declared", ())} - set(public_keys)
    if previous:
        is_edited = previous["is_edited"] or previous["declared"] != sorted(public_keys)
    else:
        # In a stack that is older than this record, the machines got these keys without their options.
        is_edited = bool(previous_state()) and any(map(_has_options, public_keys))
    return {
        "private": list(private)[:_KEPT_PRIVATE_KEYS],
        "first": previous.get("first", list(public_keys)),
        "declared": sorted(public_keys),
        "retired": sorted(retired),
        "is_edited": is_edited,
    }


class Login:
    """The SSH keys of one cloud. It remembers earlier keys in the state, so that they can be rotated.

    `name` is the cloud's name. With `generates`, a key is generated unless the settings name a private key or
    the agent.
    """

    private_key: Output[str] | None
    """The key that steps log in with, or None if they use the SSH agent."""
    public_keys: tuple[Input[str], ...]
    """The keys that machines accept, including the public half of `private_key`."""
    first_keys: Sequence[Input[str]]
    """The public keys of the first run, for a machine's boot record.

    Later keys are installed on running machines, so they must not make a machine count as out of date.
    """

    def __init__(self, name: str, settings: Ssh, parent: Resource, *, generates: bool) -> None:
        self.generated = generates and not settings.agent and settings.private_key is None
        self.private_key, self.public_keys, self._revoked = None, settings.public_keys, settings.revoked_keys
        own_keys: list[Input[str]] = []
        if self.generated:
            suffix = f":{settings.generation}" if settings.generation > 1 else ""
            options = ResourceOptions(parent=parent)
            key_name = f"{name}:ssh-key{suffix}"
            key = tls.PrivateKey(key_name, algorithm="ED25519", opts=options)
            stored_key = previous_state().outputs(_PRIVATE_KEY, key_name).get("publicKeyOpenssh", "")
            own_keys = [stored_key.strip()]
            self.private_key = key.private_key_openssh
            self.public_keys = (key.public_key_openssh.apply(str.strip), *settings.public_keys)
        elif settings.generation > 1:
            refuse(f"{name}.ssh.generation", "it is for a generated key. Give another private_key instead")
        elif settings.private_key is not None:
            self.private_key = Output.secret(settings.private_key)
            own_keys = [now_or_later(settings.private_key, public_half)]
            self.public_keys = (Output.unsecret(self.private_key.apply(public_half)), *settings.public_keys)
        else:
            # Equinix takes the first as the project's key, which can have no options.
            self.public_keys = tuple(
                sorted(self.public_keys, key=lambda key: isinstance(key, str) and _has_options(key))
            )

        previous = previous_state().record(f"{name}:login") or {}
        # This decides which steps exist, so it cannot wait for an Output, and counts one as an edit.
        keys: list[Any] = [*own_keys, *settings.public_keys]
        self._may_be_edited = has_outputs(keys) or _history(previous, None, keys)["is_edited"]
        self.first_keys = previous.get("first", self.public_keys)
        self._history = gather([self.private_key, self.public_keys]).apply(
            lambda known: _history(previous, *known)
        )
        keep(f"{name}:login", Output.secret(self._history), parent)
        self.handover = Handover(name, parent, self._history["private"])
        self._digest = digest([gather(self.public_keys).apply(sorted), self._revoked])
        self._cached_values: dict[bool, Mapping[str, Value]] = {}

    def _values(self, booted: bool) -> Mapping[str, Value]:
        """Return the variables of keys.sh. They are cached, so that all hosts share the same Outputs."""
        if booted not in self._cached_values:
            history = Output.unsecret(self._history.apply(lambda known: {**known, "private": None}))
            retired: Input[list[str]] = history.apply(_dropped) if booted else []
            self._cached_values[booted] = {
                "IS_EDITED": True if self._revoked else history["is_edited"],
                "WANTED": history["declared"].apply("\n".join),
                "REWRITTEN": history.apply(_rewritten),
                "REVOKED": now_or_later(
                    [retired, self._revoked], lambda both: "\n".join([*both[0], *both[1]])
                ),
            }
        return self._cached_values[booted]

    def authorise(self, name: str, host: Host, parent: Resource, *, booted: bool) -> Host:
        """Declare the step that updates a host's authorized_keys, and return the host, which waits for it.

        `booted` says whether Rackwright created the machine. If so, a key that is dropped from the settings
        is removed. On any other host, only the keys in `revoked_keys` are.

        A host has no such step as long as it would have nothing to do.
        """
        host, node = replace(host, handover=self.handover.key), name.partition(":")[0]
        has_step, is_of_0_1 = previous_state().has_step(name), is_node_of_0_1(node)
        if not (has_step or is_of_0_1 or self._may_be_edited or self._revoked):
            return host
        script = Script.packaged(
            "remote/scripts/keys.sh", NODE=host.name, LOGIN=host.user, **self._values(booted)
        )
        options = ResourceOptions(parent=parent, delete_before_replace=True)
        sentence, is_running = "changes the SSH keys of {}", bool(machine_urns(node)) and not is_of_0_1
        meaning = Meaning(
            node, create=sentence if is_running else "", again=sentence, risky=["create", "again"]
        )
        triggers = [host.id, self._digest]
        return host.after(
            staged.script_step(name, host, script, triggers=triggers, meaning=meaning, opts=options)
        )
