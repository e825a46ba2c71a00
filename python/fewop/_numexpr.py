"""numexpr's expressions in fewop's language. Python parses them; here are their types.

Integers are computed in doubles, so a formula with any also says where one was out of range.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from ._errors import FormulaError
from ._functions import MAXIMUM, MINIMUM

# An operation gives the later of its operands' types.
TYPES = ("bool", "int32", "int64", "float32", "float64")
BOOL, INT32, INT64, FLOAT32, FLOAT64 = range(5)
_LIMITS = {INT32: 2**31, INT64: 2**53}

REDUCTIONS = ("sum", "prod", "min", "max")

_SAME_NAME = "sin cos tan sinh cosh tanh log log2 log10 log1p exp expm1 sqrt floor ceil"
_REAL_FUNCTIONS = {name: name + "({0})" for name in _SAME_NAME.split()}
_REAL_FUNCTIONS |= {f"arc{name}": f"a{name}({{0}})" for name in _SAME_NAME.split()[:6]}
_REAL_FUNCTIONS |= {"arctan2": "atan2({0}, {1})", "fmod": "fmod({0}, {1})", "abs": "abs({0})"}
_DOUBLE_FUNCTIONS = {
    "hypot": "hypot({0}, {1})",
    "nextafter": "nextafter({0}, {1})",
    "copysign": "copysign({0}, {1})",
    "maximum": MAXIMUM,
    "minimum": MINIMUM,
    "trunc": "trunc({0})",
    "real": "({0})",
    "imag": "({0} == {0} ? 0 : 0)",
}
# These leave an integer one.
_WHOLE_FUNCTIONS = {
    "copy": "({0})",
    "ones_like": "({0} == {0} ? 1 : 1)",
    "round": "rint({0})",
    "sign": "sign({0})",
}
_TESTS = {
    "isnan": "({0} != {0})",
    "isinf": "(abs({0}) == inf)",
    "isfinite": "(abs({0}) < inf)",
    "signbit": "(copysign(1, {0}) < 0)",
}
_FUNCTIONS = _REAL_FUNCTIONS | _DOUBLE_FUNCTIONS | _WHOLE_FUNCTIONS | _TESTS
_FUNCTIONS["where"] = "({0} ? {1} : {2})"

_COMPARISONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}


class _Operator(NamedTuple):
    fold: Callable[[Any, Any], Any]
    templates: tuple[str | None, str | None, str | None]  # for bools, integers and floats


_FLOORED = "floor({0}/{1})"
_OPERATORS: dict[type, _Operator] = {
    ast.Add: _Operator(operator.add, ("{0} || {1}", "{0} + {1}", "{0} + {1}")),
    ast.Sub: _Operator(operator.sub, (None, "{0} - {1}", "{0} - {1}")),
    ast.Mult: _Operator(operator.mul, ("{0} && {1}", "{0}*{1}", "{0}*{1}")),
    ast.Div: _Operator(operator.truediv, (None, None, "{0}/{1}")),
    ast.Pow: _Operator(operator.pow, (None, "rint({0}^{1})", "{0}^{1}")),
    ast.FloorDiv: _Operator(operator.floordiv, (None, f"{{1}} ? {_FLOORED} : 0", _FLOORED)),
    ast.Mod: _Operator(operator.mod, (None, "{1} ? mod({0}, {1}) : 0", _FLOORED + "*{1}")),
    ast.LShift: _Operator(operator.lshift, (None, "ldexp({0}, {1})", None)),
    ast.RShift: _Operator(operator.rshift, (None, "floor(ldexp({0}, -{1}))", None)),
    ast.BitAnd: _Operator(operator.and_, ("{0} && {1}", "bitand({0}, {1})", None)),
    ast.BitOr: _Operator(operator.or_, ("{0} || {1}", "bitor({0}, {1})", None)),
    ast.BitXor: _Operator(operator.xor, ("{0} != {1}", "bitxor({0}, {1})", None)),
}
_SUMS, _PRODUCTS = (ast.Add, ast.Sub), (ast.Mult, ast.Div)


class Expression:
    """Parsed, and not yet typed."""

    def __init__(self, text: str) -> None:
        self._text = text
        try:  # in parentheses, so that it may be indented and go on over several lines
            tree = ast.parse(f"(\n{text}\n)", mode="eval").body
        except SyntaxError as error:
            line = min(max((error.lineno or 0) - 1, 1), text.count("\n") + 1)
            raise FormulaError(error.msg, line, error.offset or 1) from None
        if tree.lineno == 1:  # it took our parenthesis for its own, as in "a) + (b" or "a, b"
            raise FormulaError("expected one whole expression", 1, 1)
        self.reduction: tuple[str, int | None] | None = None
        if isinstance(tree, ast.Call) and getattr(tree.func, "id", "") in REDUCTIONS:
            tree = self._read_reduction(tree)
        self.tree = tree
        nodes = list(ast.walk(tree))
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        # Operands first, since ast.walk goes by levels.
        self.nodes = [n for n in reversed(nodes) if isinstance(n, ast.expr) and n not in functions]
        self.names = sorted({node.id for node in self.nodes if isinstance(node, ast.Name)})

    def _read_reduction(self, call: Any) -> ast.expr:
        axes = call.args[1:] + [keyword.value for keyword in call.keywords if keyword.arg == "axis"]
        axis = getattr(axes[0], "value", "") if axes else None
        is_well_formed = len(axes) <= 1 and len(call.args) + len(call.keywords) == 1 + len(axes)
        if not (call.args and is_well_formed and (axis is None or isinstance(axis, int))):
            self.fail(call, f"{call.func.id} takes an expression and, if need be, an axis")
        self.reduction = (call.func.id, axis)
        operand: ast.expr = call.args[0]
        return operand

    def fail(self, node: ast.expr, message: str) -> NoReturn:
        lines = self._text.splitlines() or [""]
        line = min(max(node.lineno - 1, 1), len(lines))
        before = lines[line - 1].encode()[: node.col_offset].decode(errors="ignore")
        raise FormulaError(message, line, len(before) + 1)


class _Value(NamedTuple):
    text: str  # binds as tightly as a name
    type: int
    constant: Any = None
    bare: str | None = None  # the text of a sum, product or power without its parentheses


def _constant(value: Any) -> _Value:
    if isinstance(value, int) and abs(value) < 2**63:
        kind = BOOL if isinstance(value, bool) else INT32 if -(2**31) <= value < 2**31 else INT64
        return _Value(f"({value:d})" if value < 0 else f"{value:d}", kind, value)
    text = repr(float(value))
    return _Value(f"({text})" if text[0] == "-" else text, FLOAT64, value)


def _is_multiplied_out(exponent: Any) -> bool:
    """numexpr turns these powers into products and roots, which keep the base's type."""
    return exponent is not None and abs(exponent) <= 50 and 2 * exponent % 1 == 0


