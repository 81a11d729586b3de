"""The type of a setting that holds Kubernetes objects."""

from typing import Annotated

from pydantic import AfterValidator

from rackwright.config.documents import load_yaml
from rackwright.config.types import Document


def _objects(text: str) -> str:
    """Return the text, after checking that it is YAML for one or more Kubernetes objects."""
    documents = load_yaml(text, as_text=True)
    if not documents or not all(isinstance(each, dict) and each.get("kind") for each in documents):
        raise ValueError("Give Kubernetes objects as YAML, or {file: path}")
    return text


Manifest = Annotated[Document, AfterValidator(_objects)]
"""Kubernetes objects in YAML, as text or as a file."""
