"""Operation counts, by yardstick.py, and the processor time that it takes to reach them."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import yardstick

from . import algebra, cases, form, product
from .cache import Absent, Usage, stored
from .cases import Case
from .plan import BENCH, plan
from .report import Report, Target, figure, least, mean, means, most, table, times
from .timing import wrong_values


@dataclass
class Count:
    operations: int
    error_growth: float
    usage: Usage


@dataclass
class Row:
    case: Case
    ours: Count
    peers: dict[str, Count | Absent]

    @cached_property
    def best(self) -> int | None:
        """The fewest that any peer reaches: on record for the corpus, else as measured here."""
        if self.case.name in _recorded():
            return _recorded()[self.case.name]
        counts = [*self.peers.values()] + [
            _peer(f"FORM {level}", self.case, partial(form.optimized, self.case, level, True))
            for level in ("O2", "O3", "O4")
        ]
        return min((count.operations for count in counts if isinstance(count, Count)), default=None)

    @property
    def gain(self) -> float | None:
        return self.best and self.best / self.ours.operations


@cache
def _recorded() -> dict[str, int]:
    with open(BENCH / "corpus" / "peers.tsv") as file:
        return {row["case"]: int(row["best"]) for row in csv.DictReader(file, delimiter="\t")}


def _count(name: str, case: Case, optimize: Callable[[], tuple[str, Usage]]) -> Count:
    text, usage = optimize()

    def make(folder: Path) -> None:
        after = yardstick.parse(text)
        verdict = after.operations, *case.compare(after)
        (folder / "verdict.json").write_text(json.dumps(verdict))

    entry = stored(("count", case.text, text), make)
    operations, equal, growth = json.loads((entry.folder / "verdict.json").read_text())
    if not equal and name != "fewop" and growth > 1000:
        raise Absent("loses digits")  # expanding a product of sums can do that
    if not equal:
        wrong_values.append(f"{case.name}, {name}: not equal to the input")
    return Count(operations, growth, usage)


def _peer(name: str, case: Case, optimize: Callable[[], tuple[str, Usage]]) -> Count | Absent:
    try:
        return _count(name, case, optimize) if plan.wants_contender(name) else Absent("-")
    except Absent as reason:
        return reason


def _peers(case: Case) -> dict[str, Count | Absent]:
    optimizers = {
        "FORM O4": partial(form.optimized, case),
        "SymPy": partial(algebra.shared_by, "sympy", case),
        "SymEngine": partial(algebra.shared_by, "symengine", case),
    }
    return {name: _peer(name, case, optimize) for name, optimize in optimizers.items()}


def _ours(case: Case, *flags: str) -> Count:
    return _count(
        "fewop", case, lambda: product.optimized(case, "--goal", "ops", *flags, timed=True)
    )


def _cells(count: Count | Absent) -> list[str]:
    if isinstance(count, Absent):
        return [str(count), ""]
    return [figure(count.operations), f"{count.usage.seconds:.3f}"]


def _table(rows: list[Row]) -> str:
    peers = list(rows[0].peers) if rows else []
    header = ["Case", "As written", "fewop", "s", "Best peer", "ratio", "Error growth"]
    lines = [
        [
            row.case.name,
            figure(row.case.operations),
            *_cells(row.ours),
            figure(row.best),
            times(row.gain),
            f"{row.ours.error_growth:.1f}",
            *(text for peer in row.peers.values() for text in _cells(peer)),
        ]
        for row in rows
    ]
    gains = means({row.case.name: row.gain for row in rows})
    lines += [[label, "", "", "", "", times(gain)] for label, gain in gains.items()]
    return table(header + [text for peer in peers for text in (peer, "s")], lines)


def _against_form(rows: list[Row]) -> list[Target]:
    pairs = [(row.ours, row.peers["FORM O4"]) for row in rows]
    slow = [(ours, o4) for ours, o4 in pairs if isinstance(o4, Count) and o4.usage.seconds >= 1]
    sooner = [o4.usage.seconds / ours.usage.seconds for ours, o4 in slow]
    fewer = [o4.operations / ours.operations for ours, o4 in slow]
    return [
        Target("Search time, against FORM O4 where that takes 1 s: worst case", least(sooner), 5),
        Target("Operations, against FORM O4 on those: worst case", least(fewer), 1),
    ]


def _scaling(ours: dict[str, Count]) -> list[Target]:
    if not {"res_7_5", "res_7_6"} <= ours.keys():
        return []
    large, small = ours["res_7_6"], ours["res_7_5"]
    slowdown = large.usage.seconds / small.usage.seconds
    return [
        Target("res_7_6: operations", large.operations, 35416, at_most=True),
        Target("res_7_6: peak memory, MiB", large.usage.peak_bytes / 2**20, 1024, at_most=True),
        Target("res_7_6: time over res_7_5's, for 4 times the size", slowdown, 6, at_most=True),
    ]


def _error_growth(what: str, rows: list[Row]) -> Target:
    growth = most(row.ours.error_growth for row in rows)
    return Target(f"{what}: worst growth of the error bound", growth, 16, at_most=True)


def counts() -> Report:
    rows = [Row(case, _ours(case), _peers(case)) for case in cases.corpus()]
    return Report(
        [_table(rows)],
        [
            Target("Operations, against the best peer", mean(row.gain for row in rows), 1.15),
            *_against_form(rows),
            *_scaling({row.case.name: row.ours for row in rows}),
            _error_growth("Corpus", rows),
        ],
        {
            "Fewer operations, than the best of FORM (--goal ops)": {
                row.case.name: row.gain for row in rows
            }
        },
    )


def families() -> Report:
    rows = [Row(case, _ours(case), _peers(case)) for case in cases.load("families")]
    gain = mean(row.gain for row in rows)
    return Report(
        [_table(rows)],
        [
            Target("Other families: operations, against the best peer", gain, 1.15),
            _error_growth("Other families", rows),
        ],
    )


def deep() -> Report:
    rows = [Row(case, _ours(case, "--effort", "3"), {}) for case in cases.corpus()]
    gains, longest = [row.gain for row in rows], most(row.ours.usage.seconds for row in rows)
    return Report(
        [_table(rows)],
        [
            Target("Effort 3: operations, against the best peer", mean(gains), 1.3),
            Target("Effort 3: operations, against the best peer: worst case", least(gains), 0.98),
            Target("Effort 3: longest search, s", longest, 120, at_most=True),
            _error_growth("Effort 3", rows),
        ],
    )
