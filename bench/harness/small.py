"""Small formulas, against gcc and the expression parsers: per call, and the time to compile."""

from __future__ import annotations

import ctypes
import statistics
import sys
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from functools import cache, partial

import numpy as np

from . import compilers, expressions, product
from .cache import Absent
from .cases import WrongValue
from .contenders import Calls
from .expressions import VARIABLES, Expression
from .plan import BENCH, CACHE, plan
from .product import Kernel, Options, Settings
from .report import Races, Report, Target, cell, mean, race_table, speedups
from .timing import Contender, Entrant, Result, Timing, race, verify

POINT = np.array([list(VARIABLES.values())])
CALLS = 8  # in one repetition, so that the outer loop's own cost vanishes
BREVITY = 40  # there are thousands of formulas
INTERPRETER = "fewop interp"


@cache
def _options(isa: str, fixed_slots: bool = True) -> Options:
    options = Options(Settings(isa=isa), list(VARIABLES) if fixed_slots else [])
    product.library().race_define_euler(options)
    return options


class Parser:
    """One of bench/peers."""

    def __init__(self, name: str, flags: list[str], libraries: list[str]):
        sources = [(BENCH / "peers" / file).read_text() for file in (f"{name}.cpp", "parser.hpp")]
        flags = ["-x", "c++", "-O3", "-march=native", *flags]
        entry = compilers.compiled(
            "g++",
            flags,
            sources,
            lambda: sources[0].replace('#include "parser.hpp"', sources[1]),
            libraries=libraries,
            limit=900,
        )
        library = compilers.load(entry)
        self._peer = ctypes.CFUNCTYPE(c_void_p, c_void_p)(("peer_open", library))(POINT.ctypes.data)
        self._compile = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, c_size_t)(
            ("peer_compile", library)
        )
        self._evaluate = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_size_t)(
            ("peer_evaluate", library)
        )
        self._result = np.zeros(1)

    def _take(self, expression: Expression) -> None:
        """A parser that groups powers its own way sits such a formula out."""
        if not self._compile(self._peer, expression.text.encode(), 1):
            raise Absent("refused")
        self._evaluate(self._peer, self._result.ctypes.data, 1)
        try:
            expression.check(self._result)
        except WrongValue:
            raise Absent("another value") from None

    def calls(self, expression: Expression) -> Contender:
        self._take(expression)
        result = self._result.ctypes.data
        return Contender(
            lambda repetitions: self._evaluate(self._peer, result, CALLS * repetitions),
            CALLS,
            lambda: expression.check(self._result),
        )

    def compiles(self, expression: Expression) -> Contender:
        check = partial(verify, self.calls(expression))
        return Contender(partial(self._compile, self._peer, expression.text.encode()), 1, check)


@cache
def _muparser() -> Parser:
    return Parser("muparser", [], ["-lmuparser"])


@cache
def _exprtk() -> Parser:
    if not (CACHE / "exprtk").exists():
        raise Absent("not installed")
    return Parser("exprtk", ["-I", str(CACHE / "exprtk" / "include")], [])


def _calls_of(function: int | None, expression: Expression, owner: object = None) -> Contender:
    return Calls(POINT.repeat(CALLS, axis=0), 1).contender(function, expression.check, owner)


def _fewop_calls(expression: Expression, isa: str) -> Contender:
    kernel = Kernel(expression.text.encode(), _options(isa))
    return _calls_of(kernel.function, expression, kernel)


def _fewop_compiles(expression: Expression) -> Contender:
    check = partial(verify, _fewop_calls(expression, "default"))
    options = _options("default", fixed_slots=False)
    return Contender(product.compile_loop(expression.text, options), 1, check)


@cache
def _by_gcc(bodies: tuple[str, ...]) -> ctypes.CDLL:
    source = "#include <math.h>\n" + "".join(
        f"void f{i}(const double *in, double *out) {{ *out = {body}; }}\n"
        for i, body in enumerate(bodies)
    )
    flags = ["-O3", "-march=native", "-fno-math-errno"]
    return compilers.load(compilers.compiled("gcc", flags, source, lambda: source))


