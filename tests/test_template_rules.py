"""Templates choose words. A threshold that judges the data belongs in core/policy.py."""

import tomllib

import pytest
from jinja2 import Environment, nodes

from reportgen.support.resources import packaged_templates

LARGEST_COUNT_IN_GRAMMAR = 4
ORDERING_TESTS = {"lt", "le", "gt", "ge", "lessthan", "greaterthan", "<", "<=", ">", ">="}
# These only decide how many digits a figure is printed with.
DIGITS = {"macros/phrases.j2": {5000, 0.03}, "macros/tables.j2": {0.01}, "sections/cutoffs.md.j2": {0.001, 1e6}}


def texts(data):
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from texts(part)


def comparisons(tree):
    """The sides of each, whether it is written with an operator, as a test, or in a filter such as selectattr."""
    for node in tree.find_all((nodes.Compare, nodes.Test, nodes.Filter)):
        if isinstance(node, nodes.Compare):
            yield [node.expr, *(operand.expr for operand in node.ops)]
        elif node.name in ORDERING_TESTS:
            yield [node.node, *node.args]
        elif any(isinstance(given, nodes.Const) and given.value in ORDERING_TESTS for given in node.args):
            yield node.args


def inside(sides, kind):
    return [node for side in sides for node in (side, *side.find_all(kind)) if isinstance(node, kind)]


def thresholds(source):
    """The numbers compared with, but for small counts, and whole numbers held against the length of some content."""
    found = set()
    for sides in comparisons(Environment().parse(source)):
        is_layout = any(node.name in ("length", "figure_width") for node in inside(sides, nodes.Filter))
        for value in (node.value for node in inside(sides, nodes.Const)):
            if isinstance(value, float) or (
                isinstance(value, int) and value > LARGEST_COUNT_IN_GRAMMAR and not is_layout
            ):
                found.add(value)
    return found


def test_no_template_holds_a_threshold():
    found = {}
    for name, text in packaged_templates().items():
        sources = texts(tomllib.loads(text)) if name.endswith(".toml") else [text] * name.endswith(".j2")
        if numbers := set().union(*map(thresholds, sources)):
            found[name] = numbers
    assert {name: extra for name, numbers in found.items() if (extra := numbers - DIGITS.get(name, set()))} == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{% if row.p < 0.05 %}{% endif %}", {0.05}),
        ("{{ 'few' if size.events < 100 }}", {100}),
        ("{{ change < -0.02 }}", {0.02}),
        ("{{ psi is gt 0.1 }}", {0.1}),
        ("{{ rows|selectattr('psi', 'ge', 0.25) }}", {0.25}),
        ("{{ n == 1 or rows|length > 40 or p < policy.alpha }}", set()),
    ],
)
def test_a_threshold_is_found_however_it_is_written(source, expected):
    assert thresholds(source) == expected
