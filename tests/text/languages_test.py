"""Prints formulas in each language, runs the text, and compares with `fewop eval --math strict`.

languages_test.py FEWOP [TEST...]
"""

import csv
import functools
import itertools
import re
import sys
import tempfile
import unittest
from dataclasses import dataclass
from math import inf, nan
from pathlib import Path

import numpy as np
import runners
from runners import Unit, run

ROOT = Path(__file__).parents[2]
np.seterr(all="ignore")
FEWOP = sys.argv.pop(1)


@dataclass(frozen=True)
class Case:
    formula: str
    points: tuple
    options: tuple = ()
    tolerance: float = 1e-12
    reference: str = ""  # the formula, where `eval` cannot take it
    needs_guard: bool = False

    @property
    def type(self):
        return np.float32 if "--type=f32" in self.options else np.float64


def optimize(case: Case, *options: str) -> str:
    return run(FEWOP, "opt", "-", "--effort=1", *case.options, *options, input=case.formula)


@functools.cache
def expected(case: Case) -> np.ndarray:
    count = len(case.points[0])
    formula = case.reference or case.formula
    names = re.search(
        r"input (.*?);\n",
        run(FEWOP, "opt", "-", "--math=strict", input=formula).replace(",\n    ", ", "),
    )[1].split(", ")
    assert len(names) == count
    table = [",".join(names), *(",".join(map(repr, point)) for point in case.points)]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write("\n".join(table) + "\n")
        file.flush()
        text = run(
            FEWOP, "eval", "-", "--math=strict", "--csv", file.name, *case.options, input=formula
        )
    header, *rows = csv.reader(text.splitlines())
    kept = [i for i, name in enumerate(header) if name not in names]
    return np.array([[float(row[i] or nan) for i in kept] for row in rows])


def every_operator() -> str:
    table = re.findall(
        r'X\(\w+, +"(\w+)", +(\d), TRAITS_(\w+)', (ROOT / "ir/operator.h").read_text()
    )
    infix = "negate add subtract multiply divide fmadd fmsub fnmadd fnmsub select".split()
    calls = [
        f"{name}({', '.join('xyx'[: int(arity)])})"
        for name, arity, traits in table
        if name not in infix and traits != "TEST"
    ]
    calls += ["x < y", "x <= y", "x == y", "x != y", "x && y", "!x || y > 1", "x ? -y : x/y"]
    calls += [
        "(x < y) + (y < 1)",
        "-2*x - 3",
        "(-1.5)^y",
        "x^-0.5",
        "mod(x, 0)",
        "x/0",
        "min(x, nan)",
    ]
    calls += ["x < inf ? -inf : nan", "x*inf", "3", "y", "x > 0 ? x*log(x) : 0", "1e-7*x + 1e22*y"]
    calls += ["x > 0 ? (y > 0 ? exp(sin(y + 9))*sin(y + 9) : cos(y + 9)^2) : tan(x + 9)^3"]
    return "input x, y;\n" + "".join(f"r{i} = {call};\n" for i, call in enumerate(calls))


