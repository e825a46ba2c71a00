import math
import os
import pty
import re
import signal
import subprocess

from harness import FEWOP, ROOT, CommandTest

ONDE24 = ROOT / "examples" / "onde24.expr"


class Eval(CommandTest):
    def test_a_line_per_output_in_order(self):
        done = self.fewop("eval", "-e", "g = x/10; f = x - y", "y=-1e3", "x=3")
        self.assertEqual((done.stdout, done.stderr), ("g = 0.3\nf = 1003\n", ""))

    def test_values_read_back_exactly(self):
        for value in 0.1 + 0.2, 5e-324, 1.7976931348623157e308, -math.inf, 2**53 + 2.0:
            self.assertEqual(self.evaluate("-e", "x", f"x={value!r}"), {"result": value})

    def test_a_value_may_be_a_constant_formula(self):
        self.assertEqual(self.evaluate("-e", "x", "x=-pi/4"), {"result": -math.pi / 4})

    def test_f32_rounds_a_value_once(self):
        just_over_halfway = "x=1.0000000596046447753906251"
        done = self.fewop("eval", "-e", "x", just_over_halfway, "--type", "f32")
        self.assertEqual(done.stdout, "result = 1.0000001\n")

    def test_faults_in_names_and_values(self):
        for values, cause in [
            (["x=1"], "no value for 'y'"),
            (["x=1", "y=2", "z=3"], "'z' is not an input of the formula, which reads 'x', 'y'"),
            (["x=1", "y=2", "x=3"], "'x' is given twice"),
            (["x=1", "y=1,5"], "not a number"),
            (["x=1", "y="], "not a number"),
            (["x=1", "y=2z"], "not a number"),
        ]:
            self.assertIn(cause, self.refused("eval", "-e", "x + y", *values))

    def test_names_are_spelled_as_the_dialect_allows(self):
        for dialect, text, value in [
            ("fewop", "2*m[1,2]", "m[1, 2]=3"),
            ("fortran", "f = 2*Mass", "MASS=3"),
            ("mathematica", "2 α", r"\[Alpha]=3"),
            ("sympy", "2*q(t)", "q(t)=3"),
        ]:
            values = self.evaluate("-e", text, value, "--from", dialect).values()
            self.assertEqual(list(values), [6], dialect)

    def test_a_file_may_have_an_equals_sign_in_its_name(self):
        self.write("n=2.expr", "x^2")
        self.assertEqual(self.evaluate("x=3", "n=2.expr"), {"result": 9})

    def test_slots_and_derivatives(self):
        text = "let r = x*y; f = r^2; g = x + y"
        values = self.evaluate("-e", text, "x=2", "y=3", "--out", "g,r", "--param", "y")
        self.assertEqual(list(values.items()), [("g", 5), ("r", 6)])
        values = self.evaluate("-e", text, "x=2", "y=3", "--out=f", "--jacobian=x", "--jacobian=y")
        self.assertEqual(values, {"f": 36, "df_dx": 36, "df_dy": 24})

    def test_linked_functions(self):
        link = "--link=libm.so.6:scalbn:double(double, int)"
        for option in link, link + ":pure":
            self.assertEqual(self.evaluate("-e", "scalbn(x, 3)", "x=2", option), {"result": 16})
            printed = self.fewop("opt", "-e", "scalbn(x, 3) + 1", option, "--to", "c").stdout
            self.assertIn("scalbn", printed)
        for missing in "libm.so.6:absent:double()", "libabsent.so:f:double()":
            self.assertIn("cannot link", self.refused("eval", "-e", "1", "--link", missing))

    def test_a_linked_function_is_called_each_time_unless_pure(self):
        words = ["-e", "drand48() == drand48()", "--link"]
        self.assertEqual(self.evaluate(*words, "libc.so.6:drand48:double()"), {"result": 0})
        self.assertEqual(self.evaluate(*words, "libc.so.6:drand48:double():pure"), {"result": 1})


