"""The functions that take a formula as text, or as expressions in its place."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from . import _core
from ._kernel import Kernel
from ._layout import flat_layout
from ._options import Names, Options, Packed, fixed_type, pack
from ._symbolic import Formula

if TYPE_CHECKING:
    import os
from typing_extensions import Unpack


def _prepare(formula: Any, options: Options, **text_options: Any) -> tuple[str | bytes, Packed]:
    if isinstance(formula, os.PathLike):
        with open(formula, "rb") as file:
            text_options["dialect"] = text_options["dialect"] or _core.dialect_of_file(formula)
            formula = file.read()
    if isinstance(formula, (str, bytes)):
        return formula, pack(options, **text_options)
    for option in ("dialect", "outputs"):
        if text_options.pop(option) is not None:
            raise TypeError(f"{option} is for a formula given as text")
    written = Formula(text_options.pop("inputs"), formula, flat=True)
    for option in ("parameters", "jacobian"):
        text_options[option] = written.input_list(text_options[option])
    return written.text, pack(options, **text_options)


def compile(
    formula: Any,
    *,
    dialect: str | None = None,
    inputs: Names = None,
    outputs: Names = None,
    parameters: Names = None,
    jacobian: Names = None,
    **options: Unpack[Options],
) -> Kernel:
    """Optimizes a formula and compiles it for this processor.

    `formula` is text, the Path of a file, or expressions as `optimize` takes them.
    The kernel takes an argument per input. It returns its output, or a tuple of several.
    `jacobian` adds an output d<output>_d<input> for each of the inputs that it names.
    """
    text, packed = _prepare(
        formula,
        options,
        dialect=dialect,
        inputs=inputs,
        outputs=outputs,
        parameters=parameters,
        jacobian=jacobian,
    )
    handle = _core.compile(text, packed)
    input_names, output_names = _core.names(handle)
    layout = flat_layout(input_names, [fixed_type(options)] * len(output_names))
    return Kernel(handle, layout, options)


def optimize(
    formula: Any,
    *,
    to: str = "fewop",
    name: str | None = None,
    dialect: str | None = None,
    inputs: Names = None,
    outputs: Names = None,
    parameters: Names = None,
    jacobian: Names = None,
    **options: Unpack[Options],
) -> str:
    """Returns the optimized formula as source in the language `to`, as `fewop opt` prints it.

    `formula` is text, or SymPy or SymEngine expressions: one, a list, a matrix, or a dict that
    names them. Without `inputs`, their symbols are taken in alphabetical order.
    """
    text, packed = _prepare(
        formula,
        options,
        to=to,
        name=name,
        dialect=dialect,
        inputs=inputs,
        outputs=outputs,
        parameters=parameters,
        jacobian=jacobian,
    )
    return _core.optimize(text, packed)


def explain(
    formula: Any,
    *,
    dialect: str | None = None,
    inputs: Names = None,
    outputs: Names = None,
    parameters: Names = None,
    jacobian: Names = None,
    **options: Unpack[Options],
) -> str:
    """Describes what each stage does to the formula, as `fewop explain` does."""
    text, packed = _prepare(
        formula,
        options,
        dialect=dialect,
        inputs=inputs,
        outputs=outputs,
        parameters=parameters,
        jacobian=jacobian,
    )
    return _core.explain(text, packed)
