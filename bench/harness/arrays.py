"""Short formulas over arrays, against compiled loops and numexpr, and on two threads."""

from __future__ import annotations

from functools import partial

from . import cases
from .cases import Case
from .contenders import Table, compiler_rows, fewop_rows, table_of
from .kernels import better_compiler, by_each_compiler
from .plan import plan
from .product import Settings
from .report import Report, Target, mean, race_table, speedups
from .timing import Contender, Result, race

FORMULAS = {
    "polynomial": "p = 3/10*x^3 - 7/4*x^2*y + 2*x*y^2 + y^3/3 - 5*x*y + x - 9/2;",
    "onde24": "un = 2*u - up - v*(60*u - 16*(a+b+c+d) + e+f+g+h);",
    "distance": "r = m*n/sqrt((x - u)^2 + (y - v)^2 + 1/100);",
    "transcendental": "t = sin(x)*exp(-y) + log(1 + x*y)*cos(y);",
}
SIZES = {"4,096": 4096, "10 million": 10_000_000}
COMPUTE_BOUND = {"transcendental": 2_000_000, "greeks": 400_000, "res_7_4": 100_000}
LOOP, INTERPRETER = "Compiled loop", "fewop interp"


def _formulas() -> list[Case]:
    return [Case(name, text) for name, text in FORMULAS.items() if plan.wants_case(name)]


def _numexpr_rows(case: Case, data: Table) -> Contender:
    """Calls the compiled program directly, past the name lookup of numexpr.evaluate."""
    import numexpr

    numexpr.set_num_threads(1)
    text = case.text.split("=")[1].strip(" ;").replace("^", "**")
    program = numexpr.NumExpr(text, [(name, data.inputs.dtype.type) for name in case.inputs])
    columns, out = list(data.inputs), data.outputs[0]

    def repeat(repetitions: int) -> None:
        for _ in range(repetitions):
            program(*columns, out=out, order="K", casting="safe", ex_uses_vml=False)

    return data.custom(repeat, case.check)


def _race_rows(case: Case, rows: int) -> dict[str, Result]:
    data = table_of(case, rows)
    entrants = {
        "fewop": lambda: fewop_rows(case, data),
        INTERPRETER: lambda: fewop_rows(case, data, Settings(isa="interp")),
        **by_each_compiler(LOOP, lambda c: compiler_rows(c, case, case.text, data)),
        "numexpr": lambda: _numexpr_rows(case, data),
    }
    results = race(case.name, entrants)
    return results | better_compiler(results, LOOP)


def arrays() -> Report:
    report = Report()
    races: dict[str, dict[str, Result]] = {}
    for size, rows in SIZES.items():
        part = {f"{case.name}, {size}": _race_rows(case, rows) for case in _formulas()}
        report.targets += [
            Target(f"{size} rows, against the best compiled loop", mean(speedups(part, LOOP)), 1),
            Target(f"{size} rows, against numexpr", mean(speedups(part, "numexpr")), 3),
        ]
        races |= part
    interpreted = {name: {**r, "fewop": r[INTERPRETER]} for name, r in races.items()}
    against_numexpr = mean(speedups(interpreted, "numexpr"))
    report.targets.append(Target("Interpreter on arrays, against numexpr", against_numexpr, 2))
    report.tables = [
        race_table(races, "ns", [LOOP, "numexpr"], "Formula, rows"),
        race_table(interpreted, "ns", ["numexpr"], "Interpreted"),
    ]
    return report


def threads() -> Report:
    races = {}
    for case in _formulas() + cases.corpus():
        if rows := COMPUTE_BOUND.get(case.name):
            on = partial(fewop_rows, case, table_of(case, rows))
            entrants = {"fewop": partial(on, Settings(threads=2)), "fewop, one thread": on}
            races[f"{case.name}, {rows:,}"] = race(case.name, entrants)
    gain = mean(speedups(races, "fewop, one thread"))
    return Report(
        [race_table(races, "two threads, ns", ["fewop, one thread"], "Formula, rows")],
        [Target("Compute-bound arrays on two threads, against one", gain, 1.8)],
    )
