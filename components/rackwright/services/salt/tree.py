"""Uploads the states and pillar from a folder or a git repository to /srv on the master.

The files are sent from the machine that runs Pulumi, so the master needs no login to the repository. Pulumi's
state holds only their revision.
"""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from pulumi import Output, Resource, ResourceOptions
from pydantic import model_validator

from rackwright.config import Model, refuse
from rackwright.config.types import Deferred, Text, matching
from rackwright.remote import ClusterStep, Host, Script
from rackwright.remote.meaning import runs

_Repository = Annotated[Text, matching(r"[^\s-][^\x00-\x1f]*", "Give what `git clone` takes")]
_Ref = Annotated[Text, matching(r"\w[\w./+@-]*", "Give a branch, a tag or a whole commit id")]
_Subfolder = Annotated[
    Text,
    matching(
        r"(?!/|(.*/)?\.\.(/|$))[^\x00-\x1f]+", "Give a folder inside the source", lambda v: v.rstrip("/")
    ),
]


class Source(Model):
    """Where a master's states and pillar come from: a git repository or a local folder."""

    git: Deferred[_Repository] | None = None
    """The URL of a git repository, in any form that `git clone` takes. It is fetched on the machine that runs
    Pulumi, with your git login.
    """
    ref: _Ref = "HEAD"
    """The branch, tag or full commit id to take from the `git` repository."""
    folder: Path | None = None
    """A folder on the machine that runs Pulumi, to use instead of `git`."""
    states: _Subfolder = "salt"
    """The folder inside the source that replaces `/srv/salt` on the master."""
    pillar: _Subfolder = "pillar"
    """The folder inside the source that replaces `/srv/pillar` on the master. With the default name, the
    folder may be missing.
    """

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.git is None) == (self.folder is None):
            raise ValueError("Give git or folder, and not both")
        if self.folder and self.chosen("ref"):
            raise ValueError("A folder has no ref. Leave it out, or give git")
        if Path(self.pillar).is_relative_to(self.states) and self.chosen("pillar"):
            raise ValueError("Every minion can read the states. Move the pillar out of their folder")
        return self


def _files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name != ".git":
            yield from _files(entry) if entry.is_dir() else [entry]


def _folder_digest(source: Source, folder: Path, path: str) -> str:
    """Return a digest of the names and contents of the state and pillar files in a local folder."""
    hasher = hashlib.sha256()
    try:
        parts = [source.states]
        if source.chosen("pillar") or (folder / source.pillar).exists():
            parts.append(source.pillar)
        for file in (file for part in parts for file in _files(folder / part)):
            hasher.update(os.fsencode(file.relative_to(folder)) + hashlib.sha256(file.read_bytes()).digest())
    except OSError as error:
        refuse(path, f"cannot read {error.filename}: {error.strerror}. Check folder, states and pillar")
    return hasher.hexdigest()[:16]


def _commit(repository: str, ref: str, path: str) -> str:
    """Resolve a branch or tag to a commit id with `git ls-remote`. A full commit id is returned as it is."""
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        return ref
    names = [ref, f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}"]
    no_prompts = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        listed = subprocess.run(
            ["git", "ls-remote", "--", repository, *names],
            capture_output=True,
            text=True,
            env=no_prompts,
            timeout=120,
        )
    except FileNotFoundError:
        refuse(f"{path}.git", "git is not installed on this machine")
    except subprocess.TimeoutExpired:
        refuse(f"{path}.git", "the repository does not answer")
    if listed.returncode:
        # Remove any credentials from the URLs in git's message.
        message = re.sub(r"//[^/\s]*@", "//", " ".join(listed.stderr.split()))
        refuse(f"{path}.git", f"git cannot read it: {message}")
    commits = {line.split()[1]: line.split()[0] for line in listed.stdout.splitlines()}
    found = [commits[name] for name in names if name in commits]
    if not found:
        refuse(f"{path}.ref", f"the repository has no {ref}. Give a branch, a tag or a whole commit id")
    return found[0]


def upload(name: str, source: Source, master: Host, parent: Resource) -> tuple[Resource, Output[str]]:
    """Declare the step that uploads the states and pillar. Return it, and the revision that it uploads.

    The revision is a commit id, or a digest of a folder's files.
    """
    path, folder = f"{name}.source", source.folder and source.folder.expanduser()
    if folder:
        revision = Output.from_input(_folder_digest(source, folder, path))
    else:
        found = Output.from_input(source.git).apply(lambda url: _commit(str(url), source.ref, path))
        revision = Output.unsecret(found)
    script = Script.packaged(
        "services/salt/scripts/tree.sh",
        MASTER=master.name,
        FOLDER=os.path.relpath(folder) if folder else "",
        GIT="" if source.git is None else Output.secret(source.git),
        REVISION=revision,
        STATES=source.states,
        PILLAR=source.pillar,
        NEEDS_PILLAR=bool(source.chosen("pillar")),
    )
    triggers = [master.id, revision, source.states, source.pillar]
    options = ResourceOptions(parent=parent)
    meaning = runs("uploads the states and the pillar")
    step = ClusterStep(
        f"{name}:tree", master.name, [master], script, triggers=triggers, meaning=meaning, opts=options
    )
    return step, revision
