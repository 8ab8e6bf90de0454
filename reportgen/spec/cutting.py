"""Take one top-level key out of a spec's text, and leave the rest as it was typed."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode

from reportgen.spec.yaml_tree import compose

_HEADING_COMMENT = re.compile(r"(?<=\n\n)(?:#.*\n)+\Z")
_ANCHOR = re.compile(r"(?<![^\s\[{,])&\S")


def _remove(mapping: Any, name: str) -> None:
    mapping.value = [(key, value) for key, value in mapping.value if key.value != name]
    for key, value in mapping.value:
        if key.value == "<<" and isinstance(value, MappingNode):
            _remove(value, name)


def _written_again(root: Any, name: str) -> str:
    """Loses the comments, but keeps every alias defined."""
    _remove(root, name)
    YAML(typ="safe", pure=True).serialize(root, text := io.StringIO())
    return text.getvalue()


def without_key(text: str, name: str) -> str:
    root = compose(text)
    names = [key.value for key, _ in root.value]
    if "<<" in names:
        return _written_again(root, name)
    if name not in names:
        return text
    starts = [key.start_mark.index for key, _ in root.value] + [root.end_mark.index - bool(root.flow_style)]
    start, end = starts[names.index(name) :][:2]
    if _ANCHOR.search(text[start:end]):
        return _written_again(root, name)
    # After a blank line, a comment is about the next key.
    comment = _HEADING_COMMENT.search(text[start:end]) if name != names[-1] else None
    return text[:start] + (comment[0] if comment else "") + text[end:]
