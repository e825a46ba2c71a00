"""fewop.evaluate, against numexpr.evaluate."""

import fewop
import numexpr
import numpy as np
import pytest
from fewop import _evaluate
from numpy.testing import assert_allclose, assert_array_equal

GLOBAL = 10.0
DTYPES = ["bool", "int16", "int32", "uint32", "int64", "float32", "float64"]
UNARY = """sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh log log2 log10
    log1p exp expm1 sqrt abs floor ceil round trunc sign copy ones_like real imag isnan isinf
    isfinite signbit""".split()
BINARY = "arctan2 fmod hypot copysign maximum minimum".split()
OPERATORS = "+ - * / // % & | ^ < <= > >= == !=".split()
EXPRESSIONS = (
    [f"{name}(a)" for name in UNARY]
    + [f"{name}(a, b)" for name in BINARY]
    + [f"a {operator} b" for operator in OPERATORS]
    + [
        "a",
        "-a",
        "~a",
        "a*2",
        "a*2.5",
        "a + 2**40",
        "a**2",
        "a**3",
        "a**0.5",
        "a**abs(b)",
        "a << 2",
    ]
    + ["a >> 1", "where(a > b, a, b)", "where(a > 0, 1, 0)", "where(a < b, a, 0.5)", "a*True"]
    + [
        "-a**2 - (a - b)/(2*b + 1)/3",
        "(a**2)**2 - -b",
        "(a > 0) & ~(b > 1) | (a == b)",
        "a*(b > 0)",
    ]
    + ["sum(a*b)", "sum(a + b, axis=0)", "min(a*b, axis=1)", "max(a)", "prod(a, 0)", "a + 7//2/2"]
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("text", EXPRESSIONS)
def test_values_and_types_are_numexprs(text):
    compared = 0
    for first in DTYPES:
        for second in DTYPES if "b" in text.replace("abs", "").replace("bit", "") else DTYPES[:1]:
            a = np.array([[-3.5, -1, 0, 0.25, 2.5, 7]] * 2)
            b = np.array([[2], [-3.25]])
            names = {
                name: (abs(value) if dtype == "uint32" else value).astype(dtype)
                for name, value, dtype in (("a", a, first), ("b", b, second))
            }
            try:
                wanted = numexpr.evaluate(text, names)
            except (NotImplementedError, SystemError, TypeError, ValueError):
                continue
            got = fewop.evaluate(text, names)
            case = f"{text} on {first} and {second}"
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), case
            assert_allclose(got, wanted, rtol=2e-6 if got.dtype == "f4" else 1e-6, err_msg=case)
            compared += 1
    assert compared


def test_names():
    a = np.arange(3.0)  # noqa: F841
    assert_array_equal(fewop.evaluate("a + GLOBAL"), [10, 11, 12])
    assert_array_equal(fewop.evaluate("a + GLOBAL", {"a": [1, 2]}, {"GLOBAL": 1}), [2, 3])
    assert_array_equal(fewop.evaluate("\n  a*pi +\n  e", pi=2, e=1, effort=0), [1, 3, 5])
    assert fewop.evaluate("math + 1", math=2.0) == 3
    assert fewop.evaluate("1 + 2").shape == ()
    with pytest.raises(KeyError, match="nowhere"):
        fewop.evaluate("a + nowhere")


def test_out_and_order():
    a = np.arange(6.0).reshape(2, 3)
    assert fewop.evaluate("a + 1", order="F").flags.f_contiguous
    assert fewop.evaluate("2*a", out=a) is a and a.sum() == 30
    with pytest.raises(TypeError, match="same_kind"):
        fewop.evaluate("a/4", out=np.empty((2, 3), int))
    assert fewop.evaluate("a/4", out=np.empty((2, 3), int), casting="unsafe").sum() == 6


def test_kernels_are_cached():
    fewop.evaluate("u*u + 1", u=np.ones(3))
    misses = _evaluate._compile.cache_info().misses
    assert fewop.evaluate("u*u + 1", u=np.full((2, 2), 2.0)).sum() == 20
    assert _evaluate._compile.cache_info().misses == misses


def test_roundings_hold():
    assert fewop.evaluate("a % 0.1", a=1.0) == numexpr.evaluate("a % 0.1", {"a": 1.0}) == 0
    assert fewop.evaluate("(a + b) - b", a=1.0, b=1e20) == 0
    assert fewop.evaluate("a + (b - c)", a=1.0, b=1e20, c=1e20) == 1


@pytest.mark.parametrize(
    "text, value",
    [
        ("a + 1", np.int64(2**53 + 1)),
        ("(a - 1700000000000000000)*1e-9", np.int64(1700000000000000001)),
        ("a == 9007199254740993", np.int64(2**53)),
        ("a", np.int64(2**60 + 1)),
        ("a*a", np.int64(2**30 + 1)),
        ("a*a", np.int32(2**16)),
        ("a & 1", np.int64(2**40 + 1)),
    ],
)
def test_integers_are_exact_or_refused(text, value):
    with pytest.raises(OverflowError):
        fewop.evaluate(text, a=np.array([1, value], value.dtype))


@pytest.mark.parametrize(
    "text, message",
    [
        ("a +* 1", "line 1, column 4"),
        ("a + nope(a)", "column 5: fewop has no function 'nope'"),
        ("a > 0 and a < 1", "in place of and"),
        ("0 < a < 1", "in place of a < b < c"),
        ("a + 1j", "cannot evaluate 1j"),
        ("a[0]", r"cannot evaluate a\[0\]"),
        ("1 + sum(a)", "outermost"),
        ("sin(a, a)", "takes 1 argument"),
        ("a & a", "does not take float64"),
        ("a + 9**9**9", "cannot compute"),
        ("a) + (a", "line 1"),
    ],
)
def test_errors(text, message):
    with pytest.raises(fewop.FormulaError, match=message):
        fewop.evaluate(text, a=np.ones(2))


def test_complex_arrays_are_refused():
    with pytest.raises(TypeError, match="'a' is of type complex128"):
        fewop.evaluate("a + 1", a=np.ones(2, complex))
