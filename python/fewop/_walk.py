"""The walk over SymPy's and SymEngine's expressions, which lists their distinct nodes.

Each node is read once, without recursion, so the time is linear in the shared graph.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Sequence
from typing import Any

from ._errors import FormulaError
from ._functions import EXPANSIONS, TEMPLATES
from ._inputs import Inputs, class_names, describe, is_of_class
from ._write import Node, Number


def _real(value: float) -> Number:
    return Number(value < 0, repr(abs(value)).removesuffix(".0"))


def _rational(numerator: int, denominator: int) -> Number:
    """Exact while both parts are; beyond, the nearest double, which a quotient could miss."""
    size = abs(numerator)
    if size.bit_length() <= (1000 if denominator == 1 else 53) and denominator.bit_length() <= 53:
        return Number(numerator < 0, str(size), "" if denominator == 1 else str(denominator))
    try:
        return _real(numerator / denominator)
    except OverflowError:
        return Number(numerator < 0, "inf")


def _number(expression: Any) -> Number:
    if is_of_class(expression, "Rational") and hasattr(expression, "q"):
        return _rational(int(expression.p), int(expression.q))
    if isinstance(expression, numbers.Rational):
        return _rational(int(expression.numerator), int(expression.denominator))
    for name, value in (("Infinity", math.inf), ("NegativeInfinity", -math.inf), ("NaN", math.nan)):
        if is_of_class(expression, name):
            return _real(value)
    if is_of_class(expression, "complex", "complexfloating"):
        raise TypeError(expression)
    return _real(float(expression))


def _kind_of(cls: type) -> str:
    names = class_names(cls)
    if "Symbol" in names or cls is str:
        return "symbol"
    if not names.isdisjoint(("AppliedUndef", "FunctionSymbol", "Derivative", "Indexed")):
        return "unknown" if "PyFunction" not in names else "other"
    if not names.isdisjoint(("Number", "NumberSymbol", "Constant")) or issubclass(
        cls, numbers.Number
    ):
        return "number"
    is_builtin = (cls.__module__ or "").startswith(("sympy.", "symengine.", "fewop."))
    if is_builtin and cls.__name__ in ("Add", "Mul", "Pow"):
        return {"Add": "sum", "Mul": "product", "Pow": "power"}[cls.__name__]
    return "call" if is_builtin and cls.__name__ in TEMPLATES else "other"


class Walk:
    def __init__(self, inputs: Inputs, forbidden: Collection[str]) -> None:
        self._inputs = inputs
        self._forbidden = forbidden
        self._symbols: list[Any] | None = None
        self.nodes: list[Node] = []  # operands first
        self._indices: dict[Node, int] = {}
        self.numbers: dict[int, Number] = {}
        # SymPy's hash and == recurse, so its nodes go by identity, and are kept alive here.
        # SymEngine makes a new object at each look, and compares in C++.
        self._seen: dict[Any, int] = {}
        self._kept: list[Any] = []
        self._classes: dict[type, tuple[str, bool]] = {}

    def find_symbols(self, expressions: Sequence[Any]) -> list[Any]:
        """Whatever in the expressions would have to be an argument."""
        self._symbols = []
        for expression in expressions:
            self.add(expression)
        return self._symbols

    def _classify(self, cls: type) -> tuple[str, bool]:
        if cls.__name__ in self._forbidden:
            raise FormulaError(f"fewop cannot compile the Python function given for {cls.__name__}")
        by_value = (cls.__module__ or "").startswith("symengine")
        self._classes[cls] = entry = (_kind_of(cls), by_value)
        return entry

    def _intern(self, node: Node) -> int:
        index = self._indices.setdefault(node, len(self.nodes))
        if index == len(self.nodes):
            self.nodes.append(node)
        return index

    def add(self, root: Any) -> int:
        """The node of an expression."""
        if isinstance(root, str):
            import sympy

            root = sympy.sympify(root)
        seen, classes = self._seen, self._classes
        # A frame is a node in the making: its key, its form, its operands to come and so far.
        frames: list[tuple[Any, str, Any, list[int]]] = [(None, "", iter([root]), [])]
        while True:
            key, form, rest, operands = frames[-1]
            for expression in rest:
                cls = type(expression)
                kind, by_value = classes.get(cls) or self._classify(cls)
                inner_key = (cls, expression) if by_value else id(expression)
                if (index := seen.get(inner_key)) is None:
                    self._kept.append(expression)
                    opened = self._open(expression, kind)
                    if not isinstance(opened, int):
                        frames.append((inner_key, opened[0], iter(opened[1]), []))
                        break
                    index = seen[inner_key] = opened
                operands.append(index)
            else:
                frames.pop()
                if not frames:
                    return operands[0]
                seen[key] = self._intern(Node(form, tuple(operands))) if form else operands[0]
                frames[-1][3].append(seen[key])

    def _open(self, expression: Any, kind: str) -> int | tuple[str, Sequence[Any]]:
        """A finished node, or a form with its operands. The form "" is its one operand."""
        name = type(expression).__name__
        if kind in ("symbol", "unknown") or name == "MatrixElement" and _is_entry(expression):
            return self._open_symbol(expression)
        if name in self._inputs.classes:
            slot = self._inputs.find_exactly(expression)
            if slot is not None:
                return self._intern(Node("leaf", text=self._inputs.quoted(slot)))
        if kind == "number":
            return self._add_number(expression)
        if kind == "call":
            return TEMPLATES[name](expression)
        if kind == "power" and is_of_class(expression.args[0], "Exp1"):
            return "exp({0})", expression.args[1:]
        if kind != "other":
            return kind, expression.args
        if hasattr(expression, "_sympy_") and is_of_class(expression, "Function"):
            return "", [expression._sympy_()]  # SymEngine's, which SymPy may know more of
        for cls in type(expression).__mro__:
            if cls.__name__ in EXPANSIONS:
                expanded = EXPANSIONS[cls.__name__](expression)
                if type(expanded) is not type(expression):
                    return "", [expanded]
        return self._add_number(expression)

    def _open_symbol(self, symbol: Any) -> int | tuple[str, Sequence[Any]]:
        slot = self._inputs.find(symbol)
        if slot is None and is_of_class(getattr(symbol, "_imp_", None), "Lambda"):
            return "", [symbol._imp_(*symbol.args)]
        if slot is None and self._symbols is not None:
            self._symbols.append(symbol)
            slot = self._inputs.add(symbol)
        if slot is None:
            raise FormulaError(f"{describe(symbol)} is not among the arguments")
        return self._intern(Node("leaf", text=self._inputs.quoted(slot)))

    def _add_number(self, expression: Any) -> int:
        """Also for what is constant, such as zeta(3), though fewop lacks its function."""
        try:
            number = _number(expression)
        except (TypeError, ValueError, RuntimeError):
            name = type(expression).__name__
            raise FormulaError(f"fewop cannot compile {name}: {describe(expression)}") from None
        index = self._intern(Node("leaf", text=number.text()))
        self.numbers[index] = number
        return index


def _is_entry(element: Any) -> bool:
    return is_of_class(element.parent, "MatrixSymbol")
