"""SymPy and SymEngine. Each task runs in a process of its own, which a time limit can end."""

from __future__ import annotations

import importlib
import json
import pickle
import re
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .cache import Entry, Usage, run_limited, stored
from .cases import Case
from .compilers import processor

NAME = re.compile(r"\b[A-Za-z_]\w*\b(?!\()")


def read(text: str, inputs: Sequence[str]) -> list[Any]:
    """The outputs in SymEngine, over x0_, x1_...: it would take names such as `e` for constants."""
    import symengine

    slots = {name: f"x{i}_" for i, name in enumerate(inputs)}
    sides = [statement.split("=")[1] for statement in text.split(";") if statement.strip()]
    return [symengine.sympify(NAME.sub(lambda name: slots[name[0]], side)) for side in sides]


def _perform(task: str) -> None:
    """Does a task on the case in the working folder, and notes the time of that step alone."""
    import symengine

    sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))
    from make_corpus import show

    text, inputs, outputs = json.loads(Path("case.json").read_text())
    expressions = read(text, inputs)
    system = importlib.import_module("sympy") if task == "sympy" else symengine
    if task == "sympy":
        expressions = [system.sympify(expression) for expression in expressions]
    start = time.thread_time()
    if task == "llvm":
        slots = [symengine.Symbol(f"x{i}_") for i in range(len(inputs))]
        function = symengine.Lambdify(slots, expressions, backend="llvm", cse=True, opt_level=3)
    else:
        shared, results = system.cse(expressions)
    Path("seconds").write_text(str(time.thread_time() - start))
    if task == "llvm":
        Path("out").write_bytes(pickle.dumps(function))
        return
    lines = [f"let x{i}_ = {name};" for i, name in enumerate(inputs)]
    lines += [f"let {name} = {show(symengine.sympify(value))};" for name, value in shared]
    lines += [f"{name} = {show(symengine.sympify(v))};" for name, v in zip(outputs, results)]
    Path("out").write_text("\n".join(lines))


def _stored(task: str, case: Case) -> Entry:
    text = case.text_for_peers

    def make(folder: Path) -> Usage:
        (folder / "case.json").write_text(json.dumps([text, case.inputs, case.outputs]))
        usage = run_limited([sys.executable, "-m", "harness.algebra", task], folder)
        return Usage(float((folder / "seconds").read_text()), usage.peak_bytes)

    key = (task, version("sympy"), version("symengine"), processor(), text)
    return stored(key, make, peer=True)


def shared_by(system: str, case: Case) -> tuple[str, Usage]:
    """The formula after cse() of "sympy" or "symengine"."""
    entry = _stored(system, case)
    return (entry.folder / "out").read_text(), entry.usage


def lambdified(case: Case) -> Any:
    """SymEngine's Lambdify, compiled by LLVM."""
    return pickle.loads((_stored("llvm", case).folder / "out").read_bytes())


if __name__ == "__main__":
    _perform(sys.argv[1])
