from harness import CommandTest


class Errors(CommandTest):
    def window(self, content, place):
        self.write("bad.expr", content)
        message, line, caret = self.refused("opt", "bad.expr").splitlines()
        self.assertTrue(message.startswith(f"bad.expr:{place}: error: "), message)
        self.assertEqual(caret.strip(), "^")
        return line, len(caret) - 1

    def test_the_caret_is_under_the_fault(self):
        self.assertEqual(self.window("f = x;\ng = x + * y;\n", "2:9"), ("  g = x + * y;", 10))

    def test_line_ends_and_a_byte_order_mark_are_not_shown(self):
        self.assertEqual(self.window("\ufeffg = * y;\r\nh = 1\r\n", "1:5"), ("  g = * y;", 6))

    def test_tabs_and_wide_letters_keep_the_caret_in_place(self):
        self.assertEqual(self.window("\tα + * y", "1:6"), ("      α + * y", 10))
        self.assertEqual(self.window("角度 + * y", "1:6"), ("  角度 + * y", 9))

    def test_control_bytes_are_made_visible(self):
        line, caret = self.window(b"x + * y # \x1b[2J \xff \xe2\x80\xae", "1:5")
        self.assertEqual((line, caret), (r"  x + * y # \x1B[2J \xFF <U+202E>", 6))
        self.assertNotIn("\x1b", self.refused("opt", "\x1b[2J.expr"))

    def test_a_long_line_shows_a_window(self):
        line, caret = self.window("β+" * 500_000 + "*" + "β+" * 1000, "1:1000001")
        self.assertLess(len(line), 100)
        self.assertEqual(line[caret], "*")
        self.assertRegex(line, r"\A  \.\.\.[β+*]+\.\.\.\Z")

    def test_a_fault_at_the_end(self):
        self.assertRegex(self.refused("opt", "-", given="f = x +"), r"\A<stdin>:1:\d+: error: ")
        self.assertRegex(self.refused("eval", "-e", "(x"), r"\A<expression>:1:\d+: error: ")

    def test_unreadable_inputs(self):
        self.assertIn("cannot read 'absent.expr'", self.refused("opt", "absent.expr"))
        self.assertIn("Is a directory", self.refused("opt", "."))

    def test_an_ambiguous_extension_asks_for_the_dialect(self):
        self.write("f.m", "x^2")
        self.assertIn("--from", self.refused("eval", "f.m", "x=3"))
        self.assertEqual(list(self.evaluate("f.m", "x=3", "--from", "matlab").values()), [9])
