"""The Python package against its peers: scalar calls, arrays, time to compile, and a Jacobian.

Usage: bench/python/run [calls] [arrays] [compile] [jacobian] [pendulum]

Each peer is called in its own quickest way. Rounds are interleaved, times are medians, and values
are compared first. The output is tab-separated tables, and a line for each target.
"""

import ctypes
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fewop
import numpy as np
import symengine as se
import sympy as sp
from numpy.testing import assert_allclose

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)
ROUNDS = 7
ROWS = 1_000_000

ARRAY_CASES = {
    "polynomial": "0.25*x**4 + 0.75*x**3*y - 1.5*x**2*y**2 + 2*x*y**3 - 3*x*y + y**2 - 2",
    "stencil": "2*u - v + c*(n + s + e + w - 4*u)",
    "transcendental": "exp(-x*x/2)*sin(3*y) + log(1 + x*y)*cos(x)",
    "branching": "where(x > y, sqrt(x*x + y*y), x*y/(1 + x))",
}


def race(runners: dict[str, Callable[[], float]]) -> dict[str, float]:
    """Each runner returns the seconds that one repetition took."""
    rounds = [{name: run() for name, run in runners.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds) for name in runners}


def timed(statement: str, pause: float = 0, **names: Any) -> Callable[[], float]:
    """Repeats the statement for about 5 ms, after a pause for the last runner's threads to rest."""
    timer = timeit.Timer(statement, globals=names)
    timer.timeit(1)
    count = max(1, int(5e-3 / (timer.timeit(3) / 3)))

    def run() -> float:
        time.sleep(pause)
        timer.timeit(2)
        return timer.timeit(count) / count

    return run


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    for row in header, *rows:
        print("\t".join(cell if isinstance(cell, str) else f"{cell:.4g}" for cell in row))
    print()


def print_target(what: str, measured: float, wanted: float) -> None:
    print(f"target\t{what}\t{measured:.2f}\t>=\t{wanted}\n")


def read_case(name: str) -> tuple[list[Any], list[Any]]:
    """A formula of the corpus, as SymEngine's symbols and expressions."""
    lines = (HERE.parent / "corpus" / f"{name}.expr").read_text().splitlines()
    expressions = [se.sympify(line.split("=")[1].rstrip(";")) for line in lines if "=" in line]
    return sorted(set().union(*(e.free_symbols for e in expressions)), key=str), expressions


def race_calls() -> None:
    rows = []
    for name in "onde24", "post_newtonian", "inverse4", "pendulum4", "arm6":
        symbols, expressions = read_case(name)
        args = [sp.Symbol(str(symbol)) for symbol in symbols]
        exprs = [sp.sympify(expression) for expression in expressions]
        # Several results are quickest as a list for SymPy, and as an array for the others.
        ours = fewop.lambdify(args, exprs[0] if len(exprs) == 1 else sp.Array(exprs))
        plain = sp.lambdify(args, exprs[0] if len(exprs) == 1 else exprs, "math", cse=True)
        llvm = se.Lambdify(symbols, expressions, backend="llvm", cse=True)
        point = RANDOM.uniform(0.5, 1.5, len(args))
        numbers = tuple(point.tolist())
        assert_allclose(ours(*numbers), plain(*numbers), rtol=1e-7, atol=1e-9)
        assert_allclose(ours(*numbers), llvm(point), rtol=1e-7, atol=1e-9)
        times = race(
            {
                "fewop": timed("f(*x)", f=ours, x=numbers),
                "sympy": timed("f(*x)", f=plain, x=numbers),
                "symengine": timed("f(x)", f=llvm, x=point),
            }
        )
        gain = min(times["sympy"], times["symengine"]) / times["fewop"]
        rows.append([name, *(seconds * 1e9 for seconds in times.values()), gain])
    print_table(["ns a call", "fewop", "lambdify(cse=True)", "SymEngine (LLVM)", "gain"], rows)
    print_target("Python: a scalar call, over the faster peer, least", min(r[-1] for r in rows), 3)


