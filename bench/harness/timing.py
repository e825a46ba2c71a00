"""Times contenders in turns, so that a change in the machine's pace reaches all of them."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .cache import Absent
from .cases import WrongValue
from .plan import plan

MOST_SECONDS = 0.5  # for one contender; a slow one gets fewer rounds, down to:
FEWEST_ROUNDS = 5

wrong_values: list[str] = []


@dataclass
class Contender:
    repeat: Callable[[int], object]  # does its work so many times
    units: int  # the calls or rows in one repetition
    check: Callable[[], None]  # raises WrongValue unless the last repetition was right
    owner: object = None  # keeps its code and data alive


@dataclass
class Timing:
    nanoseconds: float  # the median, per unit
    spread: float  # half the interquartile range, over the median
    outliers: int  # samples more than 1.5 interquartile ranges, and 1%, outside the quartiles
    samples: int

    @staticmethod
    def of(samples: list[float]) -> Timing:
        if len(samples) == 1:
            return Timing(samples[0], 0, 0, 1)
        low, median, high = statistics.quantiles(samples, method="inclusive")
        reach = max(1.5 * (high - low), 0.01 * median)
        outliers = sum(not low - reach <= sample <= high + reach for sample in samples)
        return Timing(median, (high - low) / 2 / median, outliers, len(samples))


Entrant = Callable[[], Contender]
Result = Timing | Absent


def _seconds(contender: Contender, repetitions: int) -> float:
    start = time.perf_counter_ns()
    contender.repeat(repetitions)
    return (time.perf_counter_ns() - start) * 1e-9


def _calibrate(contender: Contender, sample_seconds: float) -> tuple[int, float]:
    """The repetitions that fill one sample, and how long that sample takes."""
    repetitions = 1
    while (seconds := _seconds(contender, repetitions)) < sample_seconds / 4:
        repetitions *= 4
    needed = math.ceil(repetitions * sample_seconds / seconds)
    return needed, seconds * needed / repetitions


def verify(contender: Contender) -> None:
    contender.repeat(1)
    contender.check()


def _admit(title: str, entrant: Entrant) -> Contender | Absent:
    try:
        contender = entrant()
        verify(contender)
    except Absent as reason:
        return reason
    except WrongValue as fault:
        wrong_values.append(f"{title}: {fault}")
        return Absent("WRONG VALUE")
    return contender


def race(title: str, entrants: Mapping[str, Entrant], brevity: float = 1) -> dict[str, Result]:
    """Checks each entrant's values, then times it. `brevity` divides the length of a sample."""
    admitted = {
        name: _admit(f"{title}, {name}", entrant) if plan.wants_contender(name) else Absent("-")
        for name, entrant in entrants.items()
    }
    field = {name: c for name, c in admitted.items() if isinstance(c, Contender)}
    paces = {name: _calibrate(c, plan.sample_seconds / brevity) for name, c in field.items()}
    slowest = max((seconds for _, seconds in paces.values()), default=1)
    samples: dict[str, list[float]] = {name: [] for name in field}
    order = list(field)
    for _ in range(min(plan.rounds, max(FEWEST_ROUNDS, int(MOST_SECONDS / slowest)))):
        for name in order:
            contender, repetitions = field[name], paces[name][0]
            contender.repeat(repetitions // 8)  # wins back the caches and predictors
            seconds = _seconds(contender, repetitions)
            samples[name].append(1e9 * seconds / repetitions / contender.units)
        order = order[1:] + order[:1]
    return {
        name: c if isinstance(c, Absent) else Timing.of(samples[name])
        for name, c in admitted.items()
    }


def fastest(*results: Result) -> Result:
    timings = [result for result in results if isinstance(result, Timing)]
    return min(timings, key=lambda timing: timing.nanoseconds) if timings else results[0]


def speedup(ours: Result, theirs: Result) -> float | None:
    if isinstance(ours, Timing) and isinstance(theirs, Timing):
        return theirs.nanoseconds / ours.nanoseconds
    return None
