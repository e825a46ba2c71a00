"""Rewrites whole programs, and runs them before and after.

    rewrite_test.py FEWOP

In programs/, a comment on a statement's first line says what must become of it: CHANGED, NOTED
(left alone, with a note) or HOISTED (no call is left in it).
"""

import math
import random
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).parent
FEWOP = sys.argv.pop(1)
C_FLAGS = "gcc -std=gnu99 -Wall -Wextra -Werror -fopenmp"
FORTRAN_FLAGS = "gfortran -fopenmp -fcheck=all -ffpe-trap=zero,invalid"


class Rewrite(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def rewrite(self, source: bytes, suffix: str, *options):
        path = self.folder / f"source{suffix}"
        path.write_bytes(source)
        return subprocess.run([FEWOP, "rewrite", path, *options], capture_output=True, check=False)

    def values(self, source: bytes, suffix: str) -> list[float]:
        (self.folder / f"program{suffix}").write_bytes(source)
        flags = (C_FLAGS if suffix == ".c" else FORTRAN_FLAGS).split()
        for command in ([*flags, f"program{suffix}", "-lm"], ["./a.out"]):
            done = subprocess.run(
                command, cwd=self.folder, capture_output=True, text=True, check=False
            )
            self.assertEqual(done.returncode, 0, source.decode()[:9000] + done.stderr[:2000])
        return [float(word) for word in done.stdout.split()]

    def compare(
        self, source: bytes, suffix: str, modes=("safe", "strict", "fast"), tolerance=1e-12
    ):
        before = self.values(source, suffix)
        self.assertTrue(before)
        for mode in modes:
            done = self.rewrite(source, suffix, f"--math={mode}")
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertNotEqual(done.stdout, source)
            after = self.values(done.stdout, suffix)
            for i, (a, b) in enumerate(zip(before, after, strict=True)):
                close = math.isclose(a, b, rel_tol=0 if mode == "strict" else tolerance)
                self.assertTrue(
                    close, f"{done.stdout.decode()[:9000]}{mode}: value {i} is {b}, not {a}"
                )

    def check_marks(self, source: str, suffix: str):
        done = self.rewrite(source.encode(), suffix)
        result = done.stdout.decode()
        noted = {int(line) for line in re.findall(r"(\d+):\d+: note: left", done.stderr.decode())}
        lines = source.splitlines()
        self.assertEqual(
            noted, {i + 1 for i, line in enumerate(lines) if "NOTED" in line}, done.stderr.decode()
        )
        for line in lines:
            if "CHANGED" in line or "HOISTED" in line:
                self.assertNotIn(line, result.splitlines())
            elif "NOTED" in line:
                self.assertIn(line, result.splitlines())
        self.assertEqual(result.count("HOISTED"), source.count("HOISTED"))
        self.assertEqual(result.count("CHANGED"), source.count("CHANGED"))
        self.assertEqual(re.findall(r"(?i).*(?:exp|sin|sqrt|log)\(.*HOISTED", result), [])
        # Outside the regions, only declarations may be new.
        outside = re.compile(r"(?is)fewop +begin.*?fewop end|\n *(double precision|real) fw[^\n]*")
        self.assertEqual(outside.sub("", result), outside.sub("", source))

    def test_programs(self):
        for path in sorted((HERE / "programs").iterdir()):
            with self.subTest(path.name):
                suffix = path.suffixes[0]
                self.check_marks(path.read_text(), suffix)
                self.compare(path.read_bytes(), suffix)

    def test_examples(self):
        for name in ("onde24.f", "diffusion.f90"):
            source = (HERE.parents[1] / "examples" / name).read_bytes()
            done = self.rewrite(source, Path(name).suffix)
            self.assertEqual((done.returncode, done.stderr), (0, b""))
            self.assertNotEqual(done.stdout, source)

    def test_the_manual(self):
        manual = (HERE.parents[1] / "docs/rewrite.md").read_text()
        head = "void f(int n, double x, double *u, const double *v) {\n"
        before, after = (f"{head}{code}}}\n" for code in re.findall(r"(?s)```c\n(.*?)```", manual))
        self.assertEqual(self.rewrite(before.encode(), ".c").stdout.decode(), after)

    def test_line_ends_and_odd_bytes_stay(self):
        source = (HERE / "programs/fixed.f").read_bytes()
        want = self.rewrite(source, ".f").stdout
        odd = b"C \xff\x00\xe9\n"
        got = self.rewrite((odd + source).replace(b"\n", b"\r\n"), ".f").stdout
        self.assertEqual(got, (odd + want).replace(b"\n", b"\r\n"))

    def test_unpaired_marks_are_located_errors(self):
        for source in (
            b"\n/* fewop begin */",
            b"\n// FEWOP END",
            b"// fewop begin\n// fewop begin",
        ):
            done = self.rewrite(source, ".c")
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertRegex(done.stderr, rb"2:\d+: error: .*fewop")

    def test_random_loops_over_aliased_storage(self):
        rng = random.Random(1)
        stored = ["a", "b", "g", "p[i]", "p[j]", "q[i]", "w[0]", "w[j]", "*r", "s.x"]
        read = [*stored, "c", "c", "d", "d", "d", "j", "(i/2 + 1)", "0.1f", "3", "0.7", "k", "f"]

        def term():
            factors = "*".join(rng.choices(read, k=rng.randint(1, 3)))
            return rng.choice(
                [factors, factors, f"sqrt({factors} + d)", f"{factors}/(c + {rng.choice(read)})"]
            )

        def statement():
            terms = " + ".join(term() for _ in range(3))
            value = rng.choice([f"0.02*({terms})/(1 + a*b + g*g)"] * 4 + [rng.choice(read)])
            return f"{rng.choice(stored)} {rng.choice(['=', '=', '+='])} {value};\n"

        def statements():
            return "".join(statement() for _ in range(rng.randint(1, 4)))

        source = "#include <math.h>\n#include <stdio.h>\ndouble g, w[4];\nstruct { double x; } s;\n"
        calls = ""
        for n in range(30):
            source += f"""
                static void f{n}(double *p, double *q, double *r, double c, double d, float f) {{
                double a = c + d + f, b = *r + *q + *p; int i = 0, j = 1, k = 2; // fewop begin
                {statements()} for (j = 0; j < k; j++) {{ {statements() * (n % 2)}
                for (i = 0; i < 3; ++i) {{ {statements()} }} }} // fewop end
                printf("%.17g %.17g %.17g %.17g %.17g %.17g ", a, b, g, w[0] + w[1], p[1], s.x); }}
            """
            p, q = rng.choices(["w", "w + 1", "v"], k=2)
            calls += "g = s.x = w[0] = w[1] = w[2] = w[3] = v[0] = v[1] = v[2] = 0.6;\n"
            calls += f"f{n}({p}, {q}, {rng.choice(['&g', 'w', '&s.x'])}, 0.3, 0.4, 0.9f);\n"
        source += f"int main(void) {{ double v[3]; {calls} }}\n"
        self.compare(source.encode(), ".c", tolerance=1e-9)


if __name__ == "__main__":
    unittest.main()
