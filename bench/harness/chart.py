"""The README's chart: for each case, a bar from 1x to its ratio, on a logarithmic scale."""

from __future__ import annotations

import math
from collections.abc import Iterator
from html import escape

from .report import Ratios, known, means

LABEL_WIDTH, PANEL_WIDTH, VALUE_WIDTH = 156, 250, 56
TOP, ROW_HEIGHT, BAR_HEIGHT = 84, 19, 12
WIN, LOSS, MEAN, INK, FAINT, GRID = "#3b7dd8", "#d1495b", "#173f73", "#1f2328", "#656d76", "#e1e4e8"


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _panel(left: int, title: str, ratios: Ratios, labels: list[str]) -> Iterator[str]:
    low, high = min([0.9, *known(ratios)]), max([2.0, *known(ratios)])
    bottom = TOP + ROW_HEIGHT * len(labels)

    def x_of(ratio: float) -> float:
        return left + (PANEL_WIDTH - VALUE_WIDTH) * math.log(ratio / low) / math.log(high / low)

    heading, _, against = title.partition(", ")
    yield _text(left, TOP - 30, heading, 'font-weight="600" font-size="13"')
    yield _text(left, TOP - 14, against, f'fill="{FAINT}" font-size="11"')
    for power in range(math.ceil(math.log2(low)), math.floor(math.log2(high)) + 1):
        x = x_of(2.0**power)
        yield f'<path d="M{x:.1f} {TOP - 4}V{bottom}" stroke="{GRID if power else FAINT}"/>'
        yield _text(x, bottom + 14, f"{2.0**power:g}x", f'fill="{FAINT}" text-anchor="middle"')
    for row, label in enumerate(labels):
        y, is_mean = TOP + row * ROW_HEIGHT, label in means(ratios)
        ratio = (means(ratios) | ratios).get(label)
        if ratio is None:
            yield _text(x_of(1) + 5, y + 10, "no peer", f'fill="{FAINT}" font-size="11"')
            continue
        start, end = sorted((x_of(1), x_of(ratio)))
        colour = LOSS if round(ratio, 2) < 1 else MEAN if is_mean else WIN
        size = f'width="{max(end - start, 1):.1f}" height="{BAR_HEIGHT}"'
        yield f'<rect x="{start:.1f}" y="{y}" {size} fill="{colour}"/>'
        style = 'font-weight="700"' if is_mean else 'font-size="11"'
        yield _text(end + 5, y + 10, f"{ratio:.{2 if ratio < 10 else 1}f}x", style)


def draw(panels: dict[str, Ratios], footnote: str) -> str:
    """A panel's title has a heading, then a comma and what the ratio is against."""
    every_case = {case: ratio for ratios in panels.values() for case, ratio in ratios.items()}
    labels = [*means(every_case), *sorted(every_case)]
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(panels), TOP + ROW_HEIGHT * len(labels) + 48
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}" role="img">',
        "<title>fewop against its strongest peers, for each formula of the corpus</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',
        _text(
            12,
            24,
            "How many times better fewop is, at default effort; red is a loss",
            'font-size="15"',
        ),
        _text(12, height - 12, footnote, f'fill="{FAINT}" font-size="11"'),
    ]
    for row, label in enumerate(labels):
        style = 'text-anchor="end"' + ("" if label in every_case else ' font-weight="700"')
        parts.append(_text(LABEL_WIDTH - 12, TOP + row * ROW_HEIGHT + 10, label, style))
    for column, (title, ratios) in enumerate(panels.items()):
        parts += _panel(LABEL_WIDTH + column * PANEL_WIDTH, title, ratios, labels)
    return "\n".join([*parts, "</svg>\n"])
