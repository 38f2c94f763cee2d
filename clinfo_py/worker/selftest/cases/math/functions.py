"""The table of floating-point operators and builtins that work on each lane alone.

The limits are those of the OpenCL C specification, in its section "Relative Error as ULPs".
"""

import operator
from collections.abc import Iterator
from dataclasses import replace
from math import inf

import gmpy2 as mp

from ...precise import Reference
from ...scalars import FLOAT
from . import domains
from . import references as own
from .row import COSTLY, EXACT, LONG, Function, Limits, Result, ulp

ANY, REDUCED = ulp(inf, inf, inf), ulp(8192)
DIVISION, SQUARE_ROOT = Limits(2.5, 0, 1, 3, 1), Limits(3, 0, 1.5, 4, 1.5)
EXPONENTIAL, POWER = ulp(3, embedded=4), ulp(16, 4, 5)


def _one(
    name: str, reference: Reference, limits: Limits = EXACT, span: tuple[float, float] = (-8, 8)
) -> Function:
    return Function(f"{name}(a)", reference, limits, span=span, cost=40 if limits is EXACT else LONG)


def _two(name: str, reference: Reference, limits: Limits = EXACT) -> Function:
    return Function(f"{name}(a, b)", reference, limits, "ff", cost=60 if limits is EXACT else COSTLY)


def _with_second_result(
    first: Function, second: Reference, result: Result, read: str = "e"
) -> Iterator[Function]:
    """Yield the rows of a function that also stores a result, in private or in global memory."""
    call = first.code.removesuffix(")")
    declaration = "{I} e;" if result is Result.INT else "{T} e;"
    yield replace(first, code=f"{declaration} *r = {call}, &e);", name=f"{call}, &e)")
    limits = first.limits if result is Result.FLOAT else EXACT
    searched = None if first.limits is ANY else first.searched
    stored = replace(first, reference=second, result=result, limits=limits, searched=searched, in_double="")
    yield replace(
        stored, code=f"{declaration} {call}, &e); *r = {read};", name=f"e of {call}, &e)", widths=(1, 3, 8)
    )
    code = f"{call}, r);" + (f" {declaration} e = *r; *r = {read};" if read != "e" else "")
    yield replace(stored, code=code, name=f"global e of {call}, &e)", searched=None, widths=(2, 4))


def _with_scalars(function: Function, *scalars: int) -> Iterator[Function]:
    yield function
    yield replace(function, scalars=scalars)


def _test(code: str, reference: Reference, operands: str = "ff") -> Function:
    return Function(code, reference, operands=operands, result=Result.TRUTH, cost=25)


def _reduced(function: Function, name: str = "") -> Iterator[Function]:
    """Yield the half_ and native_ variants of a function. Nothing is promised of the native one's results."""
    call = name or function.code
    variant = replace(function, types=(FLOAT,), may_flush=True, name="", in_double=function.code)
    yield replace(variant, code=f"half_{call}", limits=REDUCED)
    yield replace(
        variant,
        code=f"native_{call}",
        limits=ANY,
        domain=domains.ordinary,
        prescribed=None,
        signed_zeros=False,
        widths=(1, 4),
    )


UNIT, WIDE, POSITIVE = (-1, 1), (-110, 110), (0, 4)

SIN = replace(_one("sin", mp.sin, ulp(4, 2, 2)), cost=COSTLY)
COS = replace(_one("cos", mp.cos, ulp(4, 2, 2)), prescribed=domains.at_zero, cost=COSTLY)
TAN = replace(_one("tan", mp.tan, ulp(5, 2.5)), cost=COSTLY)
LGAMMA = replace(_one("lgamma", own.lgamma, ANY), widths=(1, 2, 3, 4), cost=COSTLY)
SQRT = _one("sqrt", mp.sqrt, SQUARE_ROOT, POSITIVE)
RSQRT = replace(
    _one("rsqrt", lambda a: 1 / mp.sqrt(a), ulp(2, 1, 1, embedded=4), POSITIVE),
    domain=domains.not_negative_zero,
    searched="bits != 0x80000000",
)
DIVIDE = Function("a / b", operator.truediv, DIVISION, "ff", basic=True, cost=40)
RECIPROCAL = Function("({T})1 / a", lambda a: 1 / a, DIVISION, name="1 / a", basic=True, cost=40)
POWR = replace(_two("powr", own.powr, POWER), prescribed=domains.exact_powers, span=(0, 12))
LOGARITHMS = [_one(each.__name__, each, EXPONENTIAL, POSITIVE) for each in (mp.log, mp.log2, mp.log10)]
EXPONENTIALS = [
    replace(_one("exp", mp.exp, EXPONENTIAL, WIDE), prescribed=domains.at_zero),
    replace(_one("exp2", mp.exp2, EXPONENTIAL, (-160, 160)), prescribed=domains.at_zero),
    _one("exp10", mp.exp10, EXPONENTIAL, (-48, 48)),
]
CORRECT_ROUNDING = ("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", "-cl-fp32-correctly-rounded-divide-sqrt")
COMPARISONS = {
    "==": ("isequal", operator.eq),
    "!=": ("isnotequal", operator.ne),
    ">": ("isgreater", operator.gt),
    ">=": ("isgreaterequal", operator.ge),
    "<": ("isless", operator.lt),
    "<=": ("islessequal", operator.le),
}

