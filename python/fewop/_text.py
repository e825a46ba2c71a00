"""The functions that take a formula as text, or as expressions in its place."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._kernel import Kernel
from ._layout import flat_layout
from ._options import Names, Options, Packed, fixed_type, pack
from ._symbolic import Formula

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TextOptions(Options, total=False):
    dialect: str | None
    inputs: Names
    outputs: Names
    parameters: Names
    jacobian: Names


_TEXT_ONLY = TextOptions.__optional_keys__ - Options.__optional_keys__


def _prepare(formula: Any, given: Mapping[str, Any], **printing: Any) -> tuple[str | bytes, Packed]:
    options = dict(given)
    text_options = {option: options.pop(option, None) for option in _TEXT_ONLY}
    if isinstance(formula, os.PathLike):
        with open(formula, "rb") as file:
            text_options["dialect"] = text_options["dialect"] or _core.dialect_of_file(formula)
            formula = file.read()
    elif not isinstance(formula, (str, bytes)):
        for option in "dialect", "outputs":
            if text_options[option] is not None:
                raise TypeError(f"{option} is for a formula given as text")
        written = Formula(text_options.pop("inputs"), formula, flat=True)
        for option in "parameters", "jacobian":
            text_options[option] = written.input_list(text_options[option])
        formula = written.text
    return formula, pack(options, **text_options, **printing)


def compile(formula: Any, **options: Unpack[TextOptions]) -> Kernel:
    """Optimizes a formula and compiles it for this processor.

    `formula` is text, the Path of a file, or expressions as `optimize` takes them. The kernel
    takes an argument per input, and returns its output, or a tuple of several. `jacobian` adds an
    output d<output>_d<input> for each of the inputs that it names.
    """
    handle = _core.compile(*_prepare(formula, options))
    inputs, outputs = _core.names(handle)
    return Kernel(handle, flat_layout(inputs, [fixed_type(options)] * len(outputs)), options)


def optimize(
    formula: Any, to: str = "fewop", name: str | None = None, **options: Unpack[TextOptions]
) -> str:
    """Returns the optimized formula as source in the language `to`, as `fewop opt` prints it.

    `formula` is text, or SymPy or SymEngine expressions: one, a list, a matrix, or a dict that
    names them. Without `inputs`, their symbols are taken in alphabetical order.
    """
    return _core.optimize(*_prepare(formula, options, to=to, name=name))


def explain(formula: Any, **options: Unpack[TextOptions]) -> str:
    """Describes what each stage does to the formula, as `fewop explain` does."""
    return _core.explain(*_prepare(formula, options))
