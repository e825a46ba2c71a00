"""The keyword options, and their translation for fewop.h."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Options(TypedDict, total=False):
    """What every function of the package takes. docs/python.md describes them."""

    math: Literal["safe", "strict", "fast"]
    goal: Literal["speed", "latency", "ops"]
    effort: int
    dtype: DTypeLike | None
    isa: Literal["native", "sse2", "avx2", "avx512", "interp"] | None
    fma: bool
    threads: int | None


Names = str | Iterable[Any] | None
Packed = tuple[int | str | None, ...]

# In the order of the enums of fewop.h.
MATHS = ("safe", "strict", "fast")
GOALS = ("speed", "latency", "ops")
TYPES = ("float64", "float32")
ISAS = (None, "native", "sse2", "avx2", "avx512", "interp")

DEFAULT_EFFORT = 2


def _choose(option: str, value: object, choices: tuple[str | None, ...]) -> int:
    if value not in choices:
        listed = ", ".join(repr(choice) for choice in choices if choice)
        raise ValueError(f"{option} is {value!r}, but must be one of {listed}")
    return choices.index(value)


def _join(names: Names) -> str | None:
    return names if names is None or isinstance(names, str) else ",".join(map(str, names))


def fixed_type(options: Mapping[str, Any]) -> str | None:
    """The name of the chosen dtype, or None where results follow their inputs."""
    dtype = options.get("dtype")
    if dtype is None:
        return None
    # The command line's names too, which NumPy does not use.
    short = {"f64": "float64", "f32": "float32"}
    return short[dtype] if isinstance(dtype, str) and dtype in short else np.dtype(dtype).name


def pack(
    options: Mapping[str, Any],
    *,
    dialect: str | None = None,
    to: str | None = None,
    name: str | None = None,
    inputs: Names = None,
    outputs: Names = None,
    parameters: Names = None,
    jacobian: Names = None,
) -> Packed:
    for option in options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option {option!r}")
    threads = options.get("threads") or 0
    if threads < 0:
        raise ValueError(f"threads is {threads}, but must be positive")
    return (
        options.get("effort", DEFAULT_EFFORT),
        _choose("math", options.get("math", "safe"), MATHS),
        _choose("goal", options.get("goal", "speed"), GOALS),
        _choose("dtype", fixed_type(options) or "float64", TYPES),
        _choose("isa", options.get("isa"), ISAS),
        not options.get("fma", True),
        threads,
        dialect,
        to,
        name,
        *map(_join, (inputs, outputs, parameters, jacobian)),
    )
