"""fewop.lambdify and fewop.optimize, against sympy.lambdify and SymPy's own values."""

import math
import subprocess
from fractions import Fraction

import fewop
import numpy as np
import pytest
import symengine as se
import sympy as sp
from numpy.testing import assert_allclose, assert_array_equal
from sympy.codegen import cfunctions
from sympy.utilities.lambdify import implemented_function

x, y, z, t = sp.symbols("x y z t")
k = sp.Symbol("k", integer=True)

UNARY = """sin cos tan cot sec csc asin acos atan acot asec acsc sinh cosh tanh coth sech csch asinh
    acosh atanh acoth asech acsch exp log sqrt cbrt Abs sign floor ceiling frac erf erfc gamma
    factorial sinc Heaviside re im arg conjugate""".split()
EXPRESSIONS = [getattr(sp, name)(x + y) for name in UNARY] + [
    sp.loggamma(x**2),
    sp.atan2(x, y),
    sp.Mod(x, y),
    sp.Max(x, y, 1),
    sp.Min(x, y * x),
    sp.besselj(2, x),
    sp.bessely(1, x**2),
    x**y,
    2**-x,
    x ** sp.Rational(-3, 2),
    -(x**2) / (3 * y**3) + 1 / (x + y) - 1 / sp.sqrt(x) / y,
    (x**2) ** y,
    (1 / x) ** y,
    (-2) ** sp.floor(x) * x**2.0 / y**0.5,
    sp.pi * x + sp.E * y + sp.EulerGamma + sp.GoldenRatio + sp.sqrt(2) + sp.zeta(3),
    sp.Piecewise((x, x < y), (y**2, (x > 1) & ~(y >= 2) | sp.Eq(x, 0.25)), (-1, True)),
    sp.Piecewise((1, sp.Xor(x > 0, y > 0, x > 1)), (2, True)),
    sp.Mul(2, x + y, sp.Mul(-1, x, evaluate=False), evaluate=False),
    cfunctions.expm1(x) + cfunctions.log1p(y**2) + cfunctions.hypot(x, y) + cfunctions.fma(x, y, 2),
]
ONLY_SYMPY = [
    sp.log(x, y, evaluate=False),
    sp.Sum(x**k / (k + 1), (k, 0, 5)) + sp.Product(y + k, (k, 1, 3)),
    sp.Add(x, -sp.UnevaluatedExpr(x + y)),
]
POINTS = [(0.25, 0.5), (1.5, 2.25), (-0.75, 0.125), (2.5, -0.75), (-1.25, -1.5)]


@pytest.mark.parametrize(
    "expression, library",
    [(e, sp) for e in EXPRESSIONS + ONLY_SYMPY] + [(e, se) for e in EXPRESSIONS],
    ids=lambda item: getattr(item, "__name__", str(item)),
)
def test_values_are_sympys(expression, library):
    function = fewop.lambdify(library.symbols("x y"), library.sympify(expression))
    compared = 0
    for point in POINTS:
        exact = expression.subs(dict(zip((x, y), map(sp.Rational, point)))).doit()
        exact = exact.expand(func=True).n(30)
        if exact.is_real:
            assert function(*point) == pytest.approx(float(exact), rel=1e-13, abs=1e-15)
            compared += 1
    assert compared


q = sp.Function("q")(t)
A = sp.MatrixSymbol("A", 2, 2)
p = sp.IndexedBase("p")
v = sp.DeferredVector("v")
dummy = sp.Dummy("x")
odd = sp.symbols(["lambda", "pi", "t1", r"\dot{a}_1", "result", "θ", "sin"])
SQUARE = np.array([[1.0, 2.0], [3.0, 4.0]])


