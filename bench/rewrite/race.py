#!/usr/bin/env python3
"""Times the two Fortran examples under gfortran, before and after `fewop rewrite`.

race.py FEWOP
"""

import ctypes
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZE = 96
ROUNDS = 15
CALLS = 40
Cells = ctypes.c_double * (2 * SIZE * SIZE)


def random_cells(seed: int, low: float, high: float) -> ctypes.Array:
    rng = random.Random(seed)
    return Cells(*(rng.uniform(low, high) for _ in range(2 * SIZE * SIZE)))


def onde24(library: ctypes.CDLL) -> tuple[Callable[[], object], ctypes.Array]:
    u, v = random_cells(1, 1, 2), random_cells(2, 0, 0.01)
    n, old, new = (ctypes.byref(ctypes.c_int(value)) for value in (SIZE, 1, 2))
    return lambda: library.onde24_(n, u, v, old, new), u


def diffusion(library: ctypes.CDLL) -> tuple[Callable[[], object], ctypes.Array]:
    u, depth, result = random_cells(1, 1, 2), random_cells(2, 1, 2), Cells()
    n = ctypes.byref(ctypes.c_int(SIZE))
    scalars = [ctypes.byref(ctypes.c_double(value)) for value in (0.3, 0.01, 0.7, 0.9, 0.2)]
    return lambda: library.diffuse_(n, u, result, depth, *scalars), result


def nanoseconds_per_point(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    for _ in range(CALLS):
        call()
    return (time.perf_counter() - started) / CALLS / SIZE**2 * 1e9


def race(source: Path, bind: Callable, flags: str, folder: Path) -> list[float]:
    rewritten = folder / source.name
    subprocess.run([sys.argv[1], "rewrite", source, "-o", rewritten], check=True)
    kernels = []
    for number, path in enumerate((source, rewritten)):
        library = folder / f"{number}.so"
        subprocess.run(
            ["gfortran", *flags.split(), "-shared", "-fPIC", path, "-o", library], check=True
        )
        kernels.append(bind(ctypes.CDLL(str(library))))
        kernels[-1][0]()
    if any(abs(a - b) > 1e-12 for a, b in zip(kernels[0][1], kernels[1][1], strict=True)):
        sys.exit(f"{source.name}: the values differ")
    rounds = [[nanoseconds_per_point(call) for call, _ in kernels] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    print("kernel\tgfortran\tbefore, ns per point\tafter\tspeed-up")
    for name, bind in (("onde24.f", onde24), ("diffusion.f90", diffusion)):
        for flags in ("-O3", "-O3 -march=native"):
            with tempfile.TemporaryDirectory() as folder:
                before, after = race(EXAMPLES / name, bind, flags, Path(folder))
            print(f"{name}\t{flags}\t{before:.2f}\t{after:.2f}\t{before / after:.2f}")


if __name__ == "__main__":
    main()
