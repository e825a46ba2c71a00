"""Keeps each section's report in bench/results, and writes the docs and the chart from those.

In docs/performance.md, what stands between `<!-- NAME -->` and `<!-- end -->` is generated. NAME is
a section, `targets` or `machines`.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version

from . import chart, compilers, product
from .plan import BENCH, ROOT
from .report import Report, Target, targets_table

RESULTS = BENCH / "results"
PAGE = ROOT / "docs" / "performance.md"
CHART = ROOT / "docs" / "performance.svg"


def _machine() -> str:
    return f"{compilers.processor()}, {os.cpu_count()} cores, {product.native_isa()}"


def _tools() -> str:
    programs = {"gcc": "gcc", "clang": compilers.COMMANDS["clang"], "FORM": "form"}
    numbers = {name: compilers.version_number(command) for name, command in programs.items()}
    numbers |= {name: version(name) for name in ("SymPy", "SymEngine", "numexpr")}
    return ", ".join(f"{name} {number}" for name, number in numbers.items())


def keep(section: str, report: Report) -> None:
    RESULTS.mkdir(exist_ok=True)
    record = {"machine": _machine(), "tools": _tools(), **asdict(report)}
    record["tables"] = [table.splitlines() for table in report.tables]
    (RESULTS / f"{section}.json").write_text(
        json.dumps(record, indent=1, ensure_ascii=False) + "\n"
    )


def _machines(records: dict[str, dict]) -> str:
    sections: dict[str, list[str]] = {}
    for name, record in records.items():
        sections.setdefault(f"{record['machine']}; {record['tools']}", []).append(f"`{name}`")
    if len(sections) == 1:
        return f"Measured on: {next(iter(sections))}."
    return "\n".join(f"- {', '.join(names)}: {machine}." for machine, names in sections.items())


def write(sections: Iterable[str]) -> None:
    paths = {name: RESULTS / f"{name}.json" for name in sections}
    records = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    blocks = {name: "\n\n".join(map("\n".join, r["tables"])) for name, r in records.items()}
    blocks["targets"] = targets_table(Target(**t) for r in records.values() for t in r["targets"])
    blocks["machines"] = _machines(records)

    def filled(block: re.Match[str]) -> str:
        return f"<!-- {block[1]} -->\n\n{blocks.get(block[1], 'Not measured.')}\n\n<!-- end -->"

    PAGE.write_text(
        re.sub(r"<!-- ([\w-]+) -->.*?<!-- end -->", filled, PAGE.read_text(), flags=re.S)
    )
    charted = [record for record in records.values() if record["chart"]]
    if charted:
        panels = {title: ratios for record in charted for title, ratios in record["chart"].items()}
        footnote = f"{charted[0]['machine']}; one thread. Compilers at {' '.join(compilers.FAST)}."
        CHART.write_text(chart.draw(panels, footnote))
