"""Lists of small formulas: the public ones, or generated ones in their place."""

from __future__ import annotations

import ast
import math
import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .cases import WrongValue
from .plan import plan

VARIABLES = dict(a=1.1, b=2.2, c=3.3, x=2.123456, y=3.123456, z=4.123456, w=5.123456)
CONSTANTS = {"e": math.e, "pi": math.pi}
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "-", ast.UAdd: "+"}
UFUNCS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}


@dataclass
class Expression:
    text: str

    @cached_property
    def _tree(self) -> ast.expr:
        return ast.parse(self.text.replace("^", "**"), mode="eval").body

    @property
    def in_c(self) -> str:
        return _in_c(self._tree)

    @cached_property
    def _reference(self) -> tuple[float, float]:
        """The value, and how far off a result may be: the wider type shows the conditioning."""
        with np.errstate(all="ignore"):
            narrow, wide = (float(_value(self._tree, t)) for t in (np.float64, np.longdouble))
        return narrow, 1e-10 * max(1, abs(narrow)) + 1e3 * abs(narrow - wide)

    def check(self, result: np.ndarray) -> None:
        got, (wanted, allowed) = float(result.flat[0]), self._reference
        if abs(got - wanted) <= allowed or not (math.isfinite(got) or math.isfinite(wanted)):
            return
        raise WrongValue(f"{got}, not {wanted}")


def _in_c(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=int() | float() as number):
            return repr(float(number))
        case ast.Name(id=name):
            return repr(CONSTANTS[name]) if name in CONSTANTS else f"in[{[*VARIABLES].index(name)}]"
        case ast.BinOp(base, ast.Pow(), power):
            # A C programmer would multiply such a power out, as fewop does.
            whole = ast.unparse(power).lstrip("+-").isdigit()
            return f"{'__builtin_powi' if whole else 'pow'}({_in_c(base)}, {_in_c(power)})"
        case ast.BinOp(left, operator, right):
            return f"({_in_c(left)} {OPERATORS[type(operator)]} {_in_c(right)})"
        case ast.UnaryOp(sign, operand):
            return f"({OPERATORS[type(sign)]}{_in_c(operand)})"
        case ast.Compare(left, [ast.Lt()], [right]):
            return f"(double)({_in_c(left)} < {_in_c(right)})"
        case ast.Call(ast.Name(id=name), [argument]):
            return f"{'fabs' if name == 'abs' else name}({_in_c(argument)})"
    raise ValueError(f"cannot read {ast.unparse(node)}")


def _value(node: ast.expr, real: type) -> np.floating:
    match node:
        case ast.Constant(value=number):
            return real(number)
        case ast.Name(id=name):
            return real((VARIABLES | CONSTANTS)[name])
        case ast.BinOp(left, operator, right):
            return UFUNCS[type(operator)](_value(left, real), _value(right, real))
        case ast.UnaryOp(sign, operand):
            return UFUNCS[type(sign)](_value(operand, real))
        case ast.Compare(left, [ast.Lt()], [right]):
            return real(_value(left, real) < _value(right, real))
        case ast.Call(ast.Name(id=name), [argument]):
            return getattr(np, name)(_value(argument, real))
    raise ValueError(f"cannot read {ast.unparse(node)}")


def _random_text(draw: random.Random, size: int, functions: list[str]) -> str:
    if size == 0:
        return draw.choice([*VARIABLES, *CONSTANTS, f"{draw.uniform(0.1, 4):.2f}"])
    if functions and draw.random() < 0.2:
        return f"{draw.choice(functions)}({_random_text(draw, size - 1, functions)})"
    left = draw.randrange(size)
    sides = [_random_text(draw, part, functions) for part in (left, size - 1 - left)]
    return f"({draw.choice('+-*/').join(sides)})"


def _generated() -> dict[str, list[str]]:
    draw = random.Random(1)
    kinds = {"without_functions": [], "with_functions": ["sin", "cos", "tan"]}
    return {
        f"generated_random_{kind}": [_random_text(draw, 1 + i // 6, functions) for i in range(240)]
        for kind, functions in kinds.items()
    }


def load() -> dict[str, list[Expression]]:
    """The chosen lists, by name."""
    if plan.public is None:
        lists = _generated()
    else:
        paths = sorted(plan.public.glob("bench_expr*.txt"))
        lists = {path.stem: path.read_text("latin-1").splitlines() for path in paths}
        if not lists:
            raise SystemExit(f"bench: {plan.public} has no bench_expr*.txt")
    return {
        name: [Expression(line) for line in map(str.strip, lines) if line and line[0] != "#"]
        for name, lines in lists.items()
        if plan.wants_case(name)
    }
