"""What stands in for numexpr.evaluate."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from . import _core
from ._kernel import Kernel
from ._layout import flat_layout
from ._numexpr import BOOL, FLOAT32, FLOAT64, INT32, INT64, TYPES, Expression, Translation
from ._options import Options, pack

_CACHE_SIZE = 256
_OPTIONS = Options.__optional_keys__ - {"dtype"}

_parse = lru_cache(_CACHE_SIZE)(Expression)


def _type_of(name: str, dtype: np.dtype[Any]) -> int:
    if dtype.kind == "b":
        return BOOL
    if dtype.kind in "iu":
        return INT32 if np.can_cast(dtype, np.int32) else INT64
    if dtype.kind == "f" and dtype.itemsize <= 8:
        return FLOAT64 if dtype.itemsize == 8 else FLOAT32
    raise TypeError(f"{name!r} is of type {dtype}, and fewop evaluates only real numbers")


@lru_cache(_CACHE_SIZE)
def _compile(
    text: str, dtypes: tuple[np.dtype[Any], ...], options: tuple[tuple[str, Any], ...]
) -> tuple[Kernel, str, bool]:
    expression = _parse(text)
    types = {name: _type_of(name, dtype) for name, dtype in zip(expression.names, dtypes)}
    translation = Translation(expression, types)
    chosen = dict(options, dtype="float32" if translation.is_single else "float64")
    handle = _core.compile(translation.text, pack(chosen))
    result_type = TYPES[translation.type]
    layout = flat_layout(expression.names, [result_type] + ["bool"] * translation.is_checked)
    return Kernel(handle, layout, chosen), result_type, translation.is_checked


def _reduce(name: str, values: np.ndarray[Any, Any], axis: int | None) -> Any:
    """NumPy would widen small integers. numexpr keeps the type, and counts no bools."""
    keeps_type = name in ("sum", "prod") and values.dtype != bool
    return getattr(np, name)(values, axis=axis, **{"dtype": values.dtype} if keeps_type else {})


def evaluate(
    ex: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: np.ndarray[Any, Any] | None = None,
    order: Literal["K", "C", "F", "A"] = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "same_kind",
    **keywords: Any,
) -> np.ndarray[Any, Any]:
    """Evaluates an expression over arrays, with the syntax and the types of numexpr.evaluate.

    Names are looked up in the keywords, in `local_dict` and in `global_dict`, which are the
    caller's variables by default. Other keywords are fewop's options. Kernels are cached.
    """
    expression = _parse(ex)
    scope = sys._getframe(1).f_locals if local_dict is None else local_dict
    arrays = []
    for name in expression.names:
        if name in keywords:
            value = keywords.pop(name)
        elif name in scope:
            value = scope[name]
        else:
            value = (sys._getframe(1).f_globals if global_dict is None else global_dict)[name]
        arrays.append(np.asanyarray(value))
    options = tuple(item for item in keywords.items() if item[0] in _OPTIONS) if keywords else ()
    kernel, dtype, is_checked = _compile(ex, tuple([array.dtype for array in arrays]), options)

    if out is not None and not expression.reduction:
        if not np.can_cast(dtype, out.dtype, casting):
            raise TypeError(f"cannot cast {dtype} to out's {out.dtype} by the rule {casting!r}")
        if not is_checked and casting != "unsafe":
            kernel(*arrays, out=(out,))
            return out
    result = kernel(*arrays)
    if is_checked:
        result, wrong = result
        if np.any(wrong):
            raise OverflowError(
                f"an integer in {ex!r} is out of range: fewop computes int32 without wrapping "
                "around, int64 below 2**53, and bit operators on 32 bits"
            )
    if expression.reduction:
        name, axis = expression.reduction
        result = _reduce(name, np.asarray(result), axis)
    if out is None:
        return np.asarray(result, order=order)
    np.copyto(out, result, casting)
    return out
