"""YAML to plain data, with the line of every key. Scalars stay text, so `01`, `yes` and `0.50` keep their spelling."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from reportgen.errors import InputError, SpecPath

MAX_CHARACTERS = 200_000
MAX_VALUES = 50_000
MAX_DEPTH = 20

_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {_TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "map", "seq", "value")}
# Text copied from a web page has no-break spaces where YAML needs plain ones.
_PASTED_SPACE = re.compile(r"(?m)^[ \xa0]+|(?<=[:,-])\xa0")


def _refusal(name: str, line: int | None, rule: str) -> InputError:
    """The rule may quote any of the spec's text, so a mail gets the place alone."""
    where = "" if line is None else f", line {line + 1}"
    return InputError(f"{name}{where}: {rule}", for_mail=f"{Path(name).name}{where}: this YAML cannot be read.")


class _Builder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[SpecPath, int] = {}
        self.values = 0

    def refuse(self, node: Node, rule: str) -> InputError:
        return _refusal(self.name, node.start_mark.line, rule)

    def build(self, node: Node, path: SpecPath) -> Any:
        self.values += 1
        if len(path) > MAX_DEPTH or self.values > MAX_VALUES:
            raise self.refuse(node, f"a spec may nest {MAX_DEPTH} deep and hold {MAX_VALUES:,} values.")
        if str(node.tag) not in _PLAIN_TAGS:
            raise self.refuse(node, f"a spec is plain data, and takes no tag such as {node.tag}.")
        self.lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, ScalarNode):
            return self.scalar(node, path)
        if isinstance(node, MappingNode):
            return self.mapping(node, path)
        return [self.build(item, (*path, index)) for index, item in enumerate(node.value)]

    def scalar(self, node: ScalarNode, path: SpecPath) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind == "null" and not (len(path) > 2 and isinstance(path[-1], int)):
            return None
        if path[2:3] == ("params",) and kind in ("int", "float", "bool"):
            return YAML(typ="safe", pure=True).load(node.value)
        return node.value

    def mapping(self, node: MappingNode, path: SpecPath) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self.refuse(key, "a key must be a name. Put text that starts with { or [ in quotes.")
            if key.value in own:
                raise self.refuse(key, f"the key '{key.value}' is given twice.")
            self.lines[*path, key.value] = key.start_mark.line + 1
            built = self.build(value, (*path, key.value))
            if str(key.tag) == _TAG + "merge" and isinstance(built, dict):
                inherited |= built
            else:
                own[key.value] = built
        return inherited | own


def compose(text: str) -> Any:
    """The root node. Its marks are positions in `text`."""
    reader = YAML(typ="safe", pure=True)
    reader.max_depth = 5 * MAX_DEPTH
    return reader.compose(_PASTED_SPACE.sub(lambda spaces: " " * len(spaces[0]), text))


def parse_yaml(text: str, name: str, path: SpecPath = ()) -> tuple[Any, dict[SpecPath, int]]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name} is too long for a spec: the limit is {MAX_CHARACTERS:,} characters.")
    try:
        root = compose(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join((getattr(error, "problem", None) or str(error)).split())
        rule = (
            f"this is not valid YAML: {problem}. Indent with spaces, close each bracket, "
            "and put quotes around text that holds ': ' or starts with a sign."
        )
        raise _refusal(name, mark.line if mark else None, rule) from None
    builder = _Builder(name)
    return (None if root is None else builder.build(root, path)), builder.lines


def as_yaml(tree: Any) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(tree, text)
    return text.getvalue()
