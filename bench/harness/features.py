"""Each feature of the language and of embedding, against the same thing written in C."""

from __future__ import annotations

import ctypes
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import cases, compilers, product
from .cases import WrongValue
from .contenders import Calls, Table
from .plan import plan
from .product import Kernel, Options, Settings
from .report import Report, cell, figure, outliers, table, times
from .timing import Contender, Result, race, speedup

INPUTS = ["x", "y", "z"]
POINTS = np.random.default_rng(1).uniform(0.5, 1.5, (4096, len(INPUTS)))
FLAGS = ["-O3", "-march=native", "-fno-math-errno"]
LISTED = ["kerr", "res_7_4", "res_7_6"]

UNIT = """\
#include <math.h>
static long tally;
__attribute__((noipa)) double bump(double x) { return x + 0.25; }
__attribute__((noipa)) double count(double x) { tally++; return x; }
__attribute__((noipa)) double shift(double x, int n, void *data) { return x + n; }
static inline double body(double x, double y, double z) { BODY }
double positional(double x, double y, double z) { return body(x, y, z); }
void call(const double *in, double *out) { *out = body(in[0], in[1], in[2]); }
int map(const void *kernel, long rows, const double *const *in, double *const *out) {
    const double *restrict x = in[0], *restrict y = in[1], *restrict z = in[2];
    double *restrict result = out[0];
    for (long row = 0; row < rows; row++) result[row] = body(x[row], y[row], z[row]);
    return 0;
}
"""
CALLBACKS = [
    ("bump", "double(double)", True),
    ("count", "double(double)", False),
    ("shift", "double(double, int, void *)", True),
]


@dataclass
class Feature:
    name: str
    formula: str
    in_c: str
    dialect: str = "fewop"
    isa: str = "default"
    way: str = "arrays"  # of passing arguments; or "positional", or "bound"


FEATURES = [
    Feature(
        "def, blocks",
        "def lerp(a, b, t) = { let d = b - a; a + t*d }; lerp(lerp(x, y, z), lerp(y, z, x), y)",
        "double a = x + z*(y - x), b = y + x*(z - y); return a + y*(b - a);",
    ),
    Feature(
        "for, +=",
        "let s = 0; let t = 1; for i = 1..10 { t *= x/i; s += t; }; s*y + z",
        "double s = 0, t = 1; for (int i = 1; i <= 10; i++) { t *= x/i; s += t; } return s*y + z;",
    ),
    Feature(
        "sum, prod",
        "sum(i, 1, 8, i*x^i) + prod(i, 1, 6, y + i*z)",
        "double s = 0, t = 1, p = 1; for (int i = 1; i <= 8; i++) { t *= x; s += i*t; }"
        "for (int i = 1; i <= 6; i++) p *= y + i*z; return s + p;",
    ),
    Feature(
        "sum, variable bound",
        "sum(i, 1, floor(32*x), y*i^2 + z)",
        "double s = 0; for (int i = 1, n = 32*x; i <= n; i++) s += y*i*i + z; return s;",
    ),
    Feature("cheap conditional", "x > y ? x*z : y + z", "return x > y ? x*z : y + z;"),
    Feature(
        "costly, rare branch",
        "x > 1.49 ? pow(y, z) + sin(y) : y*z",
        "return x > 1.49 ? pow(y, z) + sin(y) : y*z;",
    ),
    Feature(
        "MathEX",
        "n = (x*100 & 15) << 2, x > y && n + z",
        "int n = ((int)(x*100) & 15) << 2; return x > y ? n + z : 0;",
        dialect="mathex",
    ),
    Feature("pure callback", "bump(x)*y + z", "return bump(x)*y + z;"),
    Feature("impure callback", "count(x)*y + count(z)", "return count(x)*y + count(z);"),
    Feature("libffi callback", "shift(x, 2)*y + z", "return shift(x, 2, 0)*y + z;"),
    Feature("bound variables", "x*y + z/x", "return x*y + z/x;", way="bound"),
    Feature("positional pointer", "x*y + z/x", "return x*y + z/x;", way="positional"),
    Feature(
        "the same, interpreted", "x*y + z/x", "return x*y + z/x;", isa="interp", way="positional"
    ),
]


