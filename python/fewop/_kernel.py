"""A compiled formula. Calls go straight to _core.Function; here is all that is not a call."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._layout import Layout
from ._options import ISAS, TYPES, pack

if TYPE_CHECKING:
    import inspect

PICKLE_FORMAT = 1


class Cost(NamedTuple):
    operations: int  # a fused multiply-add counts twice
    instructions: int  # and once here
    fmas: int
    work: float  # the cycles of all operations, added up
    critical_path: float  # the cycles of the longest chain
    weighted_depth: float


class Statistics(NamedTuple):
    before: Cost  # as written
    after: Cost
    seconds: float  # that compiling took


_COST_LABELS = ("operations", "instructions", "FMAs", "work", "critical path", "weighted depth")


def _abridged(names: tuple[str, ...]) -> str:
    return ", ".join(names if len(names) <= 8 else (*names[:6], "...", names[-1]))


class Kernel(_core.Function):
    """A compiled formula, as fewop.compile and fewop.lambdify return it.

    Call it with numbers or arrays, by position or by keyword. Arrays broadcast as they do for a
    ufunc, and `out=` takes an array for each result.
    """

    __module__ = "fewop"
    __slots__ = ("__dict__", "__weakref__", "_handle", "_layout", "_loading")
    _handle: object
    _layout: Layout
    _loading: dict[str, Any]  # the options that hold again when a pickle is loaded

    def __new__(cls, handle: object, layout: Layout, options: Mapping[str, Any]) -> Kernel:
        self = super().__new__(cls, handle, layout)
        self._handle = handle
        self._layout = layout
        self._loading = {"threads": options.get("threads")}
        self.__dict__["__name__"] = "formula"  # libraries that take a function ask for one
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names of the inputs, in the order of the raw pointer's `in`."""
        return _core.names(self._handle)[0]

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the outputs, in the order of the raw pointer's `out`."""
        return _core.names(self._handle)[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type that the kernel computes in."""
        return np.dtype(TYPES[_core.target(self._handle)[0]])

    @property
    def isa(self) -> str:
        """The instruction set that the kernel runs on."""
        return str(ISAS[_core.target(self._handle)[1]])

    @property
    def statistics(self) -> Statistics:
        before, after, seconds = _core.statistics(self._handle)
        return Statistics(Cost(*before), Cost(*after), seconds)

    @property
    def address(self) -> int:
        """Of `void f(const double *in, double *out)`. Valid while the kernel lives."""
        return _core.target(self._handle)[2]

    @property
    def ctypes(self) -> Any:
        """`void f(const double *in, double *out)`, for ctypes and for numba."""
        import ctypes

        pointer = ctypes.POINTER(np.ctypeslib.as_ctypes_type(self.dtype))
        return self._wrap(self.address, None, pointer, pointer)

    @property
    def scalar_ctypes(self) -> Any:
        """`double f(double x, double y, ...)`, for a kernel with one output."""
        real = np.ctypeslib.as_ctypes_type(self.dtype)
        address = _core.positional_address(self._handle)
        return self._wrap(address, real, *[real] * len(self.inputs))

    def _wrap(self, address: int, result: Any, *arguments: Any) -> Any:
        import ctypes

        function: Any = ctypes.CFUNCTYPE(result, *arguments)(address)
        function.kernel = self  # the code must outlive the pointer
        return function

    def low_level_callable(self) -> Any:
        """A scipy.LowLevelCallable for quad, dblquad, tplquad and nquad.

        The first input is the variable of the innermost integral, and `args` gives the last ones.
        """
        import ctypes

        from scipy import LowLevelCallable

        if len(self.outputs) != 1 or self.dtype != np.float64:
            raise ValueError("SciPy takes only a float64 kernel with one output")
        real = ctypes.c_double
        function = self._wrap(
            _core.counted_address, real, ctypes.c_int, ctypes.POINTER(real), ctypes.c_void_p
        )
        return LowLevelCallable(function, ctypes.c_void_p(id(self)))

    @cached_property
    def __signature__(self) -> inspect.Signature:
        """curve_fit, for one, counts a function's arguments by this."""
        import keyword
        from inspect import Parameter, Signature

        names = [
            name if name.isidentifier() and not keyword.iskeyword(name) else f"_argument_{i}"
            for i, name in enumerate(self._layout.names)
        ]
        return Signature([Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names])

    def __repr__(self) -> str:
        before, after, _ = self.statistics
        return (
            f"<fewop.Kernel ({_abridged(self._layout.names)}) -> {_abridged(self.outputs)}: "
            f"{after.operations} operations from {before.operations}, {self.dtype}, {self.isa}>"
        )

    def _repr_html_(self) -> str:
        from html import escape

        before, after, seconds = self.statistics
        rows = "".join(
            f"<tr><th>{label}</th><td>{old:,.0f}</td><td>{new:,.0f}</td></tr>"
            for label, old, new in zip(_COST_LABELS, before, after)
        )
        title = escape(f"({_abridged(self._layout.names)}) → {_abridged(self.outputs)}")
        return (
            f"<p><b>fewop.Kernel</b> <code>{title}</code><br>"
            f"{self.dtype} on {self.isa}, compiled in {seconds * 1e3:,.1f} ms</p>"
            f"<table><tr><th></th><th>as written</th><th>optimized</th></tr>{rows}</table>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        contents = (_core.save(self._handle), tuple(self._layout), self._loading)
        attributes = {name: value for name, value in vars(self).items() if name != "__signature__"}
        return unpickle, (PICKLE_FORMAT, *contents), attributes


def unpickle(version: int, *contents: Any) -> Kernel:
    """Pickles name this function, so it must stay here."""
    if version > PICKLE_FORMAT:
        raise ValueError(
            f"the kernel was pickled in format {version}, and fewop {_core.version} reads only "
            f"up to {PICKLE_FORMAT}: upgrade fewop"
        )
    saved, layout, options = contents
    return Kernel(_core.load(saved, pack(options)), Layout(*layout), options)