@pytest.mark.parametrize(
    "args, expr, values",
    [
        (x, x + 1, (2.0,)),
        ("x, y", x - y, (5.0, 2.0)),
        (["x", "y"], [x, (y, [x * y]), []], (5.0, 2.0)),
        ([], sp.pi, ()),
        ([x], [], (1.0,)),
        ([A], A.I * A.T, (np.array([[0.0, 2.0], [4.0, 8.0]]),)),
        ([x], [1, 2.5], (0.0,)),
        ([x, y], sp.Tuple(x, y), (1.0, 2.0)),
        ([x, y], sp.Matrix([[x, y, 1], [0, x * y, 2]]), (2.0, 3.0)),
        ([x, y], (sp.ImmutableMatrix([x, y]), x), (2.0, 3.0)),
        ([x, y], sp.Matrix([x, y]), (np.ones(3), np.arange(3.0))),
        ([x, y], sp.Array([[[x], [y]], [[y], [x]]]), (2.0, 3.0)),
        ([x, y], x < y, (2.0, 3.0)),
        ([x, y], (x < y) & (x > 0), (np.arange(4.0), 3.0)),
        ([t, [x, (y, z)]], t + x * y - z, (1.0, [2.0, (3.0, 4.0)])),
        ([t, [x, y]], [y, -x * t], (2.0, np.array([3.0, 4.0]))),
        ([t, [x, y]], [y, -x * t], (2.0, SQUARE)),
        ([[x, y]], x - y, (np.array([5, 2]),)),
        ([[x, y]], x - y, (np.arange(4.0)[::-2],)),
        (sp.Matrix([x, y]), x - y, (5.0, 2.0)),
        ([sp.Matrix([x, y]), z], x - y * z, ([5.0, 2.0], 2.0)),
        ([t, q, q.diff(t), q.diff(t, 2)], q.diff(t, 2) + t * q.diff(t) ** 2 - q, (1.0, 2, 3, 4)),
        ([A], A[0, 1] - A[1, 0], (SQUARE,)),
        ([A], A * A.T, (SQUARE,)),
        ([x, p], p[2] * x + p[0], (2.0, np.arange(1.0, 6.0))),
        ([p], p[1, 0] - p[0, 1], (SQUARE,)),
        ([v], v[1] - v[0], ([1.0, 5.0],)),
        ([x, dummy], x - 2 * dummy, (1.0, 2.0)),
        ([sp.Symbol("x", real=True)], x + 1, (1.0,)),
        ([x, sp.sin(x)], x + sp.sin(x), (1.0, 5.0)),
        (odd, sum(i * s for i, s in enumerate(odd, 1)) ** 2, tuple(range(7))),
        ([x], sp.Max(x, 0) + sp.Min(x, 1), (np.array([np.nan, 2.0]),)),
        ([x], sp.Piecewise((x, x > 0)), (np.array([-1.0, 1.0]),)),
        ([x], sp.Heaviside(x), (np.array([-1.0, 0.0, 1.0]),)),
    ],
)
def test_a_drop_in(args, expr, values):
    def check(got, wanted):
        if isinstance(wanted, (list, tuple)):
            assert type(got) is type(wanted) and len(got) == len(wanted)
            for pair in zip(got, wanted):
                check(*pair)
        else:
            assert np.shape(got) == np.shape(wanted)
            assert (np.asarray(got).dtype == bool) == (np.asarray(wanted).dtype == bool)
            assert_allclose(got, wanted, rtol=1e-15)

    check(fewop.lambdify(args, expr)(*values), sp.lambdify(args, expr, "numpy")(*values))


def test_sympys_other_arguments():
    function = fewop.lambdify((x, y), x - y, modules=["numpy", math], cse=True, dummify=True)
    assert function(y=1, x=3) == fewop.lambdify(x.free_symbols, sp.binomial(x, 2) - 1)(3) == 2
    function.terminal = True  # as solve_ivp's events have it
    assert fewop.lambdify([A], sp.Trace(A * A))(SQUARE) == 29
    assert fewop.lambdify([A], sp.Determinant(A))(SQUARE) == -2
    double = implemented_function("double", sp.Lambda(z, 2 * z))
    assert fewop.lambdify(x, double(x + 1))(2) == 6


def test_symengine_arguments():
    a, b, time = se.symbols("a b t")
    r = se.Function("r")(time)
    matrix = se.Matrix([[a * r, se.exp(b)], [r.diff(time), se.Rational(1, 4)]])
    function = fewop.lambdify([[a, b], r, r.diff(time)], matrix)
    assert_array_equal(function([2, 0], 3, 4), [[6, 1], [4, 0.25]])
    assert fewop.lambdify(sp.symbols("a b"), a - b)(3, 1) == 2


