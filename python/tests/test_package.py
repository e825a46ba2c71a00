"""The installed package, its manual and its example."""

import re
import subprocess
import sys
from pathlib import Path

import fewop
import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = Path(fewop.__file__).parent


def run(*command, **keywords):
    return subprocess.run(command, check=True, text=True, capture_output=True, **keywords).stdout


def test_the_command(tmp_path):
    command = Path(sys.executable).parent / "fewop"
    assert run(command, "eval", "-e", "f = 2*x", "x=4", cwd=tmp_path) == "f = 8\n"
    assert fewop.__version__ in run(sys.executable, "-m", "fewop", "--version", cwd=tmp_path)


@pytest.mark.parametrize("binary", ["_core.*.so", "bin/fewop"])
def test_the_wheel_carries_its_libraries_and_their_licences(binary):
    needs = dict(re.findall(r"(\S+) => (\S+)", run("ldd", next(PACKAGE.glob(binary)))))
    carried = [name for name in needs if not re.match(r"lib(c|m|dl|rt|pthread|gcc_s)\.", name)]
    assert any("mpfr" in name for name in carried)
    for name in carried:
        assert Path(needs[name]).resolve().parent == (PACKAGE / "lib").resolve()
        assert any((PACKAGE / "lib" / "licenses" / name).iterdir())


def test_importing_loads_no_algebra_system():
    code = "import fewop, sys; print({'sympy', 'symengine', 'scipy'} & set(sys.modules))"
    assert run(sys.executable, "-c", code) == "set()\n"


def test_the_manual():
    """Its blocks run in order, and a line `expression  # -> value` must print that value."""
    scope = {}
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)
    assert blocks
    for block in blocks:
        checked = re.sub(
            r"^(\S.*?)  +# -> (.*)$",
            lambda line: f"assert (got := str({line[1]})) == {line[2]!r}, got",
            block,
            flags=re.M,
        )
        exec(checked, scope)


def test_the_pendulum():
    report = run(sys.executable, ROOT / "examples" / "pendulum.py", "--links=2", "--seconds=1")
    assert float(re.search(r"differ by (\S+)", report)[1]) < 1e-6