class Callback(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("signature", c_char_p),
        ("address", c_void_p),
        ("user_data", c_void_p),
        ("pure", c_bool),
    ]


class Pair:
    """A feature's kernel and its twin in C, whose values are the reference."""

    def __init__(self, feature: Feature):
        self.feature, source = feature, UNIT.replace("BODY", feature.in_c)
        self.twin = compilers.load(
            compilers.compiled("gcc", FLAGS, source, lambda: source, peer=False)
        )
        self.callbacks = (Callback * len(CALLBACKS))(
            *(
                Callback(
                    name.encode(), signature.encode(), product.address(name, self.twin), None, pure
                )
                for name, signature, pure in CALLBACKS
            )
        )
        self.options = Options(Settings(dialect=feature.dialect, isa=feature.isa), INPUTS)
        product.library().race_set_callbacks(self.options, self.callbacks, c_size_t(len(CALLBACKS)))
        self.kernel = Kernel(feature.formula.encode(), self.options)
        reference = Calls(POINTS, 1)
        reference.contender(product.address("call", self.twin), self.check).repeat(1)
        self.wanted = reference.outputs.T

    def check(self, columns: np.ndarray) -> None:
        if not np.allclose(columns, self.wanted, rtol=1e-12, atol=1e-12):
            raise WrongValue("not the value of its twin in C")

    def per_call(self) -> dict[str, Result]:
        call = partial(Calls(POINTS, 1).contender, check=self.check)
        ours = partial(call, self.kernel.function)
        theirs = partial(call, product.address("call", self.twin))
        if self.feature.way == "bound":
            ours = partial(call, self.kernel.handle.value, loop_name="race_bound_calls")
        elif self.feature.way == "positional":
            call = partial(call, loop_name="race_positional_calls")
            ours = partial(call, self.kernel.positional)
            theirs = partial(call, product.address("positional", self.twin))
        return race(self.feature.name, {"fewop": ours, "gcc": theirs})

    def per_row(self) -> dict[str, Result]:
        data = Table(POINTS, 1, len(POINTS))
        entrants = {
            "fewop": lambda: data.contender(self.kernel.map, self.check, self.kernel),
            "gcc": lambda: data.contender(product.address("map", self.twin), self.check),
        }
        return race(self.feature.name, entrants)

    def compile_time(self) -> Result:
        repeat = product.compile_loop(self.feature.formula, self.options)
        checked_per_call = Contender(repeat, 1, lambda: None)
        return race(self.feature.name, {"fewop": lambda: checked_per_call})["fewop"]


def _cells(results: dict[str, Result]) -> list[str]:
    ours, theirs = results["fewop"], results["gcc"]
    return [cell(ours), cell(theirs), times(speedup(ours, theirs))]


def _listings() -> str:
    """With no search, so that the time is mostly the listing's."""
    lines = []
    for case in (case for case in cases.corpus() if case.name in LISTED):
        text, usage = product.optimized(case, "--to", "asm", "--math", "strict", timed=True)
        lines.append([case.name, figure(text.count("\n")), figure(1e3 * usage.seconds)])
    return table(["fewop opt --to asm --math strict", "Lines", "ms"], lines)


def features() -> Report:
    lines = []
    for feature in (feature for feature in FEATURES if plan.wants_case(feature.name)):
        pair = Pair(feature)
        calls, rows, compiling = pair.per_call(), pair.per_row(), pair.compile_time()
        strays = outliers([*calls.values(), *rows.values(), compiling])
        lines.append([feature.name, *_cells(calls), *_cells(rows), cell(compiling), strays])
    header = ["Per call, ns", "gcc", "ratio", "Per row, ns", "gcc", "ratio", "Compile, ns"]
    return Report([table(["Feature", *header, "Outliers"], lines), _listings()])