class Opt(CommandTest):
    def test_the_three_kinds_of_input_give_the_same_text(self):
        text = ONDE24.read_text()
        printed = self.fewop("opt", ONDE24).stdout
        self.assertEqual(self.fewop("opt", "-", given=text).stdout, printed)
        self.assertEqual(self.fewop("opt", "-e", text).stdout, printed)

    def test_statistics_go_to_standard_error(self):
        done = self.fewop("opt", ONDE24, "--goal", "latency", "--stats")
        self.assertEqual(done.stdout, self.fewop("opt", ONDE24, "--goal", "latency").stdout)
        self.assertRegex(done.stderr, r"FMAs +0 +4\n")
        self.assertRegex(done.stderr, r"critical path \(C\) +24 +14\n")
        self.assertNotIn("fma(", self.fewop("opt", ONDE24, "--no-fma").stdout)

    def test_ctrl_c_ends_a_search_with_the_best_so_far(self):
        formula = ROOT / "bench" / "corpus" / "res_7_4.expr"
        terminal, device = pty.openpty()
        words = [FEWOP, "opt", formula, "--effort", "3", "-o", "best.expr"]
        environment = {**os.environ, "TERM": "xterm"}
        with subprocess.Popen(words, stderr=device, cwd=self.folder, env=environment) as process:
            os.close(device)
            shown = b""
            while b"Ctrl-C" not in shown:
                shown += os.read(terminal, 1000)
            process.send_signal(signal.SIGINT)
            while b"interrupted" not in shown:
                shown += os.read(terminal, 1000)
        os.close(terminal)
        self.assertEqual(process.returncode, 0)
        self.assertRegex(shown, rb"\d+%  \d+ operations")
        self.fewop("check", formula, "best.expr", "--points", "2")


class Explain(CommandTest):
    def test_each_stage_has_its_costs_and_its_text(self):
        text = self.fewop("explain", "-e", "a*x + b*x + c*x + y + 2*y").stdout
        rows = re.findall(r"^([a-z ]+?) +(\d+) +(\d+) +(\d+) +\d+ +\d+ +[\d.]+$", text, re.M)
        self.assertEqual(
            rows,
            [
                ("as written", "8", "8", "0"),
                ("share", "8", "8", "0"),
                ("normalize", "7", "7", "0"),
                ("factorize", "5", "5", "0"),
                ("fma", "5", "4", "1"),
            ],
        )
        self.assertRegex(text, r"\nfma: fused 1 product.*\n(    .*\n)*    .*fma\(")
        self.assertIn("--math fast would save nothing", text)

    def test_it_says_what_fast_would_save(self):
        text = self.fewop("explain", "-e", "y*(sin(x)^2 + cos(x)^2)").stdout
        self.assertRegex(text, r"--math fast would save this.*\n +operations +6 -> 0\n")

    def test_it_draws_the_graph(self):
        self.assertRegex(self.fewop("explain", ONDE24, "--to", "dot").stdout, r"\Adigraph ")
        self.assertIn("--to dot", self.refused("explain", ONDE24, "--to", "c", status=2))

    def test_a_large_formula_shows_no_text(self):
        text = self.fewop("explain", ROOT / "bench" / "corpus" / "det5.expr").stdout
        self.assertNotIn(" = ", text)


class Bench(CommandTest):
    def test_it_times_both_forms_both_ways(self):
        text = self.fewop("bench", ONDE24, "v=0.1", "--range", "0:1", "--type", "f32").stdout
        for way in "call", "row":
            self.assertRegex(text, rf"per {way}( +[\d.]+ ns \+- *[\d.]+%){{2}} +[\d.]+x\n")


