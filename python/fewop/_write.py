"""Writing the walk's nodes in fewop's language, each once.

A name is one rounded value that the optimizer may not open, so only shared sums and calls get one,
and whatever would otherwise grow too long or too deep.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ._inputs import Inputs

# How tightly a text binds. A PRODUCT may have a leading minus.
SUM, PRODUCT, POWER, ATOM = range(4)

_DEEPEST_TEXT = 40
_LONGEST_REPEATED_TEXT = 300


class Node(NamedTuple):
    """`form` is "leaf", "sum", "product", "power", or a template for str.format."""

    form: str
    operands: tuple[int, ...] = ()
    text: str = ""  # of a leaf


class Number(NamedTuple):
    negative: bool
    numerator: str
    denominator: str = ""

    def text(self) -> str:
        size = self.numerator + ("/" + self.denominator if self.denominator else "")
        return "-" * self.negative + size

    def level(self) -> int:
        return PRODUCT if self.negative or self.denominator else ATOM


class Writer:
    def __init__(self, nodes: Sequence[Node], known_numbers: Mapping[int, Number]) -> None:
        self._nodes = nodes
        self._numbers = known_numbers
        self._texts: list[str] = []
        self._levels: list[int] = []
        self._divisors: dict[int, str] = {}  # for a node that is 1 over something

    def _is_open(self, node: Node) -> bool:
        """Whether the optimizer would look inside: a product, or a whole power."""
        if node.form != "power":
            return node.form == "product"
        exponent = self._numbers.get(node.operands[1])
        return exponent is not None and exponent.numerator.isdigit() and not exponent.denominator

    def _count_copies(self, roots: Collection[int]) -> list[int]:
        """Per node, whether its text would stand nowhere (0), once (1) or more often."""
        copies = [0] * len(self._nodes)
        for root in roots:
            copies[root] += 1
        for index in reversed(range(len(self._nodes))):
            node = self._nodes[index]
            repeats = copies[index] > 1 and self._is_open(node)
            for position, operand in enumerate(node.operands):
                twice = repeats or position < 3 and node.form.count(f"{{{position}}}") > 1
                copies[operand] += 1 + twice
        return copies

    def write(self, inputs: Inputs, outputs: Mapping[str, int]) -> str:
        names = [inputs.quoted(slot) for slot in range(len(inputs.names))]
        lines = [f"input {', '.join(names)};"] if names else []
        prefix = "t"
        while any(name.rstrip("0123456789") == prefix for name in inputs.taken):
            prefix += "_"
        copies = self._count_copies(outputs.values())
        depths = [0] * len(self._nodes)
        for index, node in enumerate(self._nodes):
            text, level = self._text_of(index)
            if node.operands:
                depths[index] = 1 + max(map(depths.__getitem__, node.operands))
                is_closed = not self._is_open(node) or len(text) > _LONGEST_REPEATED_TEXT
                if (copies[index] > 1 and is_closed) or depths[index] > _DEEPEST_TEXT:
                    lines.append(f"let {prefix}{index} = {text};")
                    text, level, depths[index] = f"{prefix}{index}", ATOM, 0
                    self._divisors.pop(index, None)
            self._texts.append(text)
            self._levels.append(level)
        lines += [f"`{name}` = {self._texts[root]};" for name, root in outputs.items()]
        return "\n".join(lines)

    def _at(self, index: int, level: int) -> str:
        return self._texts[index] if self._levels[index] >= level else f"({self._texts[index]})"

    def _text_of(self, index: int) -> tuple[str, int]:
        form, operands, text = self._nodes[index]
        if form == "leaf":
            return text, self._numbers[index].level() if index in self._numbers else ATOM
        if form == "sum":
            terms = [self._at(operand, PRODUCT) for operand in operands]
            signed = (term if term[0] == "-" else "+" + term for term in terms)
            return "".join(signed).removeprefix("+"), SUM
        if form == "product":
            return self._product(operands), PRODUCT
        if form == "power":
            return self._power(index, *operands)
        return form.format(*[self._at(operand, PRODUCT) for operand in operands]), ATOM

    def _product(self, operands: Sequence[int]) -> str:
        negative, above, below = False, [], []
        for operand in operands:
            if number := self._numbers.get(operand):
                negative ^= number.negative
                above += [number.numerator] * (number.numerator != "1")
                below += [number.denominator] * bool(number.denominator)
            elif operand in self._divisors:
                below.append(self._divisors[operand])
            else:
                above.append(self._at(operand, POWER))
        return "-" * negative + "/".join(["*".join(above) or "1", *below])

    def _power(self, index: int, base: int, exponent: int) -> tuple[str, int]:
        number = self._numbers.get(exponent)
        size = number._replace(negative=False).text() if number else ""
        if size in ("1/2", "0.5"):
            text, level = f"sqrt({self._texts[base]})", ATOM
        elif size.isdigit():
            text, level = self._at(base, ATOM) + ("" if size == "1" else f"^{size}"), POWER
        else:
            return f"{self._at(base, ATOM)}^{self._at(exponent, ATOM)}", POWER
        if number and number.negative:
            self._divisors[index] = text
            return f"1/{text}", PRODUCT
        return text, level
