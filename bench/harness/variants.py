"""fewop against itself: other goals, tiers and types, printed C, and the range guard's cost."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from functools import partial

import numpy as np

from . import cases, compilers, product, saved
from .cache import PEER_BYTES
from .cases import Case, WrongValue
from .contenders import Calls, Table, fewop_calls, fewop_rows, library_calls, table_of
from .kernels import ROWS_IN_CACHE, STRICT
from .plan import ROOT
from .product import Kernel, Settings
from .report import Report, Target, mean, most, race_table, relative_table, speedups
from .timing import Contender, Entrant, race, verify

VARIANTS = {
    "fewop avx2": Settings(isa="avx2"),
    "fewop sse2": Settings(isa="sse2"),
    "fewop interp": Settings(isa="interp"),
    "fewop f32": Settings(type="f32"),
}
PRINTED = {"Printed, gcc -O2": ["-O2"], "Printed, gcc -O3 native": ["-O3", "-march=native"]}
LARGEST_BYTES = PEER_BYTES // 3  # each variant needs a search of its own


def _corpus() -> list[Case]:
    return [case for case in cases.corpus() if len(case.text) < LARGEST_BYTES]


def _chain(case: Case, settings: Settings) -> Contender:
    kernel, slot = product.kernel(case, settings), case.inputs.index("a")
    loop = product.function("race_chain", None, c_void_p, c_void_p, c_size_t, c_size_t)
    point = case.points[0]
    point[case.inputs.index("v")] = 1 / 64  # the chain then converges, and stays finite
    arguments = kernel.function, point.ctypes.data, slot
    check = partial(verify, fewop_calls(case, settings))
    return Contender(partial(loop, *arguments), 1, check, (kernel, point))


def latency() -> Report:
    case = Case("onde24", (ROOT / "examples" / "onde24.expr").read_text())
    entrants = {
        "fewop": lambda: _chain(case, Settings(goal="latency")),
        "fewop, default goal": lambda: _chain(case, Settings()),
        "fewop strict": lambda: _chain(case, STRICT),
    }
    races = {case.name: race(case.name, entrants)}
    gain = mean(speedups(races, "fewop strict"))
    return Report(
        [race_table(races, "--goal latency, ns", list(entrants)[1:])],
        [Target("ONDE24 in a chain of calls, against --math strict", gain, 1.4)],
    )


def _printed_calls(case: Case, flags: list[str]) -> Contender:
    slots = "--in", ",".join(case.inputs), "--out", ",".join(case.outputs)
    source, _ = product.optimized(case, "--to", "c", "--name", "f", *slots)
    entry = compilers.compiled("gcc", flags, source, lambda: source, peer=False)
    return library_calls(case, compilers.load(entry))


def tiers() -> Report:
    variants = {name: s for name, s in VARIANTS.items() if s.isa != product.native_isa()}
    every = {"fewop": Settings()} | variants
    calls, rows = {}, {}
    for case in _corpus():
        entrants = {name: partial(fewop_calls, case, s) for name, s in every.items()}
        printed = {name: partial(_printed_calls, case, flags) for name, flags in PRINTED.items()}
        calls[case.name] = race(case.name, entrants | printed)
        data = {type: table_of(case, ROWS_IN_CACHE, type) for type in product.TYPES}
        entrants = {name: partial(fewop_rows, case, data[s.type], s) for name, s in every.items()}
        rows[case.name] = race(case.name, entrants)
    return Report(
        [
            relative_table("Per call", calls, {name: "fewop" for name in [*variants, *PRINTED]}),
            relative_table("Per row", rows, {name: "fewop" for name in variants}),
        ]
    )


def _data(case: Case) -> dict[str, np.ndarray]:
    """Ordinary points, and the same with half of the values, or all of them, replaced."""
    half = np.random.default_rng(1).random(case.points.shape) < 0.5
    return {
        "ordinary": case.points,
        "half zeros": np.where(half, 0.0, case.points),
        "all zeros": np.zeros_like(case.points),
        "half NaN": np.where(half, np.nan, case.points),
    }


def _like(
    case: Case, kind: str, points: np.ndarray, written: Kernel
) -> Callable[[np.ndarray], None]:
    """On special values, the reference is the formula as written: both finite and close, or not."""
    if kind == "ordinary":
        return case.check
    calls = Calls(points, len(case.outputs))
    calls.contender(written.function, case.check).repeat(1)
    wanted = calls.outputs.T

    def check(columns: np.ndarray) -> None:
        got, finite = columns[:, : len(points)], np.isfinite(wanted)
        scale = max(1.0, abs(wanted[finite]).max(initial=0))
        if not np.allclose(got[finite], wanted[finite], rtol=0, atol=1e-6 * scale):
            raise WrongValue("not the value of the formula as written")

    return check


def guard() -> Report:
    calls, rows, duels = {}, {}, {}
    for case in _corpus():
        program = product.kernel(case).save()
        twins = [product.loaded(case, form) for form in (program, saved.without_guard(program))]
        written = product.kernel(case, STRICT)
        per_call: dict[str, Entrant] = {}
        per_row: dict[str, Entrant] = {}
        for kind, points in _data(case).items():
            check = _like(case, kind, points, written)
            series = Calls(points, len(case.outputs))
            data = Table(points, len(case.outputs), ROWS_IN_CACHE)
            guarded, bare = f"fewop {kind}", f"fewop {kind}, unguarded"
            duels[guarded] = bare
            for name, kernel in zip((guarded, bare), twins):
                per_call[name] = partial(series.contender, kernel.function, check)
                per_row[name] = partial(data.contender, kernel.map, check, kernel)
        calls[case.name], rows[case.name] = race(case.name, per_call), race(case.name, per_row)
    report = Report()
    for title, races in {"Per call": calls, "Per row": rows}.items():
        report.tables.append(relative_table(title, races, duels))
        cost = most(mean(speedups(races, guarded, bare)) for guarded, bare in duels.items())
        what = f"{title}, time with the guard over time without: worst kind of data"
        report.targets.append(Target(what, cost, 1.1, at_most=True))
    return report