OPERATORS = (
    Function("a + b", operator.add, operands="ff", basic=True, cost=25),
    Function("a - b", operator.sub, operands="ff", basic=True, cost=25),
    Function("a * b", operator.mul, operands="ff", basic=True, cost=25),
    Function("-a", operator.neg, cost=25),
    DIVIDE,
    RECIPROCAL,
    *(
        replace(
            each, limits=EXACT, types=(FLOAT,), option=CORRECT_ROUNDING, name=f"correctly rounded {each.code}"
        )
        for each in (DIVIDE, SQRT)
    ),
    *(_test(f"a {symbol} b", test) for symbol, (_, test) in COMPARISONS.items()),
)

MATH = (
    _one("acos", mp.acos, ulp(4), UNIT),
    _one("acosh", mp.acosh, ulp(4), (1, 4)),
    _one("acospi", lambda a: mp.acos(a) / mp.const_pi(), ulp(5), UNIT),
    _one("asin", mp.asin, ulp(4), UNIT),
    _one("asinh", mp.asinh, ulp(4)),
    _one("asinpi", lambda a: mp.asin(a) / mp.const_pi(), ulp(5), UNIT),
    _one("atan", mp.atan, ulp(5)),
    _one("atanh", mp.atanh, ulp(5), UNIT),
    replace(_one("atanpi", lambda a: mp.atan(a) / mp.const_pi(), ulp(5)), prescribed=domains.at_infinity),
    _two("atan2", mp.atan2, ulp(6)),
    replace(
        _two("atan2pi", lambda a, b: mp.atan2(a, b) / mp.const_pi(), ulp(6)), prescribed=domains.on_an_axis
    ),
    _one("cbrt", mp.cbrt, ulp(2, 2, 2, embedded=4)),
    _one("ceil", mp.rint_ceil),
    replace(_two("copysign", mp.copy_sign), domain=domains.has_sign),
    COS,
    replace(_one("cosh", mp.cosh, ulp(4), WIDE), prescribed=domains.at_zero),
    replace(_one("cospi", own.cospi, ulp(4, 2, 2)), prescribed=domains.at_zero),
    replace(_one("erf", mp.erf, ulp(16, 4, 4), (-4, 4)), prescribed=domains.at_infinity),
    replace(_one("erfc", mp.erfc, ulp(16, 4, 4), (-4, 12)), prescribed=domains.at_infinity),
    *EXPONENTIALS,
    replace(_one("expm1", mp.expm1, EXPONENTIAL), prescribed=domains.at_infinity),
    _one("fabs", abs),
    replace(_two("fdim", own.fdim), basic=True),
    _one("floor", mp.rint_floor),
    Function("fma(a, b, c)", mp.fma, operands="fff", basic=True),
    *_with_scalars(replace(_two("fmax", mp.maxnum), signed_zeros=False), 1),
    *_with_scalars(replace(_two("fmin", mp.minnum), signed_zeros=False), 1),
    replace(_two("fmod", mp.fmod), cost=COSTLY),
    *_with_second_result(
        replace(
            _one("fract", own.fract),
            basic=True,
            in_double="double e = fract(a, r); *r = e > 0x1.fffffep-1 ? 0x1.fffffep-1 : e;",
        ),
        mp.rint_floor,
        Result.FLOAT,
    ),
    *_with_second_result(_one("frexp", own.frexp), own.frexp_exponent, Result.INT),
    _two("hypot", mp.hypot, ulp(4)),
    replace(_one("ilogb", own.ilogb), result=Result.INT, searched="a != 0 && !isnan(a)"),
    *_with_scalars(Function("ldexp(a, b)", own.ldexp, operands="fi", basic=True), 1),
    LGAMMA,
    *_with_second_result(replace(LGAMMA, code="lgamma_r(a)"), own.lgamma_sign, Result.INT),
    *LOGARITHMS,
    _one("log1p", mp.log1p, ulp(2, embedded=4), (-1, 2)),
    _one("logb", own.logb),
    Function(
        "mad(a, b, c)",
        mp.fma,
        Limits(0, inf, inf, inf, inf),
        "fff",
        domain=domains.moderate,
        alternative=lambda a, b, c: a * b + c,
        signed_zeros=False,
        cost=25,
    ),
    replace(_two("maxmag", own.maxmag), signed_zeros=False, since=(1, 1)),
    replace(_two("minmag", own.minmag), signed_zeros=False, since=(1, 1)),
    *_with_second_result(_one("modf", own.modf), mp.rint_trunc, Result.FLOAT),
    Function("nan(as_{U}(a))", lambda a: mp.nan(), name="nan(a)", searched=None, cost=25),
    replace(_two("nextafter", own.nextafter), flushed_domain=domains.well_above_subnormal),
    replace(_two("pow", operator.pow, POWER), prescribed=domains.exact_powers, span=(-4, 12)),
    Function(
        "pown(a, b)",
        lambda a, b: a ** mp.mpfr(b),
        POWER,
        "fi",
        (-2, 2),
        prescribed=lambda a, b: b == 0,
        cost=COSTLY,
    ),
    POWR,
    replace(_two("remainder", mp.remainder), cost=COSTLY),
    *_with_second_result(
        replace(_two("remquo", mp.remainder), cost=COSTLY), own.remquo_quotient, Result.INT, "e % 128"
    ),
    _one("rint", mp.rint),
    Function("rootn(a, b)", own.rootn, POWER, "fi", cost=COSTLY),
    _one("round", mp.rint_round),
    RSQRT,
    SIN,
    *_with_second_result(replace(SIN, code="sincos(a)", widths=(1, 2, 3, 4, 8)), mp.cos, Result.FLOAT),
    _one("sinh", mp.sinh, ulp(4), WIDE),
    _one("sinpi", own.sinpi, ulp(4, 2, 2)),
    SQRT,
    TAN,
    replace(_one("tanh", mp.tanh, ulp(5)), prescribed=domains.at_infinity),
    _one("tanpi", own.tanpi, ulp(6)),
    replace(_one("tgamma", mp.gamma, ulp(16, 4, 4), (-36, 36)), cost=COSTLY),
    _one("trunc", mp.rint_trunc),
)

