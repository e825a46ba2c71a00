"""The walk over SymPy's and SymEngine's expressions, which writes them in fewop's language.

Each distinct node is read once and written once, without recursion, so time and text are linear
in the shared graph. A name is one rounded value that the optimizer may not open, so only shared
sums and calls get one, and whatever would otherwise grow too long or too deep.
"""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ._errors import FormulaError
from ._functions import EXPANSIONS, TEMPLATES

# How tightly a text binds. A PRODUCT may have a leading minus.
SUM, PRODUCT, POWER, ATOM = range(4)

_DEEPEST_TEXT = 40
_LONGEST_REPEATED_TEXT = 300
_LONGEST_VECTOR = 1_000_000


@cache
def _class_names(cls: type) -> frozenset[str]:
    return frozenset(base.__name__ for base in cls.__mro__)


def is_of_class(item: Any, *names: str) -> bool:
    """isinstance, for the classes of those names in either library."""
    return not _class_names(item.__class__).isdisjoint(names)


def describe(expression: Any) -> str:
    try:
        text = str(expression)
    except RecursionError:
        text = f"{type(expression).__name__}(...)"
    return text if len(text) <= 120 else text[:117] + "..."


def _label(symbol: Any) -> str:
    is_plain = is_of_class(symbol, "Symbol") and not is_of_class(symbol, "Dummy")
    return str(symbol.name if is_plain else symbol)