def _summary(races: Races) -> dict[str, Result]:
    """Geometric means over the formulas on which every contender that ran has a time."""
    first = next(iter(races.values()))
    ran = [name for name in first if any(isinstance(r[name], Timing) for r in races.values())]
    rows = [[t for name in ran if isinstance(t := r[name], Timing)] for r in races.values()]
    complete = [row for row in rows if len(row) == len(ran)]
    return dict(first) | {
        name: Timing(
            statistics.geometric_mean(t.nanoseconds for t in column),
            statistics.median(t.spread for t in column),
            sum(t.outliers for t in column),
            sum(t.samples for t in column),
        )
        for name, column in zip(ran, zip(*complete))
    }


def _show_worst(races: Races, ours: str, peer: str) -> None:
    ratios = {text: ratio for text, ratio in speedups(races, peer, ours).items() if ratio}
    for text in sorted(ratios, key=ratios.__getitem__)[: plan.worst]:
        times = ", ".join(f"{name} {cell(races[text][name])}" for name in (ours, peer))
        print(f"{times}: {text}", file=sys.stderr)


def _race_lists(
    entrants: Callable[[list[Expression]], list[dict[str, Entrant]]],
    brevity: float,
    duels: list[tuple[str, str]],
) -> Races:
    summaries = {}
    for name, formulas in expressions.load().items():
        fields = zip(formulas, entrants(formulas))
        races = {e.text: race(f"{name}, {e.text}", field, brevity) for e, field in fields}
        for ours, peer in duels:
            _show_worst(races, ours, peer)
        summaries[name] = _summary(races)
    return summaries


def _call_entrants(formulas: list[Expression]) -> list[dict[str, Entrant]]:
    bodies = tuple(expression.in_c for expression in formulas)

    def field(i: int, expression: Expression) -> dict[str, Entrant]:
        return {
            "fewop": lambda: _fewop_calls(expression, "default"),
            INTERPRETER: lambda: _fewop_calls(expression, "interp"),
            "gcc": lambda: _calls_of(product.address(f"f{i}", _by_gcc(bodies)), expression),
            "muparser": lambda: _muparser().calls(expression),
            "ExprTk": lambda: _exprtk().calls(expression),
        }

    return [field(*item) for item in enumerate(formulas)]


def _compile_entrants(formulas: list[Expression]) -> list[dict[str, Entrant]]:
    def field(expression: Expression) -> dict[str, Entrant]:
        return {
            "fewop": lambda: _fewop_compiles(expression),
            "ExprTk": lambda: _exprtk().compiles(expression),
            "muparser": lambda: _muparser().compiles(expression),
        }

    return [field(expression) for expression in formulas]


def calls() -> Report:
    races = _race_lists(_call_entrants, BREVITY, [("fewop", "gcc"), (INTERPRETER, "muparser")])
    interpreted = {name: {**r, "fewop": r[INTERPRETER]} for name, r in races.items()}
    random = {name: results for name, results in interpreted.items() if "random" in name}
    return Report(
        [
            race_table(races, "ns", ["gcc", "muparser", "ExprTk"], "List"),
            race_table(interpreted, "ns", ["muparser", "ExprTk"], "List, interpreted"),
        ],
        [
            Target("Small formulas per call, against gcc", mean(speedups(races, "gcc")), 1),
            Target(
                "Small formulas per call, against muparser", mean(speedups(races, "muparser")), 2
            ),
            Target(
                "Interpreter per call on the random lists, against muparser",
                mean(speedups(random, "muparser")),
                1.5,
            ),
        ],
    )


def _keep_freed_memory() -> None:
    """Or a contender that happens to work at the top of the heap pays page faults every time."""
    trim_threshold, mmap_threshold = -1, -3  # of glibc's mallopt
    for parameter in trim_threshold, mmap_threshold:
        ctypes.CDLL(None).mallopt(parameter, 32 << 20)


def compiles() -> Report:
    _keep_freed_memory()
    races = _race_lists(_compile_entrants, BREVITY / 2, [("fewop", "ExprTk")])
    sooner = mean(speedups(races, "ExprTk"))
    return Report(
        [race_table(races, "ns", ["ExprTk", "muparser"], "List")],
        [Target("Small formulas' compile time, against ExprTk", sooner, 1)],
    )
