"""SymPy's and SymEngine's functions in fewop's language, by the names of their classes."""

from collections.abc import Callable, Sequence
from typing import Any

from ._errors import FormulaError

# Gives a template for str.format, which must bind as tightly as a name, and its operands. Only the
# first three may stand in it twice.
Template = Callable[[Any], tuple[str, Sequence[Any]]]

# As NumPy's maximum and minimum, which keep a NaN where C's skip it.
MAXIMUM = "({0} <= {1} || {1} != {1} ? {1} : {0})"
MINIMUM = "({0} >= {1} || {1} != {1} ? {1} : {0})"

_LARGEST_INVERSE = 4

_SAME_NAME = """sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp erf erfc sign floor
    expm1 log1p exp2 log2 log10""".split()

_FIXED = {name: name + "({0})" for name in _SAME_NAME} | {
    "Abs": "abs({0})",
    "ceiling": "ceil({0})",
    "frac": "({0} - floor({0}))",
    "Mod": "mod({0}, {1})",
    "Rem": "fmod({0}, {1})",
    "Sqrt": "sqrt({0})",
    "Cbrt": "cbrt({0})",
    "hypot": "hypot({0}, {1})",
    "fma": "fma({0}, {1}, {2})",
    "atan2": "atan2({0}, {1})",
    "gamma": "tgamma({0})",
    "loggamma": "lgamma({0})",
    "factorial": "tgamma({0} + 1)",
    "cot": "(1/tan({0}))",
    "sec": "(1/cos({0}))",
    "csc": "(1/sin({0}))",
    "coth": "(1/tanh({0}))",
    "sech": "(1/cosh({0}))",
    "csch": "(1/sinh({0}))",
    "acot": "atan(1/({0}))",
    "asec": "acos(1/({0}))",
    "acsc": "asin(1/({0}))",
    "acoth": "atanh(1/({0}))",
    "asech": "acosh(1/({0}))",
    "acsch": "asinh(1/({0}))",
    "sinc": "({0} == 0 ? 1 : sin({0})/({0}))",
    "cosm1": "(-2*sin({0}/2)^2)",
    "Heaviside": "({0} < 0 ? 0 : {0} == 0 ? {1} : {0} > 0 ? 1 : nan)",
    "KroneckerDelta": "({0} == {1})",
    "re": "({0})",
    "im": "({0} == {0} ? 0 : nan)",
    "arg": "atan2(0, {0})",
    "conjugate": "({0})",
    "UnevaluatedExpr": "({0})",
    "StrictLessThan": "({0} < {1})",
    "LessThan": "({0} <= {1})",
    "StrictGreaterThan": "({0} > {1})",
    "GreaterThan": "({0} >= {1})",
    "Equality": "({0} == {1})",
    "Unequality": "({0} != {1})",
    "Not": "(!({0}))",
    "Implies": "(!({0}) || {1})",
    "ITE": "({0} ? {1} : {2})",
    "BooleanTrue": "1",
    "BooleanFalse": "0",
    "Pi": "pi",
}


def _fixed(template: str) -> Template:
    return lambda call: (template, call.args)


def _joined(separator: str, item: str = "{}") -> Template:
    def template(call: Any) -> tuple[str, Sequence[Any]]:
        operands = call.args
        items = (item.format(f"{{{i}}}") for i in range(len(operands)))
        return f"({separator.join(items)})", operands

    return template


class _Pair:
    """Two operands of a Max or a Min that has more."""

    def __init__(self, template: str, first: Any, second: Any) -> None:
        self.template = template
        self.args = (first, second)


def _extremum(template: str) -> Template:
    def pairwise(call: Any) -> tuple[str, Sequence[Any]]:
        # A number goes second, where its test for NaN folds away and a tie falls to it.
        first, *rest = sorted(call.args, key=lambda operand: bool(operand.is_Number))
        for operand in rest:
            first = _Pair(template, first, operand)
        return "", [first]

    return pairwise


