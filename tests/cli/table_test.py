import csv
import io
import random
import struct
from fractions import Fraction

from harness import CommandTest

CLEAN = "name,x,y\nfirst,1.5,2\nsecond,-0.25,1000\n"
RESULT = "name,x,y,f\nfirst,1.5,2,3.5\nsecond,-0.25,1000,999.75\n"


def nearest_float(text):
    """Rounds once, where float() and then struct would round twice."""
    (bits,) = struct.unpack("I", struct.pack("f", float(text)))
    candidates = [(struct.unpack("f", struct.pack("I", bits + k))[0], bits + k) for k in (-1, 0, 1)]
    return min(candidates, key=lambda c: (abs(Fraction(c[0]) - Fraction(text)), c[1] % 2))[0]


class Tables(CommandTest):
    def map(self, table, *words, formula="f = x + y"):
        return self.fewop("eval", "-e", formula, "--csv", "-", *words, given=table).stdout

    def column(self, table, *words, formula="f = x + y"):
        rows = csv.DictReader(io.StringIO(self.map(table, *words, formula=formula)))
        return [row["f"] for row in rows]

    def message(self, table, *words):
        return self.refused("eval", "-e", "f = x + y", "--csv", "-", *words, given=table)

    def test_tables_as_people_save_them_give_the_clean_result(self):
        for table in [
            CLEAN,
            CLEAN.rstrip(),
            "\ufeff" + CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.replace(",", " , "),
            CLEAN.replace(",", "\t"),
            CLEAN.replace(",", "|"),
            CLEAN.replace(",", ";"),
            CLEAN.replace(",", ";").replace(".", ","),
            CLEAN.replace("\n", "\n\n,,\n  \n"),
            CLEAN.replace("-", "\u2212").replace("1000", "1\u00a0000"),
            'Run 7, "cold" start\n"Two\nlines" of title,,\n\nx\n' + CLEAN,
            "sep=;\n" + CLEAN.replace(",", ";"),
            '"name","x","y"\n"first","1,5","2"\n"second","-0,25","1000"\n',
        ]:
            with self.subTest(table=table):
                self.assertEqual(self.map(table), RESULT)

    def test_columns_go_by_name_and_constants_beside_them(self):
        table = "y,extra,x\n1,a,10\n2,b,20\n"
        self.assertEqual(self.column(table, "k=3", formula="f = k*x - y"), ["29", "58"])
        self.assertEqual(self.map("a,b\n1,2\n", "x=1", "y=2"), "a,b,f\n1,2,3\n")
        self.assertEqual(self.map("x,y\n"), "x,y,f\n")

    def test_letter_case_counts_only_where_it_could_mean_something(self):
        self.assertEqual(self.column("Y,X\n1,2\n"), ["3"])
        self.assertEqual(self.column("Mass,g\n3,2\n", formula="f = mass*g"), ["6"])
        self.assertEqual(self.column("X,x,y\n10,1,2\n"), ["3"])

    def test_missing_values_are_nan(self):
        table = 'x,y,note\n,1,a\n1,"",b\nNA,1\n#N/A,1,c\n-inf,1,d\n'
        self.assertEqual(self.column(table), ["nan"] * 4 + ["-inf"])
        self.assertEqual(self.column('x\n1\n""\n\n2,5\n', "y=0"), ["1", "nan", "2.5"])

    def test_thousands_and_decimal_marks(self):
        for table, words, expected in [
            ("x;y\n1.234,5;0\n1.234.567;0\n", [], ["1234.5", "1234567"]),
            ('x,y\n"1,234.5",0\n1d3,0\n', [], ["1234.5", "1000"]),
            ("x;y\n1,234;0\n", [], ["1.234"]),
            ("x,y\n1.234,0\n", [], ["1.234"]),
            ("x;y\n1.234;0\n0.5;0\n", [], ["1.234", "0.5"]),
            ("x;y\n1.234;0\n", ["--decimal", "comma"], ["1234"]),
            ("x;y\n1.234;0\n", ["--decimal", "point"], ["1.234"]),
        ]:
            self.assertEqual(self.column(table, *words), expected, table)

    def test_faults_and_doubts_name_their_line_and_cause(self):
        for table, cause in [
            ("x;y\n1;2\n1.234;0\n", ":3: error: '1.234' could be a fraction"),
            ('x,y\n"1,234",0\n', ":2: error: '1,234' could be a fraction"),
            ("x;y\n1.234;0,5\n", "--decimal"),
            ("x,y\n1,5,2,5\n", ":2: error: this row has more cells"),
            ("x,y\r\n1,2\r\n\r\n3\r\n", ":4: error: this row ends before column 'y'"),
            ('n,x,y\n"a\nb",1,2\nc,12 kg,2\n', ":4: error: '12 kg' in column 'x' is not"),
            ("x,y\n1 2,3\n4,5,6\n", ":2: error: '1 2' in column 'x' is not a number"),
            ("x;y\n1.23.456;3\n", "not a number"),
            ("x,y\n-,3\n", "not a number"),
            ('x,y,n\n1,2,"open\n3,4,b\n', ":2: error: a quoted cell"),
            ('x,y,n\n1,2,"a" b\n3,4,"c"\n', ":2: error: a quoted cell"),
            ("Title\nx;Y;z\n1;2;3\n", "no column for 'y': the header has 'x', 'Y', 'z'"),
            ("x,y,x\n1,2,3\n", "'x' heads two columns"),
            (CLEAN.encode("utf-16"), "UTF-16"),
            ("", "no header"),
        ]:
            with self.subTest(table=table):
                self.assertIn(cause, self.message(table))
        self.assertIn("both a column and", self.message(CLEAN, "x=1"))

    def test_text_stays_text(self):
        cells = ['5" pipe', "a,b", "two\nlines", "007", "-5", "-1,5", " padded ", "é", "a;=b"]
        formulas = ["=1+1", "+cmd", "-x,y", "@SUM(A1)", "\t=1", ' =A1&"b"']
        table = io.StringIO()
        csv.writer(table, quoting=csv.QUOTE_ALL).writerows(
            [["=note", "x", "y"], *([cell, 1, 2] for cell in cells + formulas)]
        )
        rows = csv.reader(io.StringIO(self.map(table.getvalue())))
        expected = ["'=note", *cells, *("'" + formula for formula in formulas)]
        self.assertEqual([row[0] for row in rows], expected)
        self.assertEqual(self.map('n,x,y\n5" pipe,1,2\n'), 'n,x,y,f\n"5"" pipe",1,2,3\n')

    def test_a_column_named_as_an_output_is_kept(self):
        self.assertEqual(self.map("x,y,f,f_in\n1,2,8,9\n"), "x,y,f_in_in,f_in,f\n1,2,8,9,3\n")

    def test_a_table_may_replace_itself(self):
        path = self.write("table.csv", CLEAN)
        self.fewop("eval", "-e", "f = x + y", "--csv", path, "-o", path)
        self.assertEqual(path.read_text(), RESULT)

    def test_numbers_are_rounded_correctly_in_every_batch(self):
        draw = random.Random(1)
        cells = ["9007199254740993", "9007199254740993.001", "0.000000000000000000000000123"]
        cells += ["16777217", "16777217.00000000001", "1.00000005960464478", "1e00000000001"]
        for _ in range(30_000):
            digits = draw.randrange(1, 10 ** draw.randrange(1, 22))
            cells.append(f"{digits}e{draw.randrange(-30, 10)}")
        table = "x\n" + "\n".join(cells)
        doubles = self.column(table, formula="f = x")
        self.assertTrue(list(map(float, doubles)) == list(map(float, cells)))
        self.assertTrue(self.column(table, "--threads", "1", formula="f = x") == doubles)
        floats = self.column(table, "--type", "f32", formula="f = x")[:1000]
        self.assertTrue(list(map(nearest_float, floats)) == list(map(nearest_float, cells[:1000])))
