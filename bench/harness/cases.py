"""The formulas that are raced, with the values that every contender must compute."""

from __future__ import annotations

import json
import random
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yardstick

from .cache import PEER_BYTES, Absent, stored
from .plan import BENCH, plan

POINTS = 7  # odd, so that rows which cycle through the points put each in every lane
TOLERANCE = 1024  # times the first-order error bound of the formula as written


class WrongValue(Exception):
    pass


@dataclass
class Case:
    name: str
    text: str

    @cached_property
    def _reference(self) -> dict[str, Any]:
        def make(folder: Path) -> None:
            program, draw = yardstick.parse(self.text), random.Random(1)
            inputs = sorted(program.inputs)
            # Multiples of 2^-20 are exact in single precision too.
            points = [
                [draw.randint(2**19, 3 * 2**19) / 2**20 for _ in inputs] for _ in range(POINTS)
            ]
            results = [yardstick.evaluate(program, dict(zip(inputs, point))) for point in points]
            reference = {
                "inputs": inputs,
                "outputs": list(program.outputs),
                "operations": program.operations,
                "points": points,
                "results": [list(result.values()) for result in results],
            }
            (folder / "reference.json").write_text(json.dumps(reference))

        entry = stored(("reference", POINTS, self.text), make)
        return json.loads((entry.folder / "reference.json").read_text())

    @property
    def inputs(self) -> list[str]:
        return self._reference["inputs"]

    @property
    def outputs(self) -> list[str]:
        return self._reference["outputs"]

    @property
    def operations(self) -> int:
        return self._reference["operations"]

    @property
    def points(self) -> np.ndarray:
        """One row of inputs for each point."""
        return np.array(self._reference["points"])

    @property
    def text_for_peers(self) -> str:
        if len(self.text) > PEER_BYTES:
            raise Absent("not tried")
        return self.text

    @property
    def best_of_form(self) -> str:
        path = BENCH / "corpus" / "peer_best" / f"{self.name}.expr"
        if not path.exists():
            raise Absent("none")
        return path.read_text()

    def compare(self, program: yardstick.Program) -> tuple[bool, float]:
        """What yardstick.py says: whether the program is equal, and its error bound's growth."""
        return yardstick.compare(yardstick.parse(self.text), program)

    def check(self, columns: np.ndarray) -> None:
        """Checks one column for each output, whose rows cycle through the points."""
        values, bounds = np.array(self._reference["results"]).T
        allowed = TOLERANCE * np.finfo(columns.dtype).epsneg * np.maximum(bounds, abs(values))
        for point in range(POINTS):
            got, wanted = columns[:, point::POINTS], values[:, [point]]
            for output, row in np.argwhere(~(abs(got - wanted) <= allowed[:, [point]]))[:1]:
                name = self.outputs[output]
                raise WrongValue(f"{name} is {got[output, row]}, not {wanted[output, 0]}")


def load(group: str) -> list[Case]:
    """The chosen cases of a folder of bench/, smallest first."""
    paths = [p for p in (BENCH / group).glob("*.expr") if plan.wants_case(p.stem, group)]
    return [Case(p.stem, p.read_text()) for p in sorted(paths, key=lambda p: p.stat().st_size)]


def corpus() -> list[Case]:
    return load("corpus")