def test_constant_entries_broadcast():
    function = fewop.lambdify([x], sp.Matrix([[x, 1]]))
    assert_array_equal(function(np.arange(3)), [[[0, 1, 2], [1, 1, 1]]])


def test_out_takes_a_matrix():
    function = fewop.lambdify([[x, y]], sp.Array([y, -x]))
    state = np.array([1.0, 2.0])
    assert function(state, out=state) is state and state.tolist() == [2, -1]
    states = SQUARE.copy()
    assert function(states, out=states).tolist() == [[3, 4], [-1, -2]]
    with pytest.raises(ValueError, match="sequence of 2 items, but has 3"):
        function(np.ones(3))
    with pytest.raises(TypeError, match="must be a sequence"):
        function(1.0)


@pytest.mark.parametrize(
    "number",
    [
        sp.Float(0.1 + 0.2),
        sp.Float(1 / 3),
        sp.Float("1.00000000000000011102230246251565404236316680908203126", 60),
        sp.Float(5e-324),
        sp.Float(1.7976931348623157e308),
        sp.Rational(1, 3),
        sp.Rational(10**400 + 1, 3 * 10**400),
        sp.Rational(2**53 + 1, 2**53 + 3),
        sp.Integer(2**64 + 2**11 + 1),
        -sp.Rational(1, 10**320),
    ],
    ids=lambda number: str(number)[:20],
)
@pytest.mark.parametrize("mode", ["safe", "strict"])
def test_no_digit_is_lost(number, mode):
    exact = sp.Rational(number)
    assert fewop.lambdify(x, number * x, math=mode)(1.0) == float(Fraction(exact.p, exact.q))


@pytest.mark.parametrize(
    "args, expr, keywords, message",
    [
        ([x], x + y, {}, "y is not among the arguments"),
        ([x], sp.zeta(x), {}, r"cannot compile zeta: zeta\(x\)"),
        ([x], sp.I * x, {}, "ImaginaryUnit"),
        ([x], sp.zoo * x, {}, "ComplexInfinity"),
        ([x], se.I * se.Symbol("x"), {}, "I"),
        ([x], sp.Integral(sp.sin(x * t), (t, 0, 1)), {}, "Integral"),
        ([x, y], sp.Sum(x, (k, 0, y)), {}, "Sum"),
        ([t], sp.Function("gamma")(t), {}, r"gamma\(t\) is not among"),
        ([q], q.diff(t), {}, r"Derivative\(q\(t\), t\) is not among"),
        ([x], sp.besselj(sp.S.Half / 2, x), {}, "whole orders"),
        ([B := sp.MatrixSymbol("B", 9, 9)], B.I, {}, "more than 4 rows"),
        ([x, x], x, {}, "twice"),
        ([x], sp.sin(x), {"modules": [{"sin": abs}, "numpy"]}, "given for sin"),
        ([x], x, {"modules": "mpmath"}, "mpmath"),
        ([x], x, {"jacobian": [y]}, "y is not among"),
    ],
)
def test_what_cannot_be_compiled_is_named(args, expr, keywords, message):
    with pytest.raises(ValueError, match=message):
        fewop.lambdify(args, expr, **keywords)


@pytest.mark.parametrize("library, depth", [(sp, 5000), (se, 3000)])
def test_deep_and_shared(library, depth):
    """As a tree, this has 2^depth nodes."""
    unevaluated = {"evaluate": False} if library is sp else {}
    expression, value = library.Symbol("x"), 0.5
    for _ in range(depth):
        sine = library.sin(expression, **unevaluated)
        expression = library.Mul(sine, library.cos(expression, **unevaluated), **unevaluated)
        expression = library.Add(expression, library.Symbol("x"), **unevaluated)
        value = math.sin(value) * math.cos(value) + 0.5
    function = fewop.lambdify([library.Symbol("x")], expression, effort=0)
    assert function(0.5) == pytest.approx(value)
    if library is sp:
        sp.core.cache.clear_cache()


def test_shared_products_stay_small():
    expression = x
    for _ in range(200):
        expression = sp.Mul(expression, expression, evaluate=False)
    assert fewop.lambdify(x, expression)(-1.0) == 1