def numba_loop(text: str, names: list[str], parallel: bool) -> Callable[..., None]:
    import numba

    body = re.sub(rf"\b({'|'.join(names)})\b", r"\1[i]", text)
    scope = {**vars(np), "prange": numba.prange, "where": numba.njit(lambda c, a, b: a if c else b)}
    exec(f"def f({', '.join(names)}, out):\n for i in prange(len(out)): out[i] = {body}", scope)
    return numba.njit(scope["f"], fastmath=True, parallel=parallel, error_model="numpy")


def race_arrays() -> None:
    import numexpr

    rows = []
    for name, text in ARRAY_CASES.items():
        names = sorted(set(re.findall(r"\b[a-z]\b", text)))
        columns = {name: RANDOM.uniform(0.5, 1.5, ROWS) for name in names}
        shared = {"text": text, "columns": columns, "out": np.empty(ROWS)}
        statements = {
            "fewop": ("f(text, columns, out=out)", fewop.evaluate),
            "numexpr": ("f(text, columns, out=out)", numexpr.evaluate),
            "numba": ("f(*columns.values(), out)", numba_loop(text, names, False)),
            "numba parallel": ("f(*columns.values(), out)", numba_loop(text, names, True)),
        }
        wanted = numexpr.evaluate(text, columns)
        for statement, function in statements.values():
            shared["out"][:] = np.nan
            exec(statement, {"f": function, **shared})
            assert_allclose(shared["out"][::97], wanted[::97], rtol=1e-9, atol=1e-12)
        times = race(
            {key: timed(code, 0.02, f=f, **shared) for key, (code, f) in statements.items()}
        )
        peers = times["numexpr"], min(times["numba"], times["numba parallel"])
        gains = [seconds / times["fewop"] for seconds in peers]
        rows.append([name, *(seconds * 1e9 / ROWS for seconds in times.values()), *gains])
    print_table(["ns a row of a million", *statements, "over numexpr", "over numba"], rows)
    print_target("Python: a million rows, over numexpr, least", min(r[-2] for r in rows), 3)
    print_target("Python: a million rows, over numba, least", min(r[-1] for r in rows), 1)


def race_compilers() -> None:
    def once(build: Callable[..., Any], *arguments: Any, **options: Any) -> float:
        sp.core.cache.clear_cache()
        started = time.perf_counter()
        build(*arguments, **options)
        return time.perf_counter() - started

    sp.lambdify([], 1, cse=True)  # the first call imports modules
    rows = []
    for name in "onde24", "post_newtonian", "det5", "pendulum4", "arm6", "reprojection":
        symbols, expressions = read_case(name)
        args = [sp.Symbol(str(symbol)) for symbol in symbols]
        exprs = [sp.sympify(expression) for expression in expressions]
        quick = once(fewop.lambdify, args, exprs, effort=1)
        default = once(fewop.lambdify, args, exprs)
        theirs = once(sp.lambdify, args, exprs, cse=True)
        rows.append([name, quick * 1e3, default * 1e3, theirs * 1e3, theirs / quick])
    print_table(["ms to a callable", "effort=1", "effort=2", "lambdify(cse=True)", "gain"], rows)
    print_target("Python: to a callable, over lambdify, least", min(r[-1] for r in rows), 1)


