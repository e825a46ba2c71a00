"""FORM's optimizer, by default at O4, its longest search.

FORM optimizes polynomials. So each call and each reciprocal becomes a symbol, whose argument is
optimized as one more output, and FORM's statements are put in an order that can run afterwards.
"""

from __future__ import annotations

import graphlib
import re
from pathlib import Path
from typing import Any

from .algebra import NAME, read
from .cache import Usage, run_limited, stored
from .cases import Case
from .compilers import processor

SCRIPT = """\
#: WorkSpace 400M
#: MaxTermSize 200K
#-
Off statistics;
Symbols {symbols};
Local H = {total};
Bracket h;
.sort
Format nospaces;
Format {level};
#optimize H
Bracket h;
.sort
{parts}
.sort
#write <optimized> "%O"
{writes}
.end
"""


class Polynomials:
    """Writes expressions for FORM, and collects what must be computed outside it."""

    def __init__(self, keep_sums: bool) -> None:
        self.keep_sums = keep_sums  # as symbols too, or FORM expands the products that hold them
        self.parts: list[str] = []
        self.atoms: dict[str, str] = {}  # from a definition to its symbol
        self._names: dict[Any, str] = {}

    def part(self, expression: Any) -> str:
        """The name that the expression's value has after FORM."""
        if expression.is_Symbol:
            return str(expression)
        if expression not in self._names:
            self.parts.append(self._write(expression))
            self._names[expression] = f"part{len(self.parts)}"
        return self._names[expression]

    def _atom(self, definition: str) -> str:
        return self.atoms.setdefault(definition, f"atom{len(self.atoms)}")

    def _write(self, e: Any) -> str:
        operands = sorted(e.args, key=str)  # hash order would make FORM's result vary
        if e.is_Add:
            return "(" + "\n+".join(map(self._write, operands)) + ")"
        if e.is_Mul:
            return "(" + "*".join(map(self._factor, operands)) + ")"
        if e.is_Pow:
            return self._power(*e.args)
        if e.is_Function:
            return self._atom(f"{type(e).__name__.lower()}({self.part(e.args[0])})")
        return str(e).rstrip("_") if e.is_Symbol else f"({e})"

    def _factor(self, e: Any) -> str:
        return self._atom(self.part(e)) if e.is_Add and self.keep_sums else self._write(e)

    def _power(self, base: Any, exponent: Any) -> str:
        if str(base) == "E":
            return self._atom(f"exp({self.part(exponent)})")
        if exponent.is_Integer and exponent > 0:
            return f"{self._factor(base)}^{exponent}"
        name = self.part(base)
        if not exponent.is_Integer:
            name, exponent = self._atom(f"sqrt({name})"), 2 * exponent
        return f"{name if exponent > 0 else self._atom(f'1/{name}')}^{abs(exponent)}"


def _script(polynomials: Polynomials, input_count: int, level: str) -> str:
    numbers = range(1, len(polynomials.parts) + 1)
    return SCRIPT.format(
        level=level,
        symbols=",".join(
            ["h", *(f"x{i}" for i in range(input_count)), *polynomials.atoms.values()]
        ),
        total="\n+".join(f"h^{i}*{part}" for i, part in zip(numbers, polynomials.parts)),
        parts="\n".join(f"Local part{i} = H[h^{i}];" for i in numbers),
        writes="\n".join(f'#write <optimized> "part{i}=%e" part{i}' for i in numbers),
    )


def _definitions(printed: str) -> dict[str, str]:
    """FORM's statements, with a new name for each value of its reused temporaries."""
    current: dict[str, str] = {}
    definitions: dict[str, str] = {}
    for statement in re.sub(r"[\s\\]", "", printed).split(";")[:-1]:
        name, value = statement.split("=")
        value = NAME.sub(lambda used: current.get(used[0], used[0]), value)
        current[name] = name if name.startswith("part") else f"step{len(definitions)}"
        definitions[current[name]] = re.sub(r"\bx\d+\b", r"\g<0>_", value)
    return definitions


def _program(case: Case, definitions: dict[str, str], results: list[str]) -> str:
    definitions = {f"x{i}_": name for i, name in enumerate(case.inputs)} | definitions
    needs = {name: NAME.findall(value) for name, value in definitions.items()}
    order = graphlib.TopologicalSorter(needs).static_order()
    lines = [f"let {name} = {definitions[name]};" for name in order if name in definitions]
    return "\n".join(lines + [f"{name} = {value};" for name, value in zip(case.outputs, results)])


def optimized(case: Case, level: str = "O4", keep_sums: bool = False) -> tuple[str, Usage]:
    """FORM's program, and what the FORM process alone took to find it."""
    text = case.text_for_peers

    def make(folder: Path) -> Usage:
        polynomials = Polynomials(keep_sums)
        results = [polynomials.part(output) for output in read(text, case.inputs)]
        (folder / "job.frm").write_text(_script(polynomials, len(case.inputs), level))
        usage = run_limited(["form", "-q", "job.frm"], folder)
        definitions = _definitions((folder / "optimized").read_text())
        definitions |= {name: definition for definition, name in polynomials.atoms.items()}
        (folder / "out").write_text(_program(case, definitions, results))
        return usage

    key = ("form", SCRIPT.replace("{level}", level), processor(), text) + ("kept",) * keep_sums
    entry = stored(key, make, peer=True, timed=not keep_sums)
    return (entry.folder / "out").read_text(), entry.usage
