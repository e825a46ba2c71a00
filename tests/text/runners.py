"""Compiles or runs printed units. Each runner gives, per unit, a row of outputs per point."""

import ctypes
import subprocess
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass
class Unit:
    name: str
    text: str
    points: np.ndarray  # a row per point, in the formula's type
    output_count: int


def run(*command, **options) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise AssertionError(f"{command}:\n{done.stdout[:3000]}{done.stderr[:3000]}")
    return done.stdout


def call_library(library: Path, units: list[Unit], symbol: str, overlap: bool):
    loaded = ctypes.CDLL(str(library))
    for unit in units:
        rows = []
        for point in unit.points:
            cells = np.concatenate([point, np.zeros(unit.output_count, point.dtype)])
            out = cells if overlap else cells[len(point) :]
            function = getattr(loaded, symbol.format(unit.name))
            function(cells.ctypes, out.ctypes)
            rows.append(out[: unit.output_count])
        yield np.array(rows)


def compiled(suffix: str, host: str, symbol: str, *command: str):
    def runner(folder: Path, units: list[Unit]):
        source, library = folder / f"units.{suffix}", folder / "units.so"
        source.write_text("".join(unit.text for unit in units) + host)
        run(*command, "-shared", source, "-lm", "-o", library)
        return call_library(library, units, symbol, overlap=suffix in ("c", "cu"))

    return runner


def c(*command: str):
    host = "double twice(double a) { return 2*a; }\n"
    return compiled("c", host, "{}", *command, "-Wall", "-Wextra", "-pedantic", "-Werror", "-fPIC")


def cuda():
    host = "__host__ __device__ double twice(double a) { return 2*a; }\n"
    nvcc = compiled("cu", host, "{}", "nvcc", "-Werror=all-warnings", "-Xcompiler=-fPIC")

    def runner(folder: Path, units: list[Unit]):
        for unit in units:
            unit.text = unit.text.replace(
                f"\n__host__ __device__ void {unit.name}(",
                f'\nextern "C" __host__ __device__ void {unit.name}(',
            )
            real = "double" if unit.points.dtype == np.float64 else "float"
            unit.text += f"__global__ void run_{unit.name}({real} *a) {{ {unit.name}(a, a); }}\n"
        return nvcc(folder, units)

    return runner


def fortran(suffix: str, *flags: str):
    lines = ["double precision function twice(a)", "double precision a", "twice = 2*a", "end"]
    host = "".join(f"      {line}\n" for line in lines)
    warn = ("-std=f2008", "-Wall", "-Wextra", "-Werror", "-fPIC")
    return compiled(suffix, host, "{}_", "gfortran", *warn, *flags)


def rust(folder: Path, units: list[Unit]):
    text = "pub fn twice(a: f64) -> f64 { 2.0*a }\n"
    for unit in units:
        real = "f64" if unit.points.dtype == np.float64 else "f32"
        text += f"""{unit.text}
            #[no_mangle] pub extern "C" fn run_{unit.name}(
                input: &[{real}; {unit.points.shape[1]}], out: &mut [{real}; {unit.output_count}]
            ) {{ {unit.name}(input, out) }}
        """
    (folder / "units.rs").write_text(text)
    run("rustc", "--edition=2021", "--crate-type=cdylib", "-Dwarnings", "units.rs", cwd=folder)
    return call_library(folder / "libunits.so", units, "run_{}", overlap=False)


def python(_folder: Path, units: list[Unit]):
    for unit in units:
        scope = {"twice": lambda a: 2 * a}
        with warnings.catch_warnings(), np.errstate(all="warn"):
            warnings.simplefilter("error")
            exec(unit.text, scope)
            columns = scope[unit.name](*unit.points.T)
            scope[unit.name](*unit.points[0].tolist())
        columns = columns if unit.output_count > 1 else [columns]
        yield np.array([np.broadcast_to(column, len(unit.points)) for column in columns]).T


def read_numbers(text: str, units: list[Unit]):
    numbers = map(float, text.split())
    for unit in units:
        yield np.array([[next(numbers) for _ in range(unit.output_count)] for _ in unit.points])


def literals(values) -> str:
    return ", ".join(repr(float(v)).replace("inf", "Inf").replace("nan", "NaN") for v in values)


def octave(folder: Path, units: list[Unit]):
    (folder / "twice.m").write_text("function r = twice(a)\n r = 2*a;\nend\n")
    script = ""
    for unit in units:
        (folder / f"{unit.name}.m").write_text(unit.text)
        columns = ", ".join(f"[{literals(column)}]" for column in unit.points.T)
        script += f"""r = cell({unit.output_count}, 1); [r{{:}}] = {unit.name}({columns});
            r = cellfun(@(c) double(c).*ones(1, {len(unit.points)}), r, 'UniformOutput', false);
            r = cell2mat(r); assert(isreal(r)); printf('%.17g ', r);\n"""
    (folder / "all_units.m").write_text(script + "assert(isempty(lastwarn()));\n")
    return read_numbers(run("octave-cli", "-qfH", "all_units.m", cwd=folder), units)


def julia(folder: Path, units: list[Unit]):
    script = "twice(a) = 2a\n"
    for unit in units:
        script += unit.text
        for point in unit.points:
            script += f"foreach(r -> println(Float64(r)), {unit.name}({literals(point)}))\n"
    (folder / "units.jl").write_text(script)
    return read_numbers(run("julia", "-O1", "units.jl", cwd=folder), units)
