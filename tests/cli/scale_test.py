"""Extreme formulas, at sizes that are quick. bench/scale/scale.py measures the full ones."""

import math
import resource
import unittest

from harness import IS_SANITIZED, CommandTest

from shapes import ADDRESS_SPACE, SHAPES  # isort: skip

SIZE = 20_000


def limit_resources():
    """With a stack that recursion on any of these depths would overflow."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))


@unittest.skipIf(IS_SANITIZED, "sanitizers reserve terabytes of address space")
class Scale(CommandTest):
    def test_extreme_formulas_survive_a_round_trip(self):
        for shape in SHAPES:
            with self.subTest(shape.__name__):
                case = shape(SIZE)
                words = ["-", "--effort", "1", "-o", "optimized.expr"]
                self.fewop("opt", *words, given=case.text, preexec_fn=limit_resources)
                words = ["optimized.expr", "--effort", "0", "--csv", "-"]
                done = self.fewop("eval", *words, given=case.table(), preexec_fn=limit_resources)
                self.assert_close(float(done.stdout.rpartition(",")[2]), case.expected)

    def test_absurd_constants_give_their_ieee_values(self):
        for text in "2^2^2^2^2^2 + x", "1e999999999*x", "(3*x)^1000000000":
            values = self.evaluate("-e", text, "x=1", preexec_fn=limit_resources)
            self.assertEqual(values, {"result": math.inf})

    def test_a_table_streams_in_less_memory_than_it_takes(self):
        def limit_data():
            resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20))

        table = b"note,x\n" + (b"n" * 100 + b",1.5\n") * 250_000
        words = ["-e", "2*x", "--csv", "-", "--threads", "1"]
        done = self.fewop("eval", *words, given=table, preexec_fn=limit_data)
        self.assertEqual(done.stdout.count(",3\n"), 250_000)
