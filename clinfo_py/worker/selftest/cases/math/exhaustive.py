"""The search of all 2^32 inputs of each one-argument float function, for --exhaustive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from ...case import Case, Skipped, read_kernel
from ...expressions import ExpressionCase, Measured, statement
from ...scalars import DOUBLE, FLOAT
from ...target import Target
from .elementwise import TypedFunction
from .functions import FUNCTIONS
from .row import Function, Result


@dataclass(frozen=True, kw_only=True)
class SearchCase(Case):
    """The kernel `search_<number>`, which searches one function."""

    function: TypedFunction
    number: int

    def at(self, bits: Sequence[int]) -> ExpressionCase:
        """Return the ordinary case that tries the function on the inputs with these bits."""
        typed, inputs = self.function, np.array(bits, np.uint32).view(np.float32)
        return ExpressionCase(
            name=self.name,
            forms=lambda: typed.forms([inputs], [1]),
            options=self.options,
            measured=Measured(typed.function.title, FLOAT, typed.limit),
        )


def cases(target: Target) -> Iterator[Case | Skipped]:
    for number, function in enumerate(FUNCTIONS):
        typed = TypedFunction(target, function, FLOAT)
        if function.operands != "f" or function.result is Result.TRUTH or function.searched is None:
            continue
        name = f"all inputs of {function.title} on float"
        if typed.limit == inf:
            yield Skipped(name, "has no limit to search against")
        elif function.option and not target.has_fp(FLOAT, function.option[0]):
            yield Skipped(name, f"needs {function.option[0]}")
        else:
            yield SearchCase(
                name=name,
                source=_source(number, typed),
                common=(read_kernel("search"),),
                options=function.option[1] if function.option else "",
                needs=DOUBLE.needs,
                cost=0,
                function=typed,
                number=number,
            )


def _body(function: Function, code: str, scalar: str) -> str:
    result = "int" if function.result is Result.INT else scalar
    return f"{{ {result} result, *r = &result; {statement(code, T=scalar, I='int')} return result; }}"


def _source(number: int, typed: TypedFunction) -> str:
    function = typed.function
    flags = ", ".join(str(int(each)) for each in (not typed.limit, typed.flushes, function.signed_zeros))
    return (
        f"double single_{number}(float a) {_body(function, function.code, 'float')}\n"
        f"double double_{number}(double a) {_body(function, function.in_double or function.code, 'double')}\n"
        f"SEARCH({number}, {function.searched}, {flags})\n"
    )
