"""Runs the examples of the documents and of --help.

In a block marked `console`, a line that starts with `$ ` is a command, and the lines below are
what it prints. There `...` stands for anything, and times may differ. In a block marked `sh`,
each command that runs fewop must succeed.
"""

import os
import re
import subprocess

from harness import BUILD, FEWOP, ROOT, CommandTest

BLOCK = re.compile(r"^```(console|sh)\n(.*?)^```", re.M | re.S)
RUNS_FEWOP = re.compile(r"(scripts/|build/)?fewop ")
TIMING = re.compile(r"[\d.]+ (ns|ms|s)\b( \+- *[\d.]+%)?|[\d.]+x$|\b(sse2|avx2|avx512)\.", re.M)


def without_timings(text):
    return " ".join(TIMING.sub("#", text).split())


def examples_of(document):
    for kind, block in BLOCK.findall(document):
        if kind == "sh":
            lines = block.replace("\\\n", "").splitlines()
            yield from ((line, None) for line in lines if RUNS_FEWOP.match(line))
            continue
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, expected = re.fullmatch(r"((?:.*\\\n)*.*)\n((?s:.*))", example).groups()
            yield command, expected


class Examples(CommandTest):
    def setUp(self):
        super().setUp()
        for name in "examples", "bench", "tests":
            (self.folder / name).symlink_to(ROOT / name)
        for name in "scripts", "build":
            (self.folder / name).mkdir()
            (self.folder / name / "fewop").symlink_to(FEWOP)

    def run_example(self, command, expected=None):
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=self.folder,
            env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"},
        )
        shows_failure = bool(re.search("error:|FAILED|DIFFERENT", expected or ""))
        self.assertEqual(done.returncode, int(shows_failure), done.stdout)
        if expected is not None:
            parts = (re.escape(part.strip()) for part in without_timings(expected).split("..."))
            matches = re.fullmatch(".*".join(parts), without_timings(done.stdout))
            self.assertTrue(matches, f"it prints:\n{done.stdout}")

    def test_documents(self):
        count = 0
        for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
            for command, expected in examples_of(page.read_text(encoding="utf-8")):
                count += 1
                with self.subTest(page=page.name, command=command):
                    self.run_example(command, expected)
        self.assertGreater(count, 10)

    def test_help(self):
        self.write("model.wl", "f = a Sin[x]^2 + a x")
        self.write("model.expr", "f = a*(sin(x)^2 + x)")
        self.write("speeds.csv", "v\n2\n")
        lines = ["subroutine s(x, y)", "real(8) :: x, y", "! fewop begin", "y = x*x*x + 2*x*x"]
        self.write("solver.f90", "\n".join([*lines, "! fewop end", "end\n"]))
        commands = re.findall(r"^  (fewop .*)", self.fewop("--help").stdout, re.M)
        self.assertGreater(len(commands), 6)
        for command in commands:
            with self.subTest(command):
                self.run_example(command)
