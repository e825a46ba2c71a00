"""Formulas that are extreme in one direction, each with its value at one point."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Case:
    text: str
    point: dict[str, float]
    expected: float  # of the last output

    def table(self) -> str:
        """The point as CSV, since a command line cannot hold 100,000 values."""
        return ",".join(self.point) + "\n" + ",".join(map(repr, self.point.values())) + "\n"


def parentheses(size: int) -> Case:
    return Case("(" * size + "x" + "+y)" * size, {"x": 1.0, "y": 0.5}, 1 + size / 2)


def calls(size: int) -> Case:
    value = 0.5
    for _ in range(size):
        value = math.sin(value)
    return Case("sin(" * size + "x" + ")" * size, {"x": 0.5}, value)


def horner(size: int) -> Case:
    value = 1.0
    for i in reversed(range(size)):
        value = i % 9 + 1 + 0.75 * value
    text = "".join(f"{i % 9 + 1}+x*(" for i in range(size)) + "1" + ")" * size
    return Case(text, {"x": 0.75}, value)


def conditionals(size: int) -> Case:
    text = "".join(f"x < {i} ? {i}*y : " for i in range(size)) + "0"
    return Case(text, {"x": size // 2 - 0.5, "y": 2.0}, size // 2 * 2.0)


def _values(count: int) -> dict[str, float]:
    return {f"x{i}": 0.5 + i % 16 / 16 for i in range(count)}


def quadratic_sum(size: int) -> Case:
    """Distinct terms c*xi*xj over as few inputs as that takes."""
    point = _values(math.isqrt(2 * size) + 1)
    names = list(point)
    pairs = ((a, b) for i, a in enumerate(names) for b in names[: i + 1])
    terms = [(k * k % 97 + 2, a, b) for k, (a, b) in zip(range(size), pairs)]
    used = {name for _, a, b in terms for name in (a, b)}
    return Case(
        "+".join(f"{c}*{a}*{b}" for c, a, b in terms),
        {name: value for name, value in point.items() if name in used},
        math.fsum(c * point[a] * point[b] for c, a, b in terms),
    )


def like_terms(size: int) -> Case:
    point = _values(100)
    return Case(
        "+".join(f"{i % 7 + 1}*x{i % 100}" for i in range(size)),
        point,
        math.fsum((i % 7 + 1) * point[f"x{i % 100}"] for i in range(size)),
    )


def power_series(size: int) -> Case:
    return Case(
        "+".join(f"{i % 7 + 1}*x^{i}" for i in range(size)),
        {"x": 0.75},
        math.fsum((i % 7 + 1) * 0.75**i for i in range(size)),
    )


def statements(size: int) -> Case:
    value = 0.25
    for i in range(size):
        value = value * 0.75 + i % 5
    lines = [f"let t{i + 1} = t{i}*y + {i % 5};" for i in range(size)]
    return Case("\n".join([*lines, f"f = t{size};"]), {"t0": 0.25, "y": 0.75}, value)


def inputs(size: int) -> Case:
    point = _values(size)
    text = "+".join(f"{i % 7 + 1}*{name}" for i, name in enumerate(point))
    return Case(text, point, math.fsum((i % 7 + 1) * v for i, v in enumerate(point.values())))


def outputs(size: int) -> Case:
    text = "\n".join(f"f{i} = {i}*x*y + x + {i % 11}*y;" for i in range(size))
    last = size - 1
    return Case(text, {"x": 0.5, "y": 3.0}, last * 1.5 + 0.5 + last % 11 * 3)


# Each with the size that must take under 20 seconds and 4 GiB of address space.
SHAPES: dict[Callable[[int], Case], int] = {
    parentheses: 100_000,
    calls: 100_000,
    horner: 100_000,
    conditionals: 100_000,
    quadratic_sum: 1_000_000,
    like_terms: 1_000_000,
    power_series: 1_000_000,
    statements: 200_000,
    inputs: 100_000,
    outputs: 100_000,
}
ADDRESS_SPACE = 4 << 30
