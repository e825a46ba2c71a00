"""SymPy's and SymEngine's expressions, with their arguments, as one formula in fewop's language.

Neither library is imported unless the caller's objects call for it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import FormulaError
from ._functions import explicit_matrix
from ._inputs import Inputs, describe, is_of_class
from ._layout import LIST, PART, TUPLE, Step
from ._walk import Walk
from ._write import Writer

_DEEPEST_LIST = 32


def _is_sequence(item: Any) -> bool:
    if isinstance(item, (set, frozenset)) and len(item) > 1:
        raise TypeError("a set has no order: use a list")
    return isinstance(item, (list, tuple, set, frozenset)) or is_of_class(item, "Tuple")


def _as_array(item: Any) -> tuple[tuple[int, ...], list[Any]] | None:
    """The shape and the elements, row by row, of a matrix or an array."""
    if isinstance(item, np.ndarray):
        return item.shape, item.ravel().tolist()
    if is_of_class(item, "MatrixBase", "NDimArray"):
        elements = item.tolist()
        for _ in item.shape[1:]:
            elements = [element for row in elements for element in row]
        return tuple(map(int, item.shape)), elements if item.shape else [elements]
    if is_of_class(item, "MatrixExpr"):
        return _as_array(explicit_matrix(item))
    return None


def _items(item: Any) -> list[Any] | None:
    """What an argument unpacks into, or None for a symbol."""
    if is_of_class(item, "MatrixSymbol"):
        return list(item.as_explicit().tolist())
    if isinstance(item, np.ndarray):
        return list(item)
    if array := _as_array(item):
        return array[1]
    if isinstance(item, str) or is_of_class(item, "Basic") and not is_of_class(item, "Tuple"):
        return None
    if _is_sequence(item) or isinstance(item, Iterable):
        return list(item)
    raise TypeError(f"{item!r} is not a symbol, so it cannot be an argument")


def _listed(symbols: Any) -> list[Any]:
    if isinstance(symbols, str):
        return symbols.replace(",", " ").split()
    items = None if is_of_class(symbols, "MatrixSymbol") else _items(symbols)
    return [symbols] if items is None else items


def _natural_order(symbol: Any) -> list[Any]:
    """x2 before x10."""
    return [int(text) if i % 2 else text for i, text in enumerate(re.split(r"(\d+)", str(symbol)))]


class Arguments:
    """Nested argument lists, as Layout describes them."""

    def __init__(self, args: Any, inputs: Inputs) -> None:
        self._inputs = inputs
        self._top = _listed(args)
        self._groups: list[tuple[list[int], bool]] = []  # group g has the place ~g for now
        self._top_places = [self._place(item, 0) for item in self._top]

    def _place(self, item: Any, depth: int) -> int:
        if depth > _DEEPEST_LIST:
            raise FormulaError(f"the arguments are nested more than {_DEEPEST_LIST} lists deep")
        is_vector = is_of_class(item, "IndexedBase", "DeferredVector")
        items = [] if is_vector else _items(item)
        if items is None:
            return self._inputs.add(item)
        index = len(self._groups)
        places: list[int] = []
        self._groups.append((places, is_vector))
        if is_vector:
            self._inputs.add_vector(str(item), lambda at: self._element(item, places, at))
        places.extend(self._place(inner, depth + 1) for inner in items)
        return ~index

    def _element(self, vector: Any, places: list[int], indices: tuple[int, ...]) -> int:
        """An IndexedBase has no length, so its elements become inputs as they turn up."""
        for depth, index in enumerate(indices, 1):
            while len(places) <= index:
                if depth == len(indices):
                    listed = ",".join(map(str, (*indices[:-1], len(places))))
                    places.append(self._inputs.add(f"{vector}[{listed}]"))
                else:
                    places.append(~len(self._groups))
                    self._groups.append(([], True))
            if (places[index] >= 0) != (depth == len(indices)):
                raise FormulaError(f"{vector} is used with different numbers of indices")
            if depth < len(indices):
                places = self._groups[~places[index]][0]
        return places[indices[-1]]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            self._inputs.names[place] if place >= 0 else getattr(item, "name", f"_argument_{i}")
            for i, (item, place) in enumerate(zip(self._top, self._top_places))
        )

    @property
    def places(self) -> tuple[int, ...]:
        places = self._top_places + [place for items, _ in self._groups for place in items]
        return tuple(place if place >= 0 else len(self._inputs.names) + ~place for place in places)

    @property
    def groups(self) -> tuple[tuple[int, bool], ...]:
        return tuple((len(items), is_open) for items, is_open in self._groups)


class Results:
    """Nested lists, tuples and matrices of expressions, as Layout describes them."""

    def __init__(self, expr: Any) -> None:
        self.expressions: list[Any] = []
        self.parts: list[tuple[tuple[int, ...], bool]] = []  # the shape; whether true or false
        self.steps: list[Step] = []
        self._add(expr, 0)
        count = len(self.expressions)
        self.shape = () if self.steps == [(PART, 0)] and self.parts[0][0] == () else (count,)

    def _add(self, item: Any, depth: int) -> None:
        if depth > _DEEPEST_LIST:
            raise FormulaError(f"the expressions are nested more than {_DEEPEST_LIST} lists deep")
        if _is_sequence(item):
            for inner in item:
                self._add(inner, depth + 1)
            self.steps.append((LIST if isinstance(item, list) else TUPLE, len(item)))
            return
        shape, elements = _as_array(item) or ((), [item])
        is_truth = bool(elements) and all(
            is_of_class(element, "Relational", "BooleanFunction", "BooleanAtom", "bool")
            or (is_of_class(element, "Boolean") and not is_of_class(element, "Symbol"))
            for element in elements
        )
        self.expressions += elements
        self.parts.append((shape, is_truth))
        self.steps.append((PART, 0))


class Formula:
    """`args` may be None for the expressions' own symbols. `flat` lets a dict name the outputs."""

    def __init__(
        self, args: Any, expr: Any, *, flat: bool = False, forbidden: Collection[str] = ()
    ) -> None:
        named = flat and isinstance(expr, Mapping)
        self.results = Results(list(expr.values()) if named else expr)
        if args is None and flat:
            args = sorted(
                Walk(Inputs(), ()).find_symbols(self.results.expressions), key=_natural_order
            )
        self._inputs = Inputs()
        self.arguments = Arguments(args, self._inputs)
        walk = Walk(self._inputs, forbidden)
        roots = [walk.add(expression) for expression in self.results.expressions]
        names = self._output_names(expr) if named else self._result_names("result", self.results)
        if not roots and not flat:  # a kernel needs an output, though no part returns it
            names, roots = ["result"], [walk.add(0)]
        outputs = dict(zip(map(self._inputs.claim, names), roots))
        self.text = Writer(walk.nodes, walk.numbers).write(self._inputs, outputs)

    @staticmethod
    def _result_names(name: str, results: Results) -> list[str]:
        if not results.shape:
            return [name]
        shape = results.parts[0][0] if len(results.steps) == 1 and results.parts else results.shape
        return [f"{name}[{','.join(map(str, index))}]" for index in np.ndindex(shape)]

    def _output_names(self, named: Mapping[Any, Any]) -> list[str]:
        lists = (self._result_names(str(name), Results(value)) for name, value in named.items())
        return [name for names in lists for name in names]

    def input_list(self, symbols: Any) -> list[str] | None:
        """The inputs for some of the arguments' symbols, as the options name them."""
        if symbols is None:
            return None
        names = []
        pending = _listed(symbols)[::-1]
        while pending:
            symbol = pending.pop()
            if (items := _items(symbol)) is not None:
                pending += items[::-1]
            elif (slot := self._inputs.find(symbol)) is not None:
                names.append(self._inputs.quoted(slot))
            else:
                raise FormulaError(f"{describe(symbol)} is not among the arguments")
        if len(set(names)) < len(names):
            raise FormulaError("a symbol is listed twice")
        return names
