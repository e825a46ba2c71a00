"""fewop rewrites a formula to take fewer operations, then compiles it or prints it.

f = fewop.lambdify([x, y], expression)      # in place of sympy.lambdify
fewop.evaluate("a*b + c")                   # in place of numexpr.evaluate
kernel = fewop.compile("f = x*y + sin(x)")  # from text, in any of fewop's dialects
print(fewop.optimize(expression, to="c"))
"""

from ._core import version as __version__
from ._errors import FormulaError
from ._evaluate import evaluate
from ._kernel import Cost, Kernel, Statistics
from ._lambdify import jacobian, lambdify
from ._text import compile, explain, optimize

__all__ = [
    "Cost",
    "FormulaError",
    "Kernel",
    "Statistics",
    "__version__",
    "compile",
    "evaluate",
    "explain",
    "jacobian",
    "lambdify",
    "optimize",
]