class Translation:
    """`text` has the output `result`, and then `wrong` if `is_checked`."""

    def __init__(self, expression: Expression, types: Mapping[str, int]) -> None:
        self._fail = expression.fail
        self._types = types
        self._inputs = {name: f"x{i}" for i, name in enumerate(expression.names)}
        self._lines = [f"input {', '.join(self._inputs.values())}"] if self._inputs else []
        self._faults: dict[str, None] = {}
        self._values: dict[ast.expr, _Value] = {}
        for node in expression.nodes:
            self._values[node] = self._translate(node)
        result = self._values[expression.tree]
        self._require_exact(result.type, [result])
        self._lines.append(f"result = {result.bare or result.text}")
        if self._faults:
            self._lines.append(f"wrong = {' || '.join(self._faults)}")
        self.text = ";\n".join(self._lines)
        self.type = result.type
        self.is_checked = bool(self._faults)
        values = self._values.values()
        self.is_single = any(value.type == FLOAT32 for value in values) and all(
            value.type in (BOOL, FLOAT32)
            or value.type == INT32
            and abs(value.constant or 0) < 2**24
            and value.constant is not None
            for value in values
        )

    def _named(self, value: _Value) -> _Value:
        if value.constant is not None or value.text.isidentifier():
            return value
        name = f"t{len(self._lines)}"
        self._lines.append(f"let {name} = {value.text}")
        return _Value(name, value.type)

    def _apply(self, template: str, operands: Sequence[_Value]) -> str:
        repeats = any(template.count(f"{{{i}}}") > 1 for i in range(len(operands)))
        return template.format(*[(self._named(v) if repeats else v).text for v in operands])

    def _require_within(self, value: _Value, limit: int) -> _Value:
        value = self._named(value)
        if value.constant is None or not -limit <= value.constant < limit:
            low = "<" if limit < _LIMITS[INT64] else "<="
            self._faults[f"{value.text} {low} -{limit} || {value.text} >= {limit}"] = None
        return value

    def _require_exact(self, kind: int, operands: Sequence[_Value]) -> None:
        """An int64 that an operation on integers reads must have fitted a double."""
        for operand in operands:
            if kind == INT64 == operand.type and operand.bare is None:
                self._require_within(operand, _LIMITS[INT64])

    def _translate(self, node: ast.expr) -> _Value:
        if isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
            return self._fold(node, lambda: node.value)
        if isinstance(node, ast.Name):
            return _Value(self._inputs[node.id], self._types[node.id])
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return self._binary(node)
        if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
            return self._unary(node)
        if isinstance(node, ast.Compare) and type(node.ops[0]) in _COMPARISONS:
            return self._compare(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            return self._call(node, node.func.id)
        if isinstance(node, (ast.BoolOp, ast.UnaryOp)):
            self._fail(node, "write &, | and ~ in place of and, or and not")
        self._fail(node, f"fewop cannot evaluate {ast.unparse(node)}")

    def _fold(self, node: ast.expr, compute: Callable[[], Any]) -> _Value:
        try:
            return _constant(compute())
        except (ArithmeticError, TypeError, ValueError) as error:
            self._fail(node, f"cannot compute {ast.unparse(node)}: {error}")

    def _unary(self, node: ast.UnaryOp) -> _Value:
        value = self._values[node.operand]
        if isinstance(node.op, ast.UAdd):
            return value
        if isinstance(node.op, ast.Invert) and value.type == BOOL:
            return _Value(f"(!{value.text})", BOOL)
        if isinstance(node.op, ast.Invert) and value.type >= FLOAT32:
            self._fail(node, f"~ does not take {TYPES[value.type]}")
        offset = int(isinstance(node.op, ast.Invert))
        if value.constant is not None:
            return _constant(-value.constant - offset if offset else -value.constant)
        if value.type == BOOL:
            self._fail(node, "- does not take bool: write ~")
        negated = _Value(f"(-{value.text}{' - 1' * offset})", value.type)
        self._require_exact(value.type, [value])
        return self._checked(negated)

    def _checked(self, value: _Value) -> _Value:
        if value.type not in _LIMITS:
            return value
        value = self._require_within(value, _LIMITS[value.type])
        return value._replace(bare=value.text)

    def _binary(self, node: ast.BinOp) -> _Value:
        left, right, op = self._values[node.left], self._values[node.right], node.op
        fold, templates = _OPERATORS[type(op)]
        grows = isinstance(op, (ast.Pow, ast.LShift))
        if left.constant is not None and right.constant is not None:
            base = float(left.constant) if grows and right.constant > 1024 else left.constant
            return self._fold(node, lambda: fold(base, right.constant))
        kind = max(left.type, right.type)
        if kind < FLOAT32 and isinstance(op, ast.Div):
            kind = FLOAT64
        if isinstance(op, ast.Pow) and _is_multiplied_out(right.constant):
            if left.type == BOOL and right.constant > 0 and right.constant % 1 == 0:
                return left
            is_whole = right.constant >= 0 and right.constant % 1 == 0
            if left.type >= FLOAT32 or left.type > BOOL and is_whole:
                kind = left.type
        template = templates[(kind >= INT32) + (kind >= FLOAT32)]
        if template is None:
            self._fail(node, f"{ast.unparse(node)}: the operator does not take {TYPES[kind]}")
        if kind >= FLOAT32 and isinstance(op, (*_SUMS, *_PRODUCTS, ast.Pow)):
            bare = template.format(_side(node, node.left, left), _side(node, node.right, right))
            return _Value(f"({bare})", kind, bare=bare)
        if kind >= FLOAT32 and isinstance(op, ast.Mod):  # a name keeps the multiple unfused
            left = self._named(left)
            multiple = self._named(_Value(self._apply(template, [left, right]), kind))
            return _Value(f"({left.text} - {multiple.text})", kind)
        if kind in _LIMITS:
            left, right = self._check_integers(node, kind, left, right)
        return self._checked(_Value(f"({self._apply(template, [left, right])})", kind))

    def _check_integers(self, node: ast.BinOp, kind: int, *operands: _Value) -> list[_Value]:
        left, right = map(self._named, operands)
        self._require_exact(kind, [left, right])
        if isinstance(node.op, (ast.BitAnd, ast.BitOr, ast.BitXor)):
            return [self._require_within(value, _LIMITS[INT32]) for value in (left, right)]
        if isinstance(node.op, (ast.Pow, ast.LShift, ast.RShift)):
            if right.constant is None:
                self._faults[f"{right.text} < 0"] = None
            elif right.constant < 0:
                self._fail(node, "an integer cannot take a negative power or shift")
        if isinstance(node.op, ast.Pow) and right.constant is None:  # pow may be 1 ULP off
            self._faults[f"abs({left.text}^{right.text}) >= {2**50}"] = None
        return [left, right]

    def _compare(self, node: ast.Compare) -> _Value:
        if len(node.ops) > 1:
            self._fail(node, "write (a < b) & (b < c) in place of a < b < c")
        sides = [self._values[node.left], self._values[node.comparators[0]]]
        # Rounding keeps an integer on its side of a small constant.
        if not any(side.constant is not None and abs(side.constant) < 2**52 for side in sides):
            self._require_exact(max(side.type for side in sides), sides)
        return _Value(f"({sides[0].text} {_COMPARISONS[type(node.ops[0])]} {sides[1].text})", BOOL)

    def _call(self, node: ast.Call, name: str) -> _Value:
        if name in REDUCTIONS:
            self._fail(node, f"{name} is a reduction, which must be the outermost operation")
        if name not in _FUNCTIONS:
            self._fail(node, f"fewop has no function {name!r}")
        template = _FUNCTIONS[name]
        count = sum(f"{{{i}}}" in template for i in range(3))
        if len(node.args) != count or node.keywords:
            self._fail(node, f"{name} takes {count} argument{'s' * (count > 1)}")
        operands = [self._values[argument] for argument in node.args]
        kind = max(operand.type for operand in operands)
        if name == "where" and operands[0].type != BOOL:
            self._fail(node, "the condition of where must be of type bool")
        if name in _TESTS:
            kind = BOOL
        elif kind in _LIMITS and name != "where" and name not in _WHOLE_FUNCTIONS:
            kind = FLOAT64
        elif name in _DOUBLE_FUNCTIONS or kind not in _LIMITS and name in ("round", "sign"):
            kind = FLOAT64
        elif kind == BOOL and name not in ("where", "copy", "ones_like"):
            kind = FLOAT32
        self._require_exact(kind, operands)
        return _Value(self._apply(template, operands), kind)


def _side(parent: ast.BinOp, child: ast.expr, value: _Value) -> str:
    """An operand's text, in parentheses only where the writer had them or needed them."""
    if value.bare is None or not isinstance(child, ast.BinOp):
        return value.text
    if child is parent.left:
        is_bare = (child.lineno, child.col_offset) == (parent.lineno, parent.col_offset)
    else:
        is_bare = (child.end_lineno, child.end_col_offset) == (
            parent.end_lineno,
            parent.end_col_offset,
        )
    return value.bare if is_bare else value.text