def rounding_cases():
    with open(ROOT / "tests/cases/rounding.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            values = dict(pair.split("=") for pair in row["values"].split())
            if row["holds_in"] == "all" and values:
                formula = f"input {', '.join(values)}; {row['formula']}"
                yield Case(formula, (tuple(map(float, values.values())),), tolerance=1e-9)


def names_case() -> Case:
    names = (
        "int y0 lambda gamma double R r t1 T1 in out EOF M_PI np end sqrt type fn _ x__1 ω omega"
    )
    names = [*names.split(), "m[1,2]", "m_1_2", "q(t)", "*/ x \\", "*) \"' ??/", "a" * 70, "a" * 71]

    def formula(spelled):
        terms = " + ".join(f"{i + 2}*{name}" for i, name in enumerate(spelled))
        return f"let s = {terms}; `if` = sqrt(s)*s; `If` = s"

    point = tuple(1.0 + i for i in range(len(names)))
    plain = formula(f"n{i}" for i in range(len(names))).replace("`", "").replace("if", "f")
    return Case(formula(f"`{name}`" for name in names), (point,), reference=plain)


def side_by_side(*shapes: str) -> Case:
    """Zeros that fusing would spoil, so alike that a compiler computes them in one vector."""
    lanes = [str(i) for i in range(8)]
    formula = f"input {', '.join(name + lane for name in 'abcd' for lane in lanes)};\n"
    for lane, shape in zip(lanes, itertools.cycle(shapes)):
        formula += f"let p# = a#*b#; f# = {shape};\n".replace("#", lane)
    return Case(formula, ((0.1,) * 8 + (0.3,) * 16 + (0.1,) * 8,))


def resultant_points(scale: float) -> tuple:
    random = np.random.default_rng(1)
    return tuple(tuple((random.uniform(0.5, 1.5, 13) * scale).tolist()) for _ in range(2))


VALUES = (-7.5, -2.0, -0.3, 0.0, 0.5, 1.0, 2.5, 3.0, nan)
PAIRS = (*itertools.product(VALUES, VALUES), (0.3, 0.1), (inf, 2.0), (2.0, -inf), (-3e9, 5.0))
RESULTANT = (ROOT / "bench/corpus/res_7_4.expr").read_text()
PRODUCT = "a*b*c*d*x + a*b*c*d*y + a*b*c*d*exp(x)"
EXTREMES = (
    (1.0, 2.0, 3.0, 4.0, 5.0, 6.0),
    (1e-20, 1e-15, 1e30, 1e30, 0.0, 1.0),
    (0.25, 1.0, 1.0, 1.0, 88.0, 3e38),
)
CASES = [
    Case(every_operator(), PAIRS),
    Case(every_operator(), PAIRS, ("--type=f32",), 2e-5),
    Case(
        "input x, unread; twice(x + 1)*twice(x)", ((2.0, 3.0),), reference="input x, y; 4*(x + 1)*x"
    ),
    Case("f = sin(a)*b*x + (a > b); g = a/b; h = a", ((1.0, 2.0, 3.0),), ("--param=a,b",)),
    Case("f = sin(a); g = x", ((1.0, 2.0),), ("--param=a",)),
    Case(PRODUCT, EXTREMES, ("--type=f32",), 1e-5, needs_guard=True),
    Case(PRODUCT, EXTREMES, ("--type=f32", "--param=a,b,c,d"), 1e-5, needs_guard=True),
    side_by_side("a#*b# - c#*d#"),
    side_by_side("(a#*b# - c#*d#)*a#", "(a#*b# + c#*-d#)*a#"),
    side_by_side("p# - 0.03", "p# + -0.03"),
    names_case(),
    *rounding_cases(),
]
# Long enough to be split, and to have a table for its cold path, which the last points take.
LARGE_POINTS = resultant_points(1) + tuple((1e-40, *point[1:]) for point in resultant_points(2))
LARGE = [
    Case(RESULTANT, LARGE_POINTS, (), 1e-8),
    Case(RESULTANT, LARGE_POINTS, ("--effort=0", "--param=a0,a1,a2,a3,a4,a5"), 1e-8),
]


class Languages(unittest.TestCase):
    def check(self, language, runner, cases=CASES):
        if language not in ("c", "fortran", "fortran77"):
            cases = [case for case in cases if not case.needs_guard]
        units = [
            Unit(
                f"unit{i}",
                optimize(case, "--to", language, "--name", f"unit{i}"),
                np.array(case.points, case.type),
                expected(case).shape[1],
            )
            for i, case in enumerate(cases)
        ]
        if language == "fortran77":
            text = "".join(unit.text for unit in units)
            self.assertIsNone(re.search(r"^ .{72}|(^     &.*\n){20}", text, re.MULTILINE))
        with tempfile.TemporaryDirectory() as folder:
            results = list(runner(Path(folder), units))
        faults = []
        for case, got in zip(cases, results, strict=True):
            want = expected(case).astype(case.type)
            floor = case.tolerance / 100 * (len(case.points) > 1)
            close = np.isclose(got, want, rtol=case.tolerance, atol=floor, equal_nan=True)
            for row, column in np.argwhere(~close):
                lines = case.formula.splitlines()
                faults.append(
                    f"{lines[min(column + 1, len(lines) - 1)][:80]} {case.options} at "
                    f"{case.points[row]}: {got[row, column]}, not {want[row, column]}"
                )
        self.assertFalse(len(faults), "\n" + "\n".join(faults[:25]))

    def test_gcc(self):
        self.check("c", runners.c("gcc", "-std=c99", "-O2"))
        self.check("c", runners.c("gcc", "-O3", "-march=native"))
        self.check("c", runners.c("gcc", "-O0"), [CASES[2], *LARGE])

    def test_clang(self):
        self.check("c", runners.c("clang", "-O3", "-march=native"))

    def test_fortran(self):
        self.check("fortran", runners.fortran("f90", "-O3", "-march=native"))

    def test_fortran77(self):
        self.check("fortran77", runners.fortran("f", "-O0", "-fcheck=bounds"), CASES + LARGE)

    def test_python(self):
        self.check("python", runners.python, CASES + LARGE)

    def test_octave(self):
        self.check("matlab", runners.octave)

    def test_rust(self):
        self.check("rust", runners.rust, CASES + LARGE[1:])

    @unittest.skipUnless("Languages.test_julia" in sys.argv, "Debian has no Julia: run by name")
    def test_julia(self):
        self.check("julia", runners.julia)

    @unittest.skipUnless("Languages.test_cuda" in sys.argv, "needs nvcc: run by name")
    def test_cuda(self):
        self.check("cuda", runners.cuda())

    def test_dot(self):
        drawing = optimize(names_case(), "--to=dot")
        self.assertIn("critical path", run("dot", "-Tsvg", input=drawing))


if __name__ == "__main__":
    unittest.main()
