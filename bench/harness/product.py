"""fewop itself: the library through ctypes, and the command."""

from __future__ import annotations

import ctypes
import hashlib
import subprocess
import time
from collections.abc import Callable
from ctypes import POINTER, byref, c_char, c_char_p, c_int, c_size_t, c_uint, c_void_p
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from .cache import Absent, Entry, Usage, run_limited, stored
from .cases import Case
from .plan import BUILD

COMMAND_SECONDS = 600
FEWOP_UNSUPPORTED = 4
MATHS = ["safe", "strict", "fast"]
GOALS = ["speed", "latency", "ops"]
TYPES = ["f64", "f32"]
ISAS = ["default", "native", "sse2", "avx2", "avx512", "interp"]


class Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("place", c_size_t * 3), ("message", c_char * 256)]


class Text(ctypes.Structure):
    _fields_ = [("bytes", c_void_p), ("length", c_size_t)]


def build(*targets: str) -> None:
    command = ["cmake", "--build", str(BUILD), "--target", *targets]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout)


@cache
def library() -> ctypes.CDLL:
    """The timed loops of bench/race, and through them libfewop."""
    build("bench_race")
    return ctypes.CDLL(str(BUILD / "bench" / "race" / "libbench_race.so"))


@cache
def function(name: str, result: type | None, *parameters: type) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(result, *parameters)((name, library()))


def address(name: str, home: ctypes.CDLL | None = None) -> int | None:
    return ctypes.cast(getattr(home or library(), name), c_void_p).value


@cache
def _version_of_library() -> str:
    library()
    return hashlib.sha256((BUILD / "libfewop.so").read_bytes()).hexdigest()


@cache
def _version_of_command() -> str:
    build("fewop")
    return hashlib.sha256((BUILD / "fewop").read_bytes()).hexdigest()


@dataclass(frozen=True)
class Settings:
    math: str = "safe"
    goal: str = "speed"
    type: str = "f64"
    isa: str = "default"
    threads: int = 1
    dialect: str = "fewop"


DEFAULTS = Settings()


class Options:
    """A fewop_options, which ctypes passes by address."""

    def __init__(self, settings: Settings, inputs: list[str], outputs: list[str] | None = None):
        self.settings = settings
        self.names = [",".join(names).encode() if names else None for names in (inputs, outputs)]
        self.dialect = settings.dialect.encode()
        self._as_parameter_ = ctypes.create_string_buffer(library().race_options_size())
        library().race_set_options(
            self,
            MATHS.index(settings.math),
            GOALS.index(settings.goal),
            TYPES.index(settings.type),
            ISAS.index(settings.isa),
            c_uint(settings.threads),
            self.dialect,
            *self.names,
        )


def _require(status: int, error: Error) -> None:
    if status == FEWOP_UNSUPPORTED:
        raise Absent("unsupported")
    if status:
        raise RuntimeError(f"fewop: {error.message.decode()}")


class Kernel:
    def __init__(self, source: bytes, options: Options, entry_point: str = "fewop_compile"):
        self.handle, self.type = c_void_p(), options.settings.type
        self._free = function("fewop_free", None, c_void_p)
        parameters = c_char_p, c_size_t, c_void_p, POINTER(c_void_p), POINTER(Error)
        make, error = function(entry_point, c_int, *parameters), Error()
        _require(make(source, len(source), options, self.handle, error), error)

    def __del__(self) -> None:
        self._free(self.handle)

    def _of_type(self, name: str) -> str:
        return f"{name}_f32" if self.type == "f32" else name

    @property
    def function(self) -> int | None:
        return function(self._of_type("fewop_function"), c_void_p, c_void_p)(self.handle)

    @property
    def positional(self) -> int | None:
        pointer, error = c_void_p(), Error()
        status = library().fewop_positional_function(self.handle, byref(pointer), byref(error))
        _require(status, error)
        return pointer.value

    @property
    def map(self) -> int | None:
        return address(self._of_type("fewop_map"))

    @property
    def isa(self) -> str:
        return ISAS[library().fewop_kernel_isa(self.handle)]

    def save(self) -> bytes:
        text, error = Text(), Error()
        _require(library().fewop_save(self.handle, byref(text), byref(error)), error)
        saved = ctypes.string_at(text.bytes, text.length)
        library().fewop_free_text(byref(text))
        return saved


def compile_loop(text: str, options: Options) -> Callable[[int], None]:
    """A function that compiles and frees the formula so many times."""
    loop = function("race_compile", None, c_char_p, c_size_t, c_void_p, c_size_t)
    return partial(loop, text.encode(), len(text.encode()), options)


def native_isa() -> str:
    return Kernel(b"x", Options(DEFAULTS, [])).isa


def searched(case: Case, settings: Settings = DEFAULTS, timed: bool = False) -> Entry:
    """The case's saved kernel, with the time that fewop_compile took."""

    def make(folder: Path) -> Usage:
        source, options = case.text.encode(), Options(settings, case.inputs, case.outputs)
        start = time.process_time()
        compiled = Kernel(source, options)
        seconds = time.process_time() - start
        (folder / "kernel").write_bytes(compiled.save())
        return Usage(seconds)

    return stored(("kernel", _version_of_library(), case.text, settings), make, timed=timed)


def loaded(case: Case, saved: bytes, settings: Settings = DEFAULTS) -> Kernel:
    return Kernel(saved, Options(settings, case.inputs, case.outputs), "fewop_load")


def kernel(case: Case, settings: Settings = DEFAULTS) -> Kernel:
    """Compiles the case. A long search is done only once."""
    if settings.math == "strict" or case.operations < 100:
        return Kernel(case.text.encode(), Options(settings, case.inputs, case.outputs))
    return loaded(case, (searched(case, settings).folder / "kernel").read_bytes(), settings)


def optimized(case: Case, *flags: str, timed: bool = False) -> tuple[str, Usage]:
    """What `fewop opt` prints."""

    def make(folder: Path) -> Usage:
        (folder / "in.expr").write_text(case.text)
        command = [str(BUILD / "fewop"), "opt", "in.expr", "-o", "out", *flags]
        usage = run_limited(command, folder, COMMAND_SECONDS)
        (folder / "in.expr").unlink()
        return usage

    entry = stored(("opt", _version_of_command(), case.text, flags), make, timed=timed)
    return (entry.folder / "out").read_text(), entry.usage
