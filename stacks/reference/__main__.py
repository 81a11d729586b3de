"""Writes the schema for editors, the config reference and the API reference."""

import json
from pathlib import Path

from stacks.reference import api, page, schema

ROOT = Path(__file__).parents[2]


def _by_line(value: object, is_split: bool = False) -> str:
    """JSON with a line for each key of the config, which keeps the file and its diffs small."""
    if '"properties"' not in json.dumps(value) and not is_split:
        return json.dumps(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_by_line, value))}]"
    assert isinstance(value, dict)
    parts = (f"{json.dumps(key)}: {_by_line(item, key == 'properties')}" for key, item in value.items())
    return "{\n" + ",\n".join(parts) + "}"


def files() -> dict[Path, str]:
    whole = schema.build()
    return {
        ROOT / "stacks/schema.json": _by_line(whole) + "\n",
        ROOT / "docs/reference.md": page.render(whole),
        ROOT / "docs/api.md": api.render(),
    }


if __name__ == "__main__":
    for file, text in files().items():
        file.write_text(text, encoding="utf-8")