REDUCED_PRECISION = (
    *(
        row
        for each in (COS, SIN, TAN)
        for row in _reduced(replace(each, domain=domains.reducible, searched="fabs(a) <= 65536"))
    ),
    *(row for each in (*EXPONENTIALS, *LOGARITHMS, POWR, RSQRT, SQRT) for row in _reduced(each)),
    *_reduced(DIVIDE, "divide(a, b)"),
    *_reduced(RECIPROCAL, "recip(a)"),
)

COMMON = tuple(
    replace(each, signed_zeros=each.code == "sign(a)", cost=30)
    for each in (
        *_with_scalars(
            Function("clamp(a, b, c)", own.clamp, operands="fff", domain=lambda a, b, c: b <= c), 1, 2
        ),
        _one("degrees", mp.degrees, ulp(2, 2, 2)),
        _one("radians", mp.radians, ulp(2, 2, 2)),
        *_with_scalars(replace(_two("max", max), domain=domains.finite), 1),
        *_with_scalars(replace(_two("min", min), domain=domains.finite), 1),
        *_with_scalars(
            Function(
                "mix(a, b, c)",
                lambda a, b, c: a + (b - a) * c,
                Limits(1e-3, inf, inf, inf, inf),
                "fff",
                domain=lambda a, b, c: domains.small(a, b) & (c >= 0) & (c <= 1),
                absolute=True,
            ),
            2,
        ),
        *_with_scalars(
            replace(_two("step", lambda edge, x: mp.mpfr(0 if x < edge else 1)), domain=domains.finite), 0
        ),
        *_with_scalars(
            Function(
                "smoothstep(a, b, c)",
                own.smoothstep,
                Limits(1e-5, inf, inf, inf, inf),
                "fff",
                domain=lambda a, b, c: domains.small(a, b, c) & (b - a > 1 / 8),
                absolute=True,
            ),
            0,
            1,
        ),
        _one("sign", own.sign),
    )
)

RELATIONAL = (
    *(_test(f"{name}(a, b)", test) for name, test in COMPARISONS.values()),
    _test("islessgreater(a, b)", lambda a, b: a < b or a > b),
    _test("isordered(a, b)", lambda a, b: not mp.is_unordered(a, b)),
    _test("isunordered(a, b)", mp.is_unordered),
    _test("isfinite(a)", mp.is_finite, "f"),
    _test("isinf(a)", mp.is_infinite, "f"),
    _test("isnan(a)", mp.is_nan, "f"),
    _test("isnormal(a)", own.is_normal, "f"),
    replace(_test("signbit(a)", mp.is_signed, "f"), domain=domains.has_sign),
    Function(
        "select(a, b, {C}(c < 0))",
        lambda a, b, c: b if c < 0 else a,
        operands="ffi",
        name="select(a, b, c < 0)",
        cost=25,
    ),
    Function(
        "bitselect(a, b, -({T})0)",
        mp.copy_sign,
        operands="ff",
        domain=domains.finite,
        name="bitselect(a, b, -0.0)",
        cost=25,
    ),
)

FUNCTIONS = OPERATORS + MATH + REDUCED_PRECISION + COMMON + RELATIONAL
