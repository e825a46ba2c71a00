"""A section's tables and targets, and how figures are written."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .cache import Absent
from .timing import Result, Timing, speedup

Ratios = dict[str, float | None]  # by case; None where a side has no result
Figures = Ratios | Iterable[float | None]


@dataclass
class Target:
    what: str
    measured: float | None
    wanted: float
    at_most: bool = False

    @property
    def verdict(self) -> str:
        if self.measured is None:
            return "not measured"
        met = self.measured <= self.wanted if self.at_most else self.measured >= self.wanted
        return "met" if met else "**missed**"


@dataclass
class Report:
    tables: list[str] = field(default_factory=list)  # in Markdown
    targets: list[Target] = field(default_factory=list)
    chart: dict[str, Ratios] = field(default_factory=dict)  # by the panel's title


def figure(value: float | None) -> str:
    """Three significant digits, and no exponent."""
    if value is None:
        return "-"
    if isinstance(value, int) or value == 0 or not math.isfinite(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def times(ratio: float | None) -> str:
    """A ratio in fewop's favour, in bold where fewop loses."""
    if ratio is None:
        return "-"
    text = f"{ratio:.2f}x" if ratio < 10 else f"{figure(ratio)}x"
    return f"**{text}**" if round(ratio, 2) < 1 else text


def cell(result: Result) -> str:
    if isinstance(result, Absent):
        return str(result)
    return f"{figure(result.nanoseconds)} ±{result.spread:.0%}"


def outliers(results: Iterable[Result]) -> str:
    timings = [result for result in results if isinstance(result, Timing)]
    return f"{sum(t.outliers for t in timings)}/{sum(t.samples for t in timings)}"


def known(ratios: Figures) -> list[float]:
    values = ratios.values() if isinstance(ratios, dict) else ratios
    return [value for value in values if value is not None]


def mean(ratios: Figures) -> float | None:
    values = known(ratios)
    return statistics.geometric_mean(values) if values else None


def means(ratios: Ratios) -> Ratios:
    """By label. The search recognises a resultant, and that gain alone would carry the mean."""
    others = {case: ratio for case, ratio in ratios.items() if not case.startswith("res_")}
    without = {"Mean without res_*": mean(others)} if 0 < len(others) < len(ratios) else {}
    return {"Geometric mean": mean(ratios)} | without


def least(ratios: Figures) -> float | None:
    return min(known(ratios), default=None)


def most(ratios: Figures) -> float | None:
    return max(known(ratios), default=None)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """Markdown that also reads well in a terminal. Numbers are aligned to the right."""
    lines = [[str(value) for value in row] for row in [header, *rows]]
    lines = [line + [""] * (len(header) - len(line)) for line in lines]
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * w if i < text_columns else "-" * (w - 1) + ":" for i, w in enumerate(widths)]
    lines.insert(1, rule)

    def aligned(i: int, text: str) -> str:
        return text.ljust(widths[i]) if i < text_columns else text.rjust(widths[i])

    return "\n".join(
        f"| {' | '.join(aligned(*item) for item in enumerate(line))} |" for line in lines
    )


def targets_table(targets: Iterable[Target]) -> str:
    rows = [
        (t.what, t.verdict, figure(t.measured), f"{'≤' if t.at_most else '≥'} {t.wanted:,.10g}")
        for t in targets
    ]
    return table(["Target", "Verdict", "Measured", "Wanted"], rows, text_columns=2)


Races = Mapping[str, Mapping[str, Result]]  # by case, then by contender


def speedups(races: Races, peer: str, ours: str = "fewop") -> Ratios:
    return {case: speedup(results[ours], results[peer]) for case, results in races.items()}


def race_table(races: Races, unit: str, peers: Sequence[str], corner: str = "Case") -> str:
    """fewop's time, then for each peer its time and how many times longer that is."""
    ratios = {peer: speedups(races, peer) for peer in peers}
    rows = [
        [
            case,
            cell(results["fewop"]),
            *(text for peer in peers for text in (cell(results[peer]), times(ratios[peer][case]))),
            outliers(results[name] for name in ["fewop", *peers]),
        ]
        for case, results in races.items()
    ]
    for label in means(ratios[peers[0]]) if len(races) > 1 else []:
        rows.append([label, "", *(t for p in peers for t in ("", times(means(ratios[p])[label])))])
    header = [corner, f"fewop, {unit}", *(text for peer in peers for text in (peer, "ratio"))]
    return table([*header, "Outliers"], rows)


def _two_places(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"


def relative_table(corner: str, races: Races, baselines: Mapping[str, str]) -> str:
    """The first baseline's time, then each contender's time as a multiple of its baseline's."""
    first = next(iter(baselines.values()), "fewop")
    ratios = [speedups(races, name, baseline) for name, baseline in baselines.items()]

    def multiple(result: Result, ratio: float | None) -> str:
        return cell(result) if isinstance(result, Absent) else _two_places(ratio)

    rows = [
        [
            case,
            cell(results[first]),
            *(multiple(results[name], column[case]) for name, column in zip(baselines, ratios)),
            outliers(results.values()),
        ]
        for case, results in races.items()
    ]
    rows.append(["Geometric mean", "", *(_two_places(mean(column)) for column in ratios)])
    names = [name.removeprefix("fewop ") for name in [f"{first}, ns", *baselines]]
    return table([corner, *names, "Outliers"], rows)