def _piecewise(call: Any) -> tuple[str, Sequence[Any]]:
    operands = call.args
    if type(operands[0]).__name__ == "ExprCondPair":  # SymEngine's list is flat already
        operands = [item for pair in operands for item in pair.args]
    branches = "".join(f"{{{i + 1}}} ? {{{i}}} : " for i in range(0, len(operands), 2))
    if type(operands[-1]).__name__ == "BooleanTrue":
        branches = branches.removesuffix(f"{{{len(operands) - 1}}} ? {{{len(operands) - 2}}} : ")
        return f"({branches}{{{len(operands) - 2}}})", operands[:-1]
    return f"({branches}nan)", operands


def _logarithm(call: Any) -> tuple[str, Sequence[Any]]:
    return "log({0})" if len(call.args) == 1 else "(log({0})/log({1}))", call.args


def _bessel(name: str) -> Template:
    def template(call: Any) -> tuple[str, Sequence[Any]]:
        if not call.args[0].is_integer:
            raise FormulaError(f"fewop has {type(call).__name__} only of whole orders: {call}")
        return name + "({0}, {1})", call.args

    return template


TEMPLATES: dict[str, Template] = {name: _fixed(template) for name, template in _FIXED.items()} | {
    "And": _joined(" && "),
    "Or": _joined(" || "),
    "Xor": _joined(" != ", "({} != 0)"),
    "Max": _extremum(MAXIMUM),
    "Min": _extremum(MINIMUM),
    "_Pair": lambda pair: (pair.template, pair.args),
    "Piecewise": _piecewise,
    "log": _logarithm,
    "besselj": _bessel("jn"),
    "bessely": _bessel("yn"),
}


def _unroll(series: Any) -> Any:
    """Term by term: a closed form might round quite differently."""
    import sympy

    *inner, (index, low, high) = series.limits
    if not (low.is_Integer and high.is_Integer and 0 <= high - low + 1 <= 1_000_000):
        return series
    body = series.func(series.function, *inner) if inner else series.function
    terms = [body.subs(index, value) for value in range(low, high + 1)]
    join = sympy.Add if isinstance(series, sympy.Sum) else sympy.Mul
    return sympy.UnevaluatedExpr(join(*terms))


def _refuse_large_inverses(expression: Any) -> None:
    """Written out, they grow as a factorial, and elimination would need pivots."""
    import sympy

    for part in expression.atoms(sympy.MatPow, sympy.Determinant):
        inverts = isinstance(part, sympy.Determinant) or not part.exp.is_nonnegative
        if inverts and part.args[0].rows > _LARGEST_INVERSE:
            raise FormulaError(f"fewop cannot compile {part} for more than {_LARGEST_INVERSE} rows")


def explicit_matrix(matrix: Any) -> Any:
    """A matrix expression, with its inverses by cofactors."""
    import sympy

    _refuse_large_inverses(matrix)
    inverses = {part: _inverse(part.arg) for part in matrix.atoms(sympy.Inverse)}
    return matrix.xreplace(inverses).as_explicit()


def _inverse(matrix: Any) -> Any:
    explicit = explicit_matrix(matrix)
    return explicit.adjugate(method="laplace") / explicit.det(method="laplace")


def _explicit(expression: Any) -> Any:
    _refuse_large_inverses(expression)
    matrix, *rest = expression.args
    if type(expression).__name__ == "Determinant":
        return explicit_matrix(matrix).det(method="laplace")
    return expression.func(explicit_matrix(matrix), *rest).doit()


# Each gives another expression of the same value, or its argument if there is none.
EXPANSIONS: dict[str, Callable[[Any], Any]] = {
    "bool": int,
    "Sum": _unroll,
    "Product": _unroll,
    "binomial": lambda call: call.expand(func=True),
    "Poly": lambda polynomial: polynomial.as_expr(),
    "Contains": lambda test: test.args[1].as_relational(test.args[0]),
    "Nand": lambda test: test.to_nnf(),
    "Equivalent": lambda test: test.to_nnf(),
    "SingularityFunction": lambda call: call.rewrite("Piecewise"),
    "MatrixElement": _explicit,
    "Trace": _explicit,
    "Determinant": _explicit,
}
