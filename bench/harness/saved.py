"""Cuts the range guard off a saved kernel, whose format api/saved.h describes.

Loading the result gives the very same program, unguarded, which no option of fewop would.
"""

from __future__ import annotations

import io

MAGIC = b"fewopkrn\x01"
WORD = 8
SETTINGS, COST_COUNTS, COST_REALS = 6, 3, 3

# The counts that follow a node's operator, for the operators that the corpus leads to.
COUNTS = {
    **dict.fromkeys("input negate sqrt sin cos exp log".split(), 1),
    **dict.fromkeys("parentheses partial rounded unfused".split(), 1),
    **dict.fromkeys("add subtract multiply divide".split(), 2),
    **dict.fromkeys("fma fmadd fmsub fnmadd fnmsub".split(), 3),
}


class Reader(io.BytesIO):
    def count(self) -> int:
        value = shift = 0
        while (byte := self.read(1)[0]) & 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def skip_counts(self, how_many: int) -> None:
        for _ in range(how_many):
            self.count()

    def string(self) -> str:
        return self.read(self.count()).decode()


def _checksum(data: bytes) -> bytes:
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value.to_bytes(WORD, "little")


def without_guard(saved: bytes) -> bytes:
    """For a kernel that calls no host function."""
    reader = Reader(saved)
    if reader.read(len(MAGIC)) != MAGIC:
        raise ValueError("not a saved kernel of version 1")
    reader.skip_counts(SETTINGS + COST_COUNTS)
    reader.read(COST_REALS * WORD)
    for _ in range(reader.count()):  # the inputs
        reader.string()
        reader.count()
    outputs = [reader.string() for _ in range(reader.count())]
    reader.count()  # the host functions
    operators = [reader.string() for _ in range(reader.count())]
    for _ in range(reader.count()):  # the optimized graph
        operator = operators[reader.count()]
        if operator == "constant":
            reader.read(WORD)
        else:
            reader.skip_counts(COUNTS[operator])
    reader.skip_counts(len(outputs) + 1)
    body = saved[: reader.tell()] + b"\0"
    return body + _checksum(body)
