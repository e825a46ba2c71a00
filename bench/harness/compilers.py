"""gcc and clang, and the C that they are given."""

from __future__ import annotations

import ctypes
import re
import subprocess
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import yardstick

from .cache import Entry, Usage, run_limited, stored
from .cases import Case

COMMANDS = {"gcc": "gcc", "clang": "clang-19"}
FAST = ["-O3", "-ffast-math", "-march=native"]
VECTORIZE = {
    # gcc would merge sin and cos into sincos, which it cannot vectorize.
    "gcc": ["-fopenmp-simd", "-mprefer-vector-width=512", "-fno-builtin-cos"],
    "clang": ["-fopenmp-simd", "-mprefer-vector-width=512", "-fveclib=libmvec"],
}


@cache
def version(command: str) -> str:
    return subprocess.check_output([command, "--version"], text=True).splitlines()[0]


def version_number(command: str) -> str:
    said = subprocess.check_output([command, "-v"], text=True, stderr=subprocess.STDOUT)
    return re.findall(r"(?:FORM|(?:gcc|clang) version) ([\d.]+)", said)[0]


@cache
def processor() -> str:
    names = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return names[0] if names else "unknown"


def compiled(
    command: str,
    flags: Sequence[str],
    key: object,
    source: Callable[[], str],
    *,
    libraries: Sequence[str] = (),
    peer: bool = True,
    timed: bool = False,
    limit: int | None = None,
) -> Entry:
    """A shared library made of `source()`, which `key` must determine."""

    def make(folder: Path) -> Usage:
        (folder / "unit.c").write_text(source())
        compile_unit = [command, *flags, "-fPIC", "-fno-plt", "-c", "unit.c"]
        usage = run_limited(compile_unit, folder, *([limit] if limit else []))
        # Linking with -ffast-math would switch denormals off for the whole process.
        link = [command, "-shared", "unit.o", "-o", "unit.so", *libraries, "-lm"]
        return Usage(usage.seconds + run_limited(link, folder).seconds, usage.peak_bytes)

    whole_key = (version(command), processor(), list(flags), key)
    return stored(whole_key, make, peer=peer, timed=timed)


def load(entry: Entry) -> ctypes.CDLL:
    return ctypes.CDLL(str(entry.folder / "unit.so"))


def as_function(case: Case, text: str) -> str:
    return yardstick.to_c(yardstick.parse(text), case.inputs, case.outputs)


def as_loop(case: Case, text: str) -> str:
    """The formula in a loop over rows, with the arguments of fewop_map."""
    body = as_function(case, text).split("{", 1)[1]
    columns = [f"const double *restrict in{i} = in[{i}];" for i in range(len(case.inputs))]
    columns += [f"double *restrict out{i} = out[{i}];" for i in range(len(case.outputs))]
    return "\n".join(
        [
            "#include <math.h>",
            "int f(const void *kernel, long rows, const double *const *in, double *const *out) {",
            *columns,
            "#pragma omp simd",
            "for (long row = 0; row < rows; row++) {",
            re.sub(r"\b(in|out)\[(\d+)\]", r"\1\2[row]", body),
            "return 0;\n}\n",
        ]
    )


def function_of(compiler: str, case: Case, text: str, timed: bool = False) -> Entry:
    key = ("function", text, case.inputs, case.outputs)
    return compiled(COMMANDS[compiler], FAST, key, lambda: as_function(case, text), timed=timed)


def loop_of(compiler: str, case: Case, text: str) -> Entry:
    key, flags = ("loop", text, case.inputs, case.outputs), FAST + VECTORIZE[compiler]
    return compiled(COMMANDS[compiler], flags, key, lambda: as_loop(case, text))
