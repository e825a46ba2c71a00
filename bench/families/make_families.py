"""Write formulas of other families than the corpus, to show what carries over.

Usage: python make_families.py [directory]    (needs SymEngine; deterministic)

The files follow the corpus's conventions, and are small enough to run often.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations_with_replacement, permutations, product
from math import comb
from pathlib import Path

import symengine as se
from symengine import Basic, Symbol, cos, expand, log, sin, sqrt

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))
from make_corpus import (  # noqa: E402
    ONE,
    ZERO,
    Outputs,
    arm,
    cross,
    determinant,
    discriminant,
    dot,
    generic_matrix,
    names,
    resultant,
    write_cases,
)


def symmetric(prefix: str, i: int, j: int) -> Basic:
    """An entry of a generic symmetric matrix."""
    return Symbol(f"{prefix}{min(i, j)}{max(i, j)}")


def pairings(items: Sequence[int], entry: Callable[[int, int], Basic]) -> Basic:
    """The signed sum over all ways to pair the items: a Pfaffian, or a trace of Dirac matrices."""

    @cache
    def total(rest: tuple[int, ...]) -> Basic:
        if not rest:
            return ONE
        terms = (
            (-1) ** (k + 1) * entry(rest[0], rest[k]) * total(rest[1:k] + rest[k + 1 :])
            for k in range(1, len(rest))
        )
        return expand(se.Add(*terms))

    return total(tuple(items))


def permanent(n: int) -> Outputs:
    """The expanded permanent of a generic n by n matrix."""
    m = generic_matrix("a", n, n)
    terms = (se.Mul(*(m[i][j] for i, j in enumerate(p))) for p in permutations(range(n)))
    return {"permanent": se.Add(*terms)}


def pfaffian(n: int) -> Outputs:
    """The expanded Pfaffian of a generic skew-symmetric matrix."""
    return {"pfaffian": pairings(range(n), lambda i, j: symmetric("a", i, j))}


def characteristic(n: int) -> Outputs:
    """The coefficients of a generic symmetric matrix's characteristic polynomial."""
    x = Symbol("x")
    rows = [[symmetric("a", i, j) - (x if i == j else 0) for j in range(n)] for i in range(n)]
    polynomial = determinant(rows)
    return {f"c{k}": polynomial.coeff(x, k) for k in range(n)}


def cayley_menger(points: int) -> Outputs:
    """The squared volume of a simplex, up to a constant, from its edge lengths."""
    span = range(points)
    rows = [[ONE, *(symmetric("d", i, j) ** 2 if i != j else ZERO for j in span)] for i in span]
    return {"volume": determinant([[ZERO] + [ONE] * points, *rows])}


def dirac_trace(momenta: Sequence[int], massive: Sequence[int]) -> Outputs:
    """A fermion loop: the trace of slashed momenta, with a mass added at the given places."""
    mass, total = Symbol("m"), ZERO
    for dropped in product((False, True), repeat=len(massive)):
        gone = {place for place, drop in zip(massive, dropped) if drop}
        kept = [p for place, p in enumerate(momenta) if place not in gone]
        if len(kept) % 2 == 0:
            total += 4 * mass ** len(gone) * pairings(kept, lambda i, j: symmetric("s", i, j))
    return {"trace": expand(total)}


def series_reversion(order: int) -> Outputs:
    """Taylor coefficients of the inverse of x + a2*x^2 + ..., by Lagrange's formula."""
    a, out = names("a", order + 1), {}
    for n in range(2, order + 1):
        power = [ONE]  # the series of (1 + a2*x + ...)^-n, by Miller's recurrence
        for k in range(1, n):
            terms = (((1 - n) * j - k) * a[j + 1] * power[k - j] for j in range(1, k + 1))
            power.append(expand(se.Add(*terms) / k))
        out[f"b{n}"] = expand(power[-1] / n)
    return out


def bezier_patch() -> Outputs:
    """Height, slopes and curvatures of a bicubic Bezier patch, expanded."""
    (u, v), p = se.symbols("u v"), generic_matrix("p", 4, 4)
    along = {t: [comb(3, k) * t**k * (1 - t) ** (3 - k) for k in range(4)] for t in (u, v)}
    height = expand(dot(along[u], [dot(along[v], row) for row in p]))
    out = {"h": height, "hu": height.diff(u), "hv": height.diff(v)}
    return out | {f"h{s}{t}": height.diff(s).diff(t) for s, t in ((u, u), (u, v), (v, v))}


