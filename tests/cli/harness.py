"""Runs build/fewop as a user would, in a folder of the test's own."""

import csv
import math
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FEWOP_BUILD", ROOT / "build"))
FEWOP = str(BUILD / "fewop")
IS_SANITIZED = bool(os.environ.get("FEWOP_SANITIZE"))
sys.path += [str(ROOT / "bench"), str(ROOT / "bench" / "scale")]


def read_cases(name):
    with open(ROOT / "tests" / "cases" / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def available_tiers():
    def runs(tier):
        words = [FEWOP, "eval", "-e", "1", "--isa", tier]
        return subprocess.run(words, capture_output=True).returncode == 0

    return ["interp", *filter(runs, ["sse2", "avx2", "avx512"])]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def fewop(self, *words, status=0, given="", stdout=subprocess.PIPE, **options):
        done = subprocess.run(
            [FEWOP, *words],
            input=given.encode() if isinstance(given, str) else given,
            stdout=stdout,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            **options,
        )
        done.stdout = (done.stdout or b"").decode(errors="surrogateescape")
        done.stderr = done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr + done.stdout[-2000:])
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def refused(self, *words, status=1, **options):
        """The message of a run that fails and prints no result."""
        done = self.fewop(*words, status=status, **options)
        self.assertEqual(done.stdout, "")
        return done.stderr

    def evaluate(self, *words, **options):
        lines = self.fewop("eval", *words, **options).stdout.splitlines()
        return {name: float(value) for name, value in (line.split(" = ") for line in lines)}

    def assert_close(self, value, expected, tolerance=1e-9):
        both_nan = math.isnan(value) and math.isnan(expected)
        is_close = both_nan or math.isclose(value, expected, rel_tol=tolerance)
        self.assertTrue(is_close, f"{value!r} is not {expected!r}")
