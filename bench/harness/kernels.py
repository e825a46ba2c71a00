"""The corpus's kernels against compilers: per call, per row, and the time to get one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from . import cases, compilers, form, product
from .cache import Absent
from .cases import Case
from .contenders import (
    compiler_calls,
    compiler_rows,
    fewop_calls,
    fewop_rows,
    symengine_calls,
    table_of,
)
from .product import Settings
from .report import (
    Ratios,
    Report,
    Target,
    figure,
    least,
    mean,
    means,
    race_table,
    speedups,
    table,
    times,
)
from .timing import Contender, Entrant, Result, fastest, race

ROWS_IN_CACHE = 512
STRICT = Settings(math="strict")
BEST, WRITTEN, OURS_STRICT = "FORM's best", "As written", "fewop strict"


def by_each_compiler(name: str, make: Callable[[str], Contender]) -> dict[str, Entrant]:
    return {f"{name}, {compiler}": partial(make, compiler) for compiler in compilers.COMMANDS}


def better_compiler(results: dict[str, Result], name: str) -> dict[str, Result]:
    return {name: fastest(*(results[f"{name}, {compiler}"] for compiler in compilers.COMMANDS))}


def _race_calls(case: Case) -> dict[str, Result]:
    entrants = {
        "fewop": lambda: fewop_calls(case),
        OURS_STRICT: lambda: fewop_calls(case, STRICT),
        **by_each_compiler(BEST, lambda c: compiler_calls(c, case, case.best_of_form)),
        **by_each_compiler(WRITTEN, lambda c: compiler_calls(c, case, case.text_for_peers)),
        "SymEngine": lambda: symengine_calls(case),
    }
    results = race(case.name, entrants)
    return results | better_compiler(results, BEST) | better_compiler(results, WRITTEN)


def calls() -> Report:
    races = {case.name: _race_calls(case) for case in cases.corpus()}
    best, written, llvm = (speedups(races, peer) for peer in (BEST, WRITTEN, "SymEngine"))
    return Report(
        [race_table(races, "ns", [BEST, WRITTEN, "SymEngine", OURS_STRICT])],
        [
            Target("Per call, against FORM's best compiled", mean(best), 1.3),
            Target("Per call, against FORM's best compiled: worst case", least(best), 0.85),
            Target("Per call, against the formula compiled as written", mean(written), 2.5),
            Target("Per call, against SymEngine's LLVM", mean(llvm), 2),
            Target("Per call, against symjit", None, 2),
        ],
        {"Faster per call, than FORM's best through gcc or clang": best},
    )


def _race_rows(case: Case) -> dict[str, Result]:
    data = table_of(case, ROWS_IN_CACHE)
    entrants = {
        "fewop": lambda: fewop_rows(case, data),
        OURS_STRICT: lambda: fewop_rows(case, data, STRICT),
        **by_each_compiler(BEST, lambda c: compiler_rows(c, case, case.best_of_form, data)),
    }
    results = race(case.name, entrants)
    return results | better_compiler(results, BEST)


def rows() -> Report:
    races = {case.name: _race_rows(case) for case in cases.corpus()}
    best = speedups(races, BEST)
    return Report(
        [race_table(races, "ns", [BEST, OURS_STRICT])],
        [Target("Per row, against FORM's best in a vectorized loop", mean(best), 1.2)],
        {"Faster per row, than the same in a vectorized loop": best},
    )


def ready() -> Report:
    lines: list[list[str]] = []
    ratios: Ratios = {}
    for case in cases.corpus():
        ours = product.searched(case, timed=True).usage.seconds
        try:
            program, search = form.optimized(case)
            clang = compilers.function_of("clang", case, program, timed=True).usage
        except Absent as reason:
            lines.append([case.name, figure(1e3 * ours), str(reason)])
            continue
        ratios[case.name] = (search.seconds + clang.seconds) / ours
        milliseconds = [figure(1e3 * seconds) for seconds in (ours, search.seconds, clang.seconds)]
        lines.append([case.name, *milliseconds, times(ratios[case.name])])
    lines += [[label, "", "", "", times(ratio)] for label, ratio in means(ratios).items()]
    return Report(
        [table(["Case", "fewop, ms", "FORM O4", "then clang", "ratio"], lines)],
        [Target("Text to kernel, against FORM O4 and clang", mean(ratios), 10)],
    )
