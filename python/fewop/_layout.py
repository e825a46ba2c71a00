"""How a call's arguments become a kernel's inputs, and its outputs the call's result.

Pickles hold a Layout as a plain tuple, so a change here needs a new _kernel.PICKLE_FORMAT.
"""

from collections.abc import Sequence
from typing import NamedTuple

# A part is consecutive outputs that come back as one number or array: its shape, and the name of
# its dtype, or None to follow the inputs.
Part = tuple[tuple[int, ...], str | None]

# Steps build the result on a stack: push the next part, or pack so many items from the top.
Step = tuple[int, int]
PART, LIST, TUPLE = range(3)


class Layout(NamedTuple):
    names: tuple[str, ...]  # of the arguments
    # Where each argument goes, and then each item of each group. Place i is input i, and the
    # places after the inputs are the groups, in order.
    places: tuple[int, ...]
    groups: tuple[tuple[int, bool], ...]  # sequences: their length, and whether it may be more
    parts: tuple[Part, ...]  # they end with the last output
    steps: tuple[Step, ...]


def flat_layout(inputs: Sequence[str], types: Sequence[str | None]) -> Layout:
    """An argument per input. A lone output comes back bare and several as a tuple, like a ufunc."""
    steps = [(PART, 0)] * len(types) + ([] if len(types) == 1 else [(TUPLE, len(types))])
    parts = tuple(((), dtype) for dtype in types)
    return Layout(tuple(inputs), tuple(range(len(inputs))), (), parts, tuple(steps))
