"""A pendulum of several links, from its Lagrangian to solve_ivp, with fewop and without.

Its joints have friction and its last bob is light, so the equations are stiff, and the solver
wants their Jacobian. Run: python examples/pendulum.py [--links N] [--seconds T]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import fewop
import numpy as np
import sympy as sp
from scipy.integrate import solve_ivp

t = sp.Symbol("t")
GRAVITY, FRICTION = sp.Rational(981, 100), sp.Rational(1, 20)

Functions = tuple[Callable[..., Any], Callable[..., Any]]


def equations_of_motion(links: int) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """The state, which is the angles from the vertical and their rates, and its derivative."""
    angles = [sp.Function(f"q{i}")(t) for i in range(links)]
    rates = [angle.diff(t) for angle in angles]
    masses = [1] * (links - 1) + [sp.Rational(1, 10_000)]
    x = y = lagrangian = sp.S.Zero
    for mass, angle in zip(masses, angles):
        x, y = x + sp.sin(angle), y - sp.cos(angle)
        lagrangian += mass * ((x.diff(t) ** 2 + y.diff(t) ** 2) / 2 - GRAVITY * y)
    dissipation = sum(FRICTION * (b - a) ** 2 / 2 for a, b in zip([0, *rates], rates))

    # Euler and Lagrange: mass_matrix * accelerations = forces.
    momenta = sp.Matrix([lagrangian.diff(rate) for rate in rates])
    mass_matrix = momenta.jacobian(rates)
    forces = sp.Matrix([lagrangian.diff(q) - dissipation.diff(q.diff(t)) for q in angles])
    forces -= momenta.jacobian(angles) * sp.Matrix(rates)
    accelerations = mass_matrix.LUsolve(forces, iszerofunc=lambda pivot: pivot == 0)
    return angles + rates, rates + list(accelerations)


def with_fewop(state: list[sp.Expr], slopes: list[sp.Expr]) -> Functions:
    return fewop.lambdify([t, state], slopes), fewop.jacobian([t, state], slopes, state)


def with_sympy(state: list[sp.Expr], slopes: list[sp.Expr]) -> Functions:
    # SymPy is much quicker on plain symbols than on q(t).
    symbols = sp.symbols(f"s:{len(state)}")
    plain = sp.Matrix(slopes).xreplace(dict(zip(state, symbols)))
    return (
        sp.lambdify([t, symbols], list(plain), cse=True),
        sp.lambdify([t, symbols], plain.jacobian(symbols), cse=True),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30, help="of motion to simulate")
    arguments = parser.parse_args()

    started = time.perf_counter()
    state, slopes = equations_of_motion(arguments.links)
    deriving = time.perf_counter() - started

    start = np.r_[np.full(arguments.links, 0.8), np.zeros(arguments.links)]
    print(f"{'seconds':16}{'derive':>9}{'compile':>9}{'solve':>9}{'whole':>9}   calls + Jacobians")
    ends = []
    for name, build in ("fewop.lambdify", with_fewop), ("sympy.lambdify", with_sympy):
        started = time.perf_counter()
        function, jacobian = build(state, slopes)
        built = time.perf_counter()
        motion = solve_ivp(
            function, (0, arguments.seconds), start, "LSODA", jac=jacobian, rtol=1e-9, atol=1e-9
        )
        times = (deriving, built - started, time.perf_counter() - built)
        cells = "".join(f"{seconds:9.3f}" for seconds in (*times, sum(times)))
        print(f"{name:16}{cells}   {motion.nfev} + {motion.njev}")
        ends.append(motion.y[:, -1])
    print(f"The final states differ by {np.abs(ends[0] - ends[1]).max():.1e}")


if __name__ == "__main__":
    main()