def test_shared_products_stay_open_to_the_optimizer():
    expanded = sp.expand((x + 2 * y + z) ** 6)
    as_text = fewop.compile(str(expanded)).statistics.after.operations
    assert fewop.lambdify([x, y, z], expanded).statistics.after.operations <= 1.1 * as_text


def test_optimize(tmp_path):
    named = {"f": x * y + x * sp.Symbol("x10"), "m": sp.Matrix([[sp.Symbol("x2"), 1]])}
    kernel = fewop.compile(fewop.optimize(named))
    assert kernel.inputs == ("x", "x2", "x10", "y")
    assert kernel.outputs == ("f", "m[0,0]", "m[0,1]")
    assert kernel(2, 3, 4, 5) == (18, 3, 1)
    assert "normalize" in fewop.explain(x * y + x * z).lower()

    source = fewop.optimize(sp.sin(q) * y, to="c", name="force", inputs=[y, q], jacobian=[q])
    main = "#include <stdio.h>\nint main(void) { double in[] = {2, 0}, out[2]; force(in, out); "
    (tmp_path / "main.c").write_text(source + main + 'printf("%g %g", out[0], out[1]); }')
    subprocess.run(["cc", "main.c", "-lm"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"]) == b"0 2"


a, b = sp.symbols("a b", real=True)
SMOOTH = """sin cos tan cot sec asin acos atan acot sinh cosh tanh sech asinh acosh atanh exp log
    sqrt cbrt Abs erf erfc gamma loggamma""".split()


@pytest.mark.parametrize(
    "expression",
    [getattr(sp, name)(a * b + a) for name in SMOOTH]
    + [a**b, a / b / (a + b), sp.atan2(a, b), sp.besselj(0, a * b), sp.bessely(2, a + b)]
    + [sp.Max(a, b**2, 1), sp.Piecewise((sp.sqrt(a), a > 0), (a * b, True)), a**-3 * b**sp.S.Half],
    ids=str,
)
def test_derivatives_are_sympys(expression):
    function = fewop.lambdify([a, b], expression, jacobian=[a, b])
    compared = 0
    for point in POINTS:
        at = dict(zip((a, b), map(sp.Rational, point)))
        exact = [e.subs(at).n(30) for e in (expression, expression.diff(a), expression.diff(b))]
        if all(number.is_real for number in exact):
            value, gradient = function(*point)
            assert_allclose([value, *gradient], np.array(exact, float), rtol=1e-12)
            compared += 1
    assert compared


@pytest.mark.parametrize("by", [[x], [x, y, z, t]])
@pytest.mark.parametrize("mode", ["safe", "strict", "fast"])
def test_a_branch_not_taken_poisons_no_derivative(by, mode):
    branches = sp.Piecewise((sp.sqrt(x) * y + sp.log(x), x > 0), (x * y, True))
    expression = (branches + sp.sqrt(sp.Max(x, 0))) * z * t
    slopes = fewop.jacobian([x, y, z, t], expression, by, math=mode)
    assert slopes(-1, 2, 1, 1)[0] == 2
    assert_allclose(slopes(np.tile([-1, 0, 4], 20), 2, 1, 1)[0], np.tile([2, 2, 1], 20))


@pytest.mark.parametrize("rows, columns", [(2, 6), (6, 2), (4, 4)])
def test_jacobians_are_sympys(rows, columns):
    variables = sp.symbols(f"v:{columns}")
    radius = sp.sqrt(sum(v**2 for v in variables))
    values = sp.Matrix([sp.sin(i * radius) * variables[i % columns] / t for i in range(rows)])
    point = np.random.default_rng(2).random((columns, 5))
    wanted = np.stack(
        [sp.lambdify([t, variables], values.jacobian(variables))(2, at) for at in point.T], -1
    )
    alone = fewop.jacobian([t, variables], values, variables)
    assert_allclose(alone(2, point), wanted, rtol=1e-12)
    assert_allclose(alone(2, point[:, 0]), wanted[..., 0], rtol=1e-12)
    both = fewop.lambdify([t, variables], values, jacobian=variables)(2, point)
    assert both[0].shape == (rows, 1, 5)
    assert_allclose(both[1], wanted, rtol=1e-12)
