"""Benchmarks that are programs of their own, in the other folders of bench/.

Such a program prints tab-separated tables, each with a header and followed by a blank line, and
for each target a line of five fields: "target", what, measured, ">=" or "<=", wanted.
"""

from __future__ import annotations

import os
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


def _run(*command: str | Path, **environment: str) -> Report:
    return read(subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True))


def scale() -> Report:
    product.build("fewop")
    return _run(sys.executable, "bench/scale/scale.py")


def python() -> Report:
    """The package goes beside the build, since other checkouts may share the peers' venv."""
    package = BUILD / "bench-python" / "package"
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    install += ["--no-deps", "--no-build-isolation", "--upgrade", f"--target={package}"]
    install += [f"--config-settings=build-dir={package.parent / 'build'}", str(ROOT)]
    subprocess.run(install, check=True, stdout=sys.stderr)
    return _run(sys.executable, "bench/python/race.py", PYTHONPATH=str(package))