def attitude_covariance() -> Outputs:
    """A Kalman filter's prediction F*P*F' for a quaternion and three gyroscope biases."""
    q, rate, bias = names("q", 4), names("w", 3), names("b", 3)
    turn = [(w - b) * Symbol("dt") / 2 for w, b in zip(rate, bias)]
    vector = [q[i + 1] + q[0] * turn[i] + c for i, c in enumerate(cross(q[1:], turn))]
    f = se.Matrix([q[0] - dot(q[1:], turn), *vector, *bias]).jacobian(se.Matrix(q + bias))
    p = f * se.Matrix([[symmetric("P", i, j) for j in range(7)] for i in range(7)]) * f.T
    return {f"N{i}{j}": expand(p[i, j]) for i in range(4) for j in range(i, 7)}


def spatial_arm() -> Outputs:
    """The mass matrix of a turntable that carries three links with point masses, expanded."""
    q, length, mass = (names(prefix, 4) for prefix in "qlm")
    reach, height, angle_cos, angle_sin = length[0], ZERO, ONE, ZERO
    m = se.zeros(4, 4)
    for k in range(1, 4):
        c, s = cos(q[k]), sin(q[k])
        angle_cos, angle_sin = angle_cos * c - angle_sin * s, angle_sin * c + angle_cos * s
        reach, height = reach + length[k] * angle_cos, height + length[k] * angle_sin
        velocity = se.Matrix([reach, height]).jacobian(se.Matrix(q))
        m += mass[k] * velocity.T * velocity
        m[0, 0] += mass[k] * reach**2
    return {f"M{i}{j}": expand(m[i, j]) for i, j in combinations_with_replacement(range(4), 2)}


def neo_hookean() -> Outputs:
    """Stress and tangent stiffness of a compressible neo-Hookean solid, as differentiated."""
    f = generic_matrix("F", 3, 3)
    entries, (mu, bulk) = [v for row in f for v in row], se.symbols("mu kappa")
    dilation = log(determinant(f) ** 2) / 2  # defined for inverted elements too
    energy = mu / 2 * (dot(entries, entries) - 3) - mu * dilation + bulk / 2 * dilation**2
    stress = [energy.diff(v) for v in entries]
    pairs = combinations_with_replacement(range(9), 2)
    out = {f"P{i}": p for i, p in enumerate(stress)}
    return out | {f"A{i}{j}": stress[i].diff(entries[j]) for i, j in pairs}


def quadrilateral() -> Outputs:
    """The Laplace stiffness of a bilinear quadrilateral at one quadrature point."""
    (r, s), x, y = se.symbols("r s"), names("x", 4), names("y", 4)
    shapes = [(1 + i * r) * (1 + j * s) / 4 for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]

    def bracket(f: Basic, g: Basic) -> Basic:
        return expand(f.diff(r) * g.diff(s) - f.diff(s) * g.diff(r))

    position = dot(shapes, x), dot(shapes, y)
    gradients = [[bracket(shape, p) for p in position] for shape in shapes]
    return {
        f"K{i}{j}": expand(dot(gradients[i], gradients[j])) / bracket(*position)
        for i, j in combinations_with_replacement(range(4), 2)
    }


def torsion() -> Outputs:
    """A molecular force field's dihedral energy and its gradient, from three bond vectors."""
    bonds = [names(prefix, 3) for prefix in "uvw"]
    m, n = cross(bonds[0], bonds[1]), cross(bonds[1], bonds[2])
    c = dot(m, n) / sqrt(dot(m, m) * dot(n, n))
    energy = dot(names("k", 4), [c**power for power in range(4)])
    return {"energy": energy} | {f"d{v}": energy.diff(v) for bond in bonds for v in bond}


CASES: dict[str, Callable[[], Outputs | str]] = {
    "res_5_4": lambda: resultant(5, 4),
    "res_8_3": lambda: resultant(8, 3),
    "disc6": lambda: discriminant(6),
    "permanent6": lambda: permanent(6),
    "pfaffian10": lambda: pfaffian(10),
    "charpoly5": lambda: characteristic(5),
    "simplex5": lambda: cayley_menger(6),
    "trace12": lambda: dirac_trace([0, 1, 2, 3, 4, 1, 0, 3, 2, 4, 1, 3], [0, 2, 4, 6, 8, 10]),
    "reversion12": lambda: series_reversion(12),
    "bezier": bezier_patch,
    "kalman7": attitude_covariance,
    "arm7": lambda: arm([-1, 1, 1, -1, -1, 1, 0]),
    "turntable": spatial_arm,
    "neo_hookean": neo_hookean,
    "fem_quad4": quadrilateral,
    "torsion": torsion,
}

if __name__ == "__main__":
    write_cases(CASES, Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
