"""Benchmarks that are programs of their own, in the other folders of bench/.

Such a program prints tab-separated tables, each with a header and followed by a blank line, and
for each target a line of five fields: "target", what, measured, ">=" or "<=", wanted.
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from . import product
from .plan import BUILD, ROOT
from .report import Report, Target, table


def read(printed: str) -> Report:
    report = Report()
    for paragraph in printed.split("\n\n"):
        rows = []
        for fields in (line.split("\t") for line in paragraph.splitlines() if line):
            match fields:
                case ["target", what, measured, ">=" | "<=" as sense, wanted]:
                    report.targets.append(
                        Target(what, float(measured), float(wanted), sense == "<=")
                    )
                case _:
                    rows.append(fields)
        if rows:
            report.tables.append(table(rows[0], rows[1:]))
    return report


def _run(*command: str | Path) -> Report:
    return read(subprocess.check_output(command, cwd=ROOT, text=True))


def built(topic: str) -> Report:
    """The program that bench/TOPIC builds."""
    product.build(f"bench_{topic}")
    return _run(BUILD / "bench" / topic / f"bench_{topic}")


def rewrite() -> Report:
    product.build("fewop")
    return _run(sys.executable, "bench/rewrite/race.py", BUILD / "fewop")


def scale() -> Report:
    product.build("fewop")
    return _run(sys.executable, "bench/scale/scale.py")


def python() -> Report:
    return _run(ROOT / "bench" / "python" / "run")