class Check(CommandTest):
    def test_ranges_and_fixed_values_bound_the_worst_point(self):
        words = ["-e", "a*x*y + x/3", "a=7", "--range", "x=10:11", "--range=-2:-1", "--points=50"]
        text = self.fewop("check", *words).stdout
        self.assertIn(" 50 points", text)
        self.assertRegex(text, r"at a=7 x=10\.\d+ y=-1\.\d+\n")

    def test_rows_of_a_table(self):
        table = "x;note\n1;a\n1e-10;b\n2,5;c\n"
        text = self.fewop("check", "-e", "exp(x) - k", "k=1", "--csv", "-", given=table).stdout
        self.assertIn("in row 2, at x=1e-10 k=1\n", text)

    def test_a_materially_worse_form_fails_and_the_report_is_kept(self):
        words = ["check", "-e", "sqrt(x)^2", "--range", "x=-2:-1"]
        self.fewop(*words)
        self.fewop(*words, "--math", "fast", "-o", "report", status=1)
        self.assertIn("FAILED", (self.folder / "report").read_text())

    def test_two_files_in_different_dialects(self):
        self.write("a.wl", "f = Sin[x]^2/3 + x y")
        self.write("b.f90", "F = (1 - cos(X)**2)*0.333333333333333d0 + Y*X")
        self.write("c.expr", "f = sin(x)^2/3 + x*y*(1 + 1e-12)")
        self.assertIn("same", self.fewop("check", "a.wl", "b.f90").stdout)
        self.assertIn("DIFFERENT at x=", self.fewop("check", "a.wl", "c.expr", status=1).stdout)
        self.fewop("check", "-e", "2 x", "-e", "x**1*2", "--from=mathematica", "--from=sympy")

    def test_printed_code_against_its_source(self):
        for language, name in ("c", "onde24.c"), ("fortran", "onde24.f90"):
            self.fewop("opt", ONDE24, "--to", language, "-o", name)
            self.assertIn("same", self.fewop("check", ONDE24, name, "--points", "20").stdout)

    def test_an_error_names_the_right_file(self):
        self.write("a.expr", "x")
        self.write("b.expr", "x + *")
        self.assertRegex(self.refused("check", "a.expr", "b.expr"), r"\Ab\.expr:1:5: ")


SOURCE = """\
void step(int n, double a, double b, const double *restrict x, double *restrict y) {
    /* fewop begin */
    for (int i = 0; i < n; i++) {
        y[i] = a * b * x[i] + a * b * x[i] * x[i];
    }
    /* fewop end */
}
"""


class Rewrite(CommandTest):
    def test_every_way_to_take_the_result_gives_the_same(self):
        source = self.write("my step.c", SOURCE)
        printed = self.fewop("rewrite", source.name).stdout
        self.assertNotEqual(printed, SOURCE)
        self.assertEqual(source.read_text(), SOURCE)

        changes = self.fewop("rewrite", source.name, "--diff").stdout
        subprocess.run(["patch", "-sp0"], input=changes.encode(), cwd=self.folder, check=True)
        self.assertEqual(source.read_text(), printed)

        source.write_text(SOURCE)
        self.assertEqual(self.fewop("rewrite", source.name, "--in-place").stdout, "")
        self.assertEqual((source.read_text(), self.files()), (printed, [source.name]))

    def test_an_unchanged_file_is_not_touched(self):
        source = self.write("empty.c", "void f(void) {\n// fewop begin\n// fewop end\n}\n")
        inode = source.stat().st_ino
        self.fewop("rewrite", source.name, "--in-place")
        self.assertEqual((source.stat().st_ino, self.files()), (inode, [source.name]))
        self.assertEqual(self.fewop("rewrite", source.name, "--diff").stdout, "")

    def test_a_fault_leaves_the_file_alone(self):
        unclosed = SOURCE.replace("fewop end", "the end")
        source = self.write("step.c", unclosed)
        self.assertRegex(self.refused("rewrite", "step.c", "--in-place"), r"\Astep\.c:\d+:\d+: ")
        self.assertEqual(source.read_text(), unclosed)
