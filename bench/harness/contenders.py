"""Sets each kind of kernel up with its data, ready to be timed."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from functools import partial

import numpy as np

from . import algebra, compilers, product
from .cases import POINTS, Case
from .product import DEFAULTS, Kernel, Settings
from .timing import Contender

CACHE_LINE = 64
DTYPES = {"f64": np.float64, "f32": np.float32}


class Calls:
    """The arguments of one call for each row of `points`."""

    def __init__(self, points: np.ndarray, output_count: int, type: str = "f64"):
        self.inputs = np.ascontiguousarray(points, DTYPES[type])
        self.outputs = np.empty((len(points), output_count), DTYPES[type])
        sides = [
            n for side in (self.inputs, self.outputs) for n in (side.ctypes.data, side[0].nbytes)
        ]
        self._as_parameter_ = (c_size_t * 5)(len(points), *sides)

    def contender(
        self,
        function: int | None,
        check: Callable[[np.ndarray], None],
        owner: object = None,
        loop_name: str = "race_calls",
    ) -> Contender:
        self.outputs[:] = np.nan
        loop = product.function(loop_name, None, c_void_p, c_void_p, c_size_t)
        return Contender(
            partial(loop, function, self), len(self.inputs), lambda: check(self.outputs.T), owner
        )


def _columns(count: int, rows: int, type: str) -> np.ndarray:
    """Aligned columns, an odd number of cache lines apart so that they share no cache set."""
    size = np.dtype(DTYPES[type]).itemsize
    stride = (-(-rows * size // CACHE_LINE) | 1) * CACHE_LINE
    memory = np.zeros(count * stride + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + count * stride].view(DTYPES[type]).reshape(count, -1)[:, :rows]


class Table:
    """Columns whose rows cycle through `points`. Contenders share one, and so its addresses."""

    def __init__(self, points: np.ndarray, output_count: int, rows: int, type: str = "f64"):
        columns = _columns(points.shape[1] + output_count, rows, type)
        self.rows = rows
        self.inputs, self.outputs = columns[: points.shape[1]], columns[points.shape[1] :]
        for column, values in zip(self.inputs, points.T):
            column[:] = np.tile(values, -(-rows // len(values)))[:rows]

    def contender(
        self, map: int | None, check: Callable[[np.ndarray], None], kernel: Kernel | None = None
    ) -> Contender:
        parameters = c_void_p, c_void_p, c_size_t, c_void_p, c_void_p, c_size_t
        loop = product.function("race_map", None, *parameters)
        sides = [
            (c_void_p * len(side))(*(column.ctypes.data for column in side))
            for side in (self.inputs, self.outputs)
        ]
        return self.custom(
            lambda repetitions: loop(map, kernel and kernel.handle, self.rows, *sides, repetitions),
            check,
        )

    def custom(
        self, repeat: Callable[[int], object], check: Callable[[np.ndarray], None]
    ) -> Contender:
        self.outputs[:] = np.nan  # or the contender before would pass the check for this one
        return Contender(repeat, self.rows, lambda: check(self.outputs))


def table_of(case: Case, rows: int, type: str = "f64") -> Table:
    return Table(case.points, len(case.outputs), rows, type)


def fewop_calls(case: Case, settings: Settings = DEFAULTS) -> Contender:
    kernel = product.kernel(case, settings)
    calls = Calls(case.points, len(case.outputs), settings.type)
    return calls.contender(kernel.function, case.check, kernel)


def fewop_rows(case: Case, table: Table, settings: Settings = DEFAULTS) -> Contender:
    kernel = product.kernel(case, settings)
    return table.contender(kernel.map, case.check, kernel)


def library_calls(case: Case, library: ctypes.CDLL) -> Contender:
    return Calls(case.points, len(case.outputs)).contender(
        product.address("f", library), case.check
    )


def compiler_calls(compiler: str, case: Case, text: str) -> Contender:
    return library_calls(case, compilers.load(compilers.function_of(compiler, case, text)))


def compiler_rows(compiler: str, case: Case, text: str, table: Table) -> Contender:
    library = compilers.load(compilers.loop_of(compiler, case, text))
    return table.contender(product.address("f", library), case.check)


def symengine_calls(case: Case) -> Contender:
    """Calls the machine code directly, with no Python in between."""
    lambdified, calls = algebra.lambdified(case), Calls(case.points, len(case.outputs))
    function, state = lambdified.as_ctypes()
    loop = product.function("race_symengine_calls", None, c_void_p, c_void_p, c_void_p, c_size_t)
    return Contender(
        partial(loop, function, state, calls),
        POINTS,
        lambda: case.check(calls.outputs.T),
        lambdified,
    )
