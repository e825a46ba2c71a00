"""The command line of bench/run."""

from __future__ import annotations

import argparse
import os
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import arrays, counts, features, kernels, programs, publish, small, variants
from .plan import plan
from .report import Report, targets_table
from .timing import wrong_values

SECTIONS: dict[str, tuple[Callable[[], Report], str]] = {
    "counts": (counts.counts, "operations and search time on the corpus"),
    "families": (counts.families, "the same on bench/families"),
    "deep": (counts.deep, "operations at --effort 3; runs only when named"),
    "ready": (kernels.ready, "time from text to kernel"),
    "calls": (kernels.calls, "the corpus per call"),
    "rows": (kernels.rows, "the corpus per row"),
    "latency": (variants.latency, "ONDE24 in a chain of calls"),
    "tiers": (variants.tiers, "other instruction sets, f32 and printed C"),
    "guard": (variants.guard, "the range guard's cost, also on zeros and NaN"),
    "small": (small.calls, "small formulas per call"),
    "compile": (small.compiles, "small formulas' compile time"),
    "arrays": (arrays.arrays, "short formulas over arrays"),
    "threads": (arrays.threads, "two threads against one"),
    "features": (features.features, "each feature of the language and of embedding"),
    "parse": (partial(programs.built, "parse"), "the speed of each dialect's reader"),
    "print": (partial(programs.built, "print"), "the speed of each language's printer"),
    "rewrite": (programs.rewrite, "Fortran loops before and after fewop rewrite"),
    "python": (programs.python, "the Python package against SymPy, numexpr, numba and CasADi"),
    "scale": (programs.scale, "formulas of extreme size and depth"),
}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Races fewop against its peers, and compares each figure with its target.",
        epilog="sections:\n"
        + "".join(f"  {name:10}{about}\n" for name, (_, about) in SECTIONS.items())
        + "\nFEWOP_BENCH_CACHE names the folder for peers and their kernels (build/bench-cache).\n"
        "The status is 1 if a section failed or a contender computed a wrong value.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="all by default")
    add("--cases", default="*", metavar="LIST", help="names or patterns, such as 'det*,kerr'")
    add("--peers", default="*", metavar="LIST", help="parts of contenders' names, such as 'form'")
    add(
        "--public",
        type=Path,
        default=os.environ.get("FEWOP_BENCH_PUBLIC"),
        metavar="FOLDER",
        help="the lists of math-parser-benchmark-project (or FEWOP_BENCH_PUBLIC)",
    )
    add("--worst", type=int, default=0, metavar="N", help="show each list's N worst formulas")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--quick", action="store_true", help="fewer rounds, and only peers that are in the cache")
    mode("--prepare", action="store_true", help="fill the cache and check values, but time nothing")
    mode("--write", action="store_true", help="update bench/results, the docs and the chart")
    arguments = parser.parse_args()
    for unknown in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown}")
    if arguments.write and (arguments.cases, arguments.peers) != ("*", "*"):
        parser.error("--write needs every case and every peer")
    return arguments


def _run_section(name: str, arguments: argparse.Namespace) -> None:
    start = time.monotonic()
    report = SECTIONS[name][0]()
    print(f"## {name} ({time.monotonic() - start:.0f} s)\n", flush=True)
    if not arguments.prepare:
        targets = [targets_table(report.targets)] if report.targets else []
        print("\n\n".join(report.tables + targets), end="\n\n", flush=True)
    if arguments.write:
        publish.keep(name, report)
        publish.write(SECTIONS)


def main() -> int:
    arguments = _arguments()
    plan.cases, plan.peers = arguments.cases.split(","), arguments.peers.split(",")
    plan.public, plan.worst = arguments.public, arguments.worst
    if arguments.quick:
        plan.rounds, plan.build_peers, plan.renew_times = 7, False, False
    if arguments.prepare:
        plan.rounds, plan.sample_seconds, plan.renew_times = 1, 1e-9, False
    faults = []
    for name in arguments.sections or [name for name in SECTIONS if name != "deep"]:
        try:
            _run_section(name, arguments)
        except Exception:  # the sections after it are still worth having
            traceback.print_exc()
            faults.append(f"section {name} failed")
    faults += [f"wrong value: {fault}" for fault in wrong_values]
    for fault in faults:
        print(f"bench: {fault}", file=sys.stderr)
    return 1 if faults else 0


sys.exit(main())
