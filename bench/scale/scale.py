#!/usr/bin/env python3
"""Time `fewop opt` and `fewop eval` on extreme formulas, at two sizes ten times apart.

Every run has 4 GiB of address space, and its value is checked. Times are processor seconds.
"""

from __future__ import annotations

import argparse
import math
import os
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from shapes import ADDRESS_SPACE, SHAPES, Case

MOST_SECONDS = 20
MOST_GROWTH = 20


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (3 * MOST_SECONDS, 3 * MOST_SECONDS))


def run(words: list[str | Path], folder: Path) -> Cost:
    """GNU time reads the peak: a child of this process would start from this process's."""
    report = folder / "cost"
    timed = ["time", "-o", os.fspath(report), "-f", "%U %S %M", *map(os.fspath, words)]
    if subprocess.run(timed, preexec_fn=limit_resources).returncode:
        return Cost(math.inf, math.inf)
    user, system, kibibytes = map(float, report.read_text().split())
    return Cost(user + system, kibibytes / 1024)


def measure(fewop: list[str], command: str, case: Case, folder: Path) -> Cost:
    formula, table, result = folder / "formula.expr", folder / "point.csv", folder / "result"
    formula.write_text(case.text)
    table.write_text(case.table())
    extra: list[str | Path] = ["--csv", table] if command == "eval" else []
    cost = run([*fewop, command, formula, "-o", result, *extra], folder)
    if command == "eval" and cost.seconds < math.inf:
        value = float(result.read_text().rpartition(",")[2])
        if not math.isclose(value, case.expected, rel_tol=1e-9):
            sys.exit(f"wrong value: {value}, not {case.expected}")
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fewop", default=str(Path(__file__).parents[2] / "build" / "fewop"))
    parser.add_argument("--times", type=float, default=1, help="the larger size, over the promised")
    parser.add_argument("shapes", nargs="*", help="all by default")
    arguments = parser.parse_args()
    longest = growth = 0.0
    print("shape\tsize\tcommand\ts at a tenth\ts\tMiB at a tenth\tMiB")
    with tempfile.TemporaryDirectory() as folder:
        for shape, promised in SHAPES.items():
            if arguments.shapes and shape.__name__ not in arguments.shapes:
                continue
            size = int(promised * arguments.times)
            cases = shape(size // 10), shape(size)
            for command in "opt", "eval":
                small, large = (measure([arguments.fewop], command, c, Path(folder)) for c in cases)
                longest = max(longest, large.seconds)
                growth = max(growth, large.mebibytes / small.mebibytes)
                print(
                    f"{shape.__name__}\t{size}\t{command}\t{small.seconds:.2f}\t{large.seconds:.2f}"
                    f"\t{small.mebibytes:.0f}\t{large.mebibytes:.0f}",
                    flush=True,
                )
    print(
        f"\ntarget\textreme formulas: the longest run, seconds\t{longest:.2f}\t<=\t{MOST_SECONDS}"
    )
    print(
        f"target\textreme formulas: memory at ten times the size\t{growth:.1f}\t<=\t{MOST_GROWTH}"
    )


if __name__ == "__main__":
    main()