def reprojection(library: Any, v: list[Any]) -> list[Any]:
    """Bundle adjustment's residual: an axis-angle camera with radial distortion."""
    r, t, p, (f, k1, k2), observed = v[0:3], v[3:6], v[6:9], v[9:12], v[12:14]
    angle = library.sqrt(r[0] ** 2 + r[1] ** 2 + r[2] ** 2)
    axis = [component / angle for component in r]
    cosine, sine = library.cos(angle), library.sin(angle)
    turned = [axis[i - 2] * p[i - 1] - axis[i - 1] * p[i - 2] for i in range(3)]
    along = (axis[0] * p[0] + axis[1] * p[1] + axis[2] * p[2]) * (1 - cosine)
    seen = [p[i] * cosine + turned[i] * sine + axis[i] * along + t[i] for i in range(3)]
    image = [-seen[i] / seen[2] for i in range(2)]
    radius2 = image[0] ** 2 + image[1] ** 2
    return [f * (1 + k1 * radius2 + k2 * radius2**2) * image[i] - observed[i] for i in range(2)]


def build_casadi(folder: str) -> ctypes.CDLL:
    import casadi

    v = casadi.SX.sym("v", 14)
    residual = casadi.vertcat(*reprojection(casadi, casadi.vertsplit(v)))
    entries = casadi.vec(casadi.densify(casadi.jacobian(residual, v[:12])).T)
    function = casadi.Function("residual", [v], [casadi.vertcat(residual, entries)], {"cse": True})
    generator = casadi.CodeGenerator("residual.c")
    generator.add(function)
    sources = [generator.generate(folder + "/"), HERE / "repeat.c"]
    flags = ["-O3", "-march=native", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, *sources, "-o", f"{folder}/residual.so", "-lm"], check=True)
    return ctypes.CDLL(f"{folder}/residual.so")


def race_jacobians() -> None:
    with tempfile.TemporaryDirectory() as folder:
        library = build_casadi(folder)
    v = sp.symbols("v:14")
    kernel = fewop.lambdify([v], sp.Array(reprojection(sp, list(v))), jacobian=v[:12], threads=1)
    count = 1000
    points = RANDOM.uniform(0.5, 1.5, (count, 14))
    results = {name: np.empty((count, 26)) for name in ("fewop", "CasADi")}
    columns, out = np.ascontiguousarray(points.T), (np.empty((2, count)), np.empty((2, 12, count)))
    ours = (ctypes.c_void_p(kernel.address), count, points.ctypes, results["fewop"].ctypes)
    theirs = (library.residual, count, points.ctypes, results["CasADi"].ctypes)
    times = race(
        {
            "CasADi": timed("f(*x)", f=library.repeat_casadi, x=theirs),
            "fewop": timed("f(*x)", f=library.repeat_fewop, x=ours),
            "arrays": timed("f(x, out=out)", f=kernel, x=columns, out=out),
        }
    )
    assert_allclose(results["fewop"], results["CasADi"], rtol=1e-7, atol=1e-9)
    assert_allclose(out[1].reshape(24, -1).T, results["CasADi"][:, 2:], rtol=1e-7, atol=1e-9)
    labels = ["CasADi's C, gcc -O3 -march=native", "fewop, a call from C", "fewop, a row of arrays"]
    rows = [
        [label, t * 1e9 / count, times["CasADi"] / t] for label, t in zip(labels, times.values())
    ]
    print_table(["reprojection with its Jacobian", "ns", "gain"], rows)
    print_target("Python: reprojection Jacobian over CasADi, a call", rows[1][-1], 2)
    print_target("Python: reprojection Jacobian over CasADi, a row", rows[2][-1], 2)


def race_pendulums() -> None:
    """The example times itself, once, in a process of its own."""
    example = HERE.parents[1] / "examples" / "pendulum.py"
    lines = subprocess.check_output([sys.executable, example], text=True).splitlines()
    header = ["three-link pendulum, seconds", "derive", "compile", "solve", "whole"]
    print_table(header, [line.split()[: len(header)] for line in lines[1:3]])


if __name__ == "__main__":
    RACES = {
        "calls": race_calls,
        "arrays": race_arrays,
        "compile": race_compilers,
        "jacobian": race_jacobians,
        "pendulum": race_pendulums,
    }
    for chosen in sys.argv[1:] or RACES:
        RACES[chosen]()
