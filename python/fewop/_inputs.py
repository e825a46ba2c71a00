"""Telling SymPy's and SymEngine's objects apart, and finding the input that a symbol stands for."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from ._errors import FormulaError

_LONGEST_VECTOR = 1_000_000


@cache
def class_names(cls: type) -> frozenset[str]:
    return frozenset(base.__name__ for base in cls.__mro__)


def is_of_class(item: Any, *names: str) -> bool:
    """isinstance, for the classes of those names in either library."""
    return not class_names(item.__class__).isdisjoint(names)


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
