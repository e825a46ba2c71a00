"""What stands in for sympy.lambdify."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import FormulaError
from ._kernel import Kernel
from ._layout import PART, TUPLE, Layout
from ._options import Options, fixed_type, pack
from ._symbolic import Formula

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FLOAT_MODULES = ("math", "numpy", "scipy", "numexpr")


def _replaced_functions(modules: Any) -> set[str]:
    """The names that sympy.lambdify would look up in the caller's own dicts."""
    names: set[str] = set()
    for module in modules if isinstance(modules, (list, tuple)) else [modules]:
        if isinstance(module, Mapping):
            names.update(module)
        elif module is not None and getattr(module, "__name__", module) not in _FLOAT_MODULES:
            raise ValueError(f"fewop computes NumPy's floats, so it cannot stand in for {module!r}")
    return names


def _build(
    formula: Formula, options: Options, parameters: Any, by: Any, with_values: bool
) -> Kernel:
    variables = formula.input_list(by)
    packed = pack(options, parameters=formula.input_list(parameters), jacobian=variables)
    try:
        handle = _core.compile(formula.text, packed)
    except FormulaError as error:  # its place is in text that the caller never saw
        raise FormulaError(error.message) from None
    dtype = fixed_type(options)
    parts = [(shape, "bool" if is_truth else dtype) for shape, is_truth in formula.results.parts]
    steps = formula.results.steps
    if variables is not None:
        derivatives = ((*formula.results.shape, len(variables)), dtype)
        parts = [*parts, derivatives] if with_values else [derivatives]
        steps = [*steps, (PART, 0), (TUPLE, 2)] if with_values else [(PART, 0)]
    arguments = formula.arguments
    layout = Layout(arguments.names, arguments.places, arguments.groups, tuple(parts), tuple(steps))
    return Kernel(handle, layout, options)


def lambdify(
    args: Any,
    expr: Any,
    modules: Any = None,
    printer: None = None,
    use_imps: bool = True,
    dummify: bool = False,
    cse: Any = False,
    docstring_limit: int | None = None,
    *,
    jacobian: Any = None,
    parameters: Any = None,
    **options: Unpack[Options],
) -> Kernel:
    """Compiles SymPy or SymEngine expressions to a function of `args`, like sympy.lambdify.

    Lists and tuples of expressions come back as such, and matrices as arrays. With `jacobian`, a
    list of some of the arguments' symbols, the function returns the pair (values, derivatives).
    The other arguments of sympy.lambdify are taken so that calls need no change.
    """
    if printer is not None:
        raise ValueError("fewop prints no Python, so it cannot use a printer")
    formula = Formula(args, expr, forbidden=_replaced_functions(modules))
    return _build(formula, options, parameters, jacobian, with_values=True)


def jacobian(
    args: Any, expr: Any, by: Any, *, parameters: Any = None, **options: Unpack[Options]
) -> Kernel:
    """A function of `args` that returns the derivatives of `expr` by the symbols `by`.

    The array has a row per expression, and a column per symbol: what SciPy takes as `jac`.
    """
    return _build(Formula(args, expr), options, parameters, by, with_values=False)
