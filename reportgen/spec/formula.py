"""Parse R's formula notation into a tree. Nothing in a formula is ever evaluated as Python."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from reportgen.errors import suggest
from reportgen.spec.fields import Mistake

MAX_TOKENS = 10_000
MAX_DEPTH = 50
ELEMENTWISE = ("I", "log", "log2", "log10", "log1p", "sqrt", "exp", "abs", "pos")
CURVES = ("poly", "rcs", "s")
OPTIONS = {"poly": ("degree", "raw"), "rcs": ("knots",), "s": ("k",), "factor": (), "C": (), "as.factor": ()}

_TOKEN = re.compile(
    r"\s*(?:`(?P<quoted>[^`]+)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.]))"
    r"|(?P<name>[\w.]+)|(?P<sign>\*\*|\S))"
)
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, ":": 3, "^": 5}


@dataclass(frozen=True)
class Node:
    kind: str
    """name, number, dot, call, an operator, or sum: a run of + and −, kept flat so that long formulas stay shallow."""
    value: str = ""
    parts: tuple["Node", ...] = ()
    options: tuple[tuple[str, str], ...] = ()
    text: str = field(default="", compare=False)

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions


@dataclass(frozen=True)
class Formula:
    response: str | None
    right: Node

    @property
    def has_smooths(self) -> bool:
        return any(node.calls("s") for node in self.right.walk())


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens, self.at = text, list(_TOKEN.finditer(text)), 0
        if len(self.tokens) > MAX_TOKENS:
            raise Mistake(f"a formula may have at most {MAX_TOKENS:,} names and signs.")

    def sign(self, ahead: int = 0) -> str | None:
        if self.at + ahead >= len(self.tokens):
            return "end"
        sign = self.tokens[self.at + ahead]["sign"]
        return "^" if sign == "**" else sign

    def accept(self, sign: str) -> bool:
        found = self.sign() == sign
        self.at += found
        return found

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            raise self.unexpected()

    def unexpected(self) -> Mistake:
        if self.sign() == "end":
            return Mistake("the formula ends too early. Write it like y ~ a + log(b).")
        token = self.tokens[self.at]
        return Mistake(
            f"'{token[0].strip()}' is out of place after '{self.text[: token.start()][-30:].strip()}'. "
            "Write it like y ~ a + log(b), with backticks around a name that has spaces or signs."
        )

    def since(self, first: int) -> str:
        return self.text[self.tokens[first].start() : self.tokens[self.at - 1].end()].strip()

    def expression(self, depth: int) -> Node:
        """Each part of a sum keeps its sign as its operator: a − b is sum(a, minus(b))."""
        parts = [self.product(depth, 1)]
        while (sign := self.sign()) in ("+", "-"):
            self.at += 1
            part = self.product(depth, 1)
            parts.append(part if sign == "+" else Node("minus", parts=(part,)))
        return parts[0] if len(parts) == 1 else Node("sum", parts=tuple(parts))

    def product(self, depth: int, floor: int) -> Node:
        left = self.operand(depth)
        while (sign := self.sign() or "") in _BINDING and _BINDING[sign] > floor:
            self.at, depth = self.at + 1, depth + 1
            left = Node(sign, parts=(left, self.product(depth, _BINDING[sign] - (sign == "^"))))
        return left

    def operand(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise Mistake(f"a formula may nest at most {MAX_DEPTH} deep.")
        first = self.at
        if self.accept("-"):
            return Node("minus", parts=(self.product(depth + 1, 4),))
        if self.accept("("):
            inner = self.expression(depth + 1)
            self.expect(")")
            return inner
        if self.sign():
            raise self.unexpected()
        token = self.tokens[self.at]
        self.at += 1
        if token["name"] and self.accept("("):
            return replace(self.call(token["name"], depth + 1), text=self.since(first))
        if token["name"] == ".":
            return Node("dot", text=".")
        name = token["name"] or token["quoted"]
        return Node("name", name, text=name) if name else Node("number", token["number"], text=token["number"])

    def call(self, function: str, depth: int) -> Node:
        if function not in (*ELEMENTWISE, *OPTIONS):
            raise Mistake(f"'{function}' is not a function of formulas. {suggest(function, (*ELEMENTWISE, *OPTIONS))}")
        argument, options, allowed = self.expression(depth), {}, OPTIONS.get(function, ())
        while self.accept(","):
            name = "knots" if function == "rcs" else "degree"
            if self.sign(1) == "=":
                name, self.at = self.tokens[self.at][0].strip(), self.at + 2
            if name not in allowed:
                raise Mistake(f"{function}() takes one variable{''.join(f', {option} =' for option in allowed)} only.")
            options[name] = self.operand(depth).value
        self.expect(")")
        _check_call(function, argument, options)
        return Node("call", function, (argument,), tuple(sorted(options.items())))


def _check_call(function: str, argument: Node, options: dict[str, str]) -> None:
    for node in argument.walk():
        if node.kind in ("dot", ":") or node.calls(*OPTIONS):
            raise Mistake(f"{function}() takes arithmetic on columns, and '{node.text or node.kind}' is not that.")
    if not any(node.kind == "name" for node in argument.walk()):
        raise Mistake(f"{function}() needs a column.")
    for name, low, high in (("degree", 1, 20), ("k", 3, 100), ("knots", 3, 10)):
        if name in options and not (options[name].isdecimal() and low <= int(options[name]) <= high):
            raise Mistake(f"in {function}(), {name} must be a whole number from {low} to {high}.")
    if options.get("raw", "T") not in ("TRUE", "T", "FALSE", "F"):
        raise Mistake("in poly(), raw must be TRUE or FALSE.")


@lru_cache(maxsize=256)
def parse_formula(text: str) -> Formula:
    parser, response = _Parser(text), None
    if parser.sign(1) == "~":
        response = parser.operand(0).value
    if response or parser.sign() == "~":
        parser.expect("~")
    right = parser.expression(0)
    parser.expect("end")
    return Formula(response, right)