class Inputs:
    """The arguments' symbols. Like sympy.lambdify, it takes a symbol for another of its name."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.classes: set[str] = set()  # of arguments such as q(t)
        self.taken: set[str] = set()
        self._slots: dict[Any, int] = {}
        self._by_label: dict[str, int | None] = {}  # None where two have one label
        self._vectors: dict[str, Callable[[tuple[int, ...]], int]] = {}

    def claim(self, wanted: str) -> str:
        """A name like `wanted` that is new, and that can stand between backticks."""
        name = re.sub(r"[`\x00-\x1f\x7f]", "_", wanted) or "_"
        while name in self.taken:
            name += f"_{len(self.taken)}"
        self.taken.add(name)
        return name

    def add(self, symbol: Any) -> int:
        label = _label(symbol)
        if is_of_class(symbol, "Number"):
            raise TypeError(f"{label} is a number, so it cannot be an argument")
        slot = len(self.names)
        if self._slots.setdefault(symbol, slot) != slot:
            raise FormulaError(f"{label} is among the arguments twice")
        if not is_of_class(symbol, "Dummy"):
            self._by_label[label] = None if label in self._by_label else slot
        self.classes.add(type(symbol).__name__)
        self.names.append(self.claim(label))
        return slot

    def add_vector(self, name: str, element: Callable[[tuple[int, ...]], int]) -> None:
        self._vectors[name] = element

    def find_exactly(self, expression: Any) -> int | None:
        return self._slots.get(expression)

    def find(self, symbol: Any) -> int | None:
        slot = self._slots.get(symbol)
        if slot is not None or is_of_class(symbol, "Dummy"):
            return slot
        label = _label(symbol)
        element = re.fullmatch(r"(.*)\[(\d+(?:, ?\d+)*)\]", label)
        if label not in self._by_label and element and element[1] in self._vectors:
            indices = tuple(map(int, element[2].split(",")))
            if math.prod(index + 1 for index in indices) > _LONGEST_VECTOR:
                raise FormulaError(f"the index of {label} is too large")
            return self._vectors[element[1]](indices)
        return self._by_label.get(label)

    def quoted(self, slot: int) -> str:
        return f"`{self.names[slot]}`"


class Node(NamedTuple):
    """`form` is "leaf", "sum", "product", "power", or a template for str.format."""

    form: str
    operands: tuple[int, ...] = ()
    text: str = ""  # of a leaf


class Number(NamedTuple):
    negative: bool
    numerator: str
    denominator: str = ""

    def text(self) -> str:
        size = self.numerator + ("/" + self.denominator if self.denominator else "")
        return "-" * self.negative + size

    def level(self) -> int:
        return PRODUCT if self.negative or self.denominator else ATOM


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
    names = _class_names(cls)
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
        self._nodes: list[Node] = []  # operands first
        self._indices: dict[Node, int] = {}
        self._numbers: dict[int, Number] = {}
        # SymPy's hash and == recurse, so its nodes go by identity, and are kept alive here.
        # SymEngine makes a new object at each look, and compares in C++.
        self._seen: dict[Any, int] = {}
        self._kept: list[Any] = []
        self._classes: dict[type, tuple[str, bool]] = {}

    # Reading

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
        index = self._indices.setdefault(node, len(self._nodes))
        if index == len(self._nodes):
            self._nodes.append(node)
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
        self._numbers[index] = number
        return index

    # Writing

    def _is_open(self, node: Node) -> bool:
        """Whether the optimizer would look inside: a product, or a whole power."""
        if node.form != "power":
            return node.form == "product"
        exponent = self._numbers.get(node.operands[1])
        return exponent is not None and exponent.numerator.isdigit() and not exponent.denominator

    def _count_copies(self, roots: Collection[int]) -> list[int]:
        """Per node, whether its text would stand nowhere (0), once (1) or more often."""
        copies = [0] * len(self._nodes)
        for root in roots:
            copies[root] += 1
        for index in reversed(range(len(self._nodes))):
            node = self._nodes[index]
            repeats = copies[index] > 1 and self._is_open(node)
            for position, operand in enumerate(node.operands):
                twice = repeats or position < 3 and node.form.count(f"{{{position}}}") > 1
                copies[operand] += 1 + twice
        return copies

    def write(self, outputs: Mapping[str, int]) -> str:
        inputs = self._inputs
        lines = [f"input {', '.join(map(inputs.quoted, range(len(inputs.names))))};"]
        lines = lines if inputs.names else []
        prefix = "t"
        while any(
            name.startswith(prefix) and name[len(prefix) :].isdigit() for name in inputs.taken
        ):
            prefix += "_"
        copies = self._count_copies(outputs.values())
        texts = _Texts(self._nodes, self._numbers)
        depths = [0] * len(self._nodes)
        for index, node in enumerate(self._nodes):
            text, level = texts.of(index)
            if node.operands:
                depths[index] = 1 + max(map(depths.__getitem__, node.operands))
                is_closed = not self._is_open(node) or len(text) > _LONGEST_REPEATED_TEXT
                if copies[index] > 1 and is_closed or depths[index] > _DEEPEST_TEXT:
                    lines.append(f"let {prefix}{index} = {text};")
                    text, level, depths[index] = f"{prefix}{index}", ATOM, 0
                    texts.divisors.pop(index, None)
            texts.texts.append(text)
            texts.levels.append(level)
        lines += [f"`{name}` = {texts.texts[root]};" for name, root in outputs.items()]
        return "\n".join(lines)


def _is_entry(element: Any) -> bool:
    return is_of_class(element.parent, "MatrixSymbol")


class _Texts:
    """Each node's text, from those of its operands."""

    def __init__(self, nodes: Sequence[Node], known_numbers: Mapping[int, Number]) -> None:
        self._nodes = nodes
        self._numbers = known_numbers
        self.texts: list[str] = []
        self.levels: list[int] = []
        self.divisors: dict[int, str] = {}  # for a node that is 1 over something

    def _at(self, index: int, level: int) -> str:
        return self.texts[index] if self.levels[index] >= level else f"({self.texts[index]})"

    def of(self, index: int) -> tuple[str, int]:
        form, operands, text = self._nodes[index]
        if form == "leaf":
            return text, self._numbers[index].level() if index in self._numbers else ATOM
        if form == "sum":
            terms = [self._at(operand, PRODUCT) for operand in operands]
            signed = (term if term[0] == "-" else "+" + term for term in terms)
            return "".join(signed).removeprefix("+"), SUM
        if form == "product":
            return self._product(operands), PRODUCT
        if form == "power":
            return self._power(index, *operands)
        return form.format(*[self._at(operand, PRODUCT) for operand in operands]), ATOM

    def _product(self, operands: Sequence[int]) -> str:
        negative, above, below = False, [], []
        for operand in operands:
            if number := self._numbers.get(operand):
                negative ^= number.negative
                above += [number.numerator] * (number.numerator != "1")
                below += [number.denominator] * bool(number.denominator)
            elif operand in self.divisors:
                below.append(self.divisors[operand])
            else:
                above.append(self._at(operand, POWER))
        return "-" * negative + "/".join(["*".join(above) or "1", *below])

    def _power(self, index: int, base: int, exponent: int) -> tuple[str, int]:
        number = self._numbers.get(exponent)
        size = number._replace(negative=False).text() if number else ""
        if size in ("1/2", "0.5"):
            text, level = f"sqrt({self.texts[base]})", ATOM
        elif size.isdigit():
            text, level = self._at(base, ATOM) + ("" if size == "1" else f"^{size}"), POWER
        else:
            return f"{self._at(base, ATOM)}^{self._at(exponent, ATOM)}", POWER
        if number and number.negative:
            self.divisors[index] = text
            return f"1/{text}", PRODUCT
        return text, level
