"""The main job on real formulas, judged by the yardstick, which shares no code with fewop."""

import random

from harness import IS_SANITIZED, ROOT, CommandTest, available_tiers, read_cases

import yardstick  # isort: skip

CORPUS = sorted((ROOT / "bench" / "corpus").glob("*.expr"))

# The searches on the larger files belong to the benchmarks.
MOST_SEARCHED_BYTES = 10_000 if IS_SANITIZED else 20_000


class Corpus(CommandTest):
    def check_formula(self, path, tiers):
        size = path.stat().st_size
        effort = "2" if size < MOST_SEARCHED_BYTES else "1" if size < 200_000 else "0"
        self.fewop("opt", path, "--effort", effort, "-o", "optimized.expr")
        written = yardstick.load(path)
        optimized = yardstick.load(self.folder / "optimized.expr")
        equal, growth = yardstick.compare(written, optimized, points=1)
        self.assertTrue(equal)
        self.assertLessEqual(growth, 16)
        self.assertLessEqual(optimized.instructions, written.instructions)

        draw = random.Random(2)
        point = {name: draw.uniform(0.5, 1.5) for name in sorted(written.inputs)}
        expected = yardstick.evaluate(written, point)
        values = [f"{name}={value!r}" for name, value in point.items()]
        for tier in tiers:
            got = self.evaluate("optimized.expr", *values, "--isa", tier, "--effort", "0")
            self.assertEqual(list(got), list(expected))
            for name, (value, error) in expected.items():
                self.assertLessEqual(abs(got[name] - value), 64 * 2**-53 * error, (tier, name))

        if size < 200_000:
            self.fewop("check", path, "--effort", min(effort, "1"), "--points", "10")
            self.fewop("check", path, "optimized.expr", "--points", "5")

    def test_the_corpus_keeps_its_values_in_text_and_on_every_tier(self):
        self.assertEqual(len(CORPUS), 20)
        tiers = available_tiers()
        for path in CORPUS:
            with self.subTest(path.stem):
                self.check_formula(path, tiers)

    def test_delicate_rounding_holds_in_the_kernel_and_in_printed_text(self):
        for case in read_cases("rounding.tsv"):
            with self.subTest(case["id"]):
                values, expected = case["values"].split(), float(case["expected"])
                *_, last = self.evaluate("-e", case["formula"], *values).values()
                self.assert_close(last, expected)
                if case["holds_in"] == "all":
                    printed = self.fewop("opt", "-e", case["formula"]).stdout
                    *_, last = self.evaluate("-e", printed, *values, "--math", "strict").values()
                    self.assert_close(last, expected)

    def test_every_dialects_file_gives_its_values(self):
        for case in read_cases("dialects/expected.tsv"):
            with self.subTest(case["file"]):
                path = ROOT / "tests" / "cases" / "dialects" / case["file"]
                got = self.evaluate(path, "--from", case["dialect"], *case["values"].split())
                by_key = {name.lower(): value for name, value in got.items()}
                by_key |= {f"[{i}]": value for i, value in enumerate(got.values())}
                self.assert_close(by_key[case["output"]], float(case["expected"]))
