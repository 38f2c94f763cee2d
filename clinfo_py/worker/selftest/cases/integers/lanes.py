"""Operations across the lanes of a vector: swizzles, literals, shuffles, any, all and dot products."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ... import inputs
from ...case import Array, Case, Skipped
from ...expected import Expected, is_subnormal
from ...expressions import ExpressionCase, Form, Vectors
from ...scalars import CHAR, FLOATS, INT, INTEGERS, UCHAR, UINT, Scalar
from ...target import Target

ITEMS = 32
POWERS_OF_TWO = (2, 4, 8, 16)
DIGITS = "0123456789abcdef"

Forms = Callable[[np.random.Generator, Scalar, tuple[int, ...]], Iterator[Form]]


def _vectors(random: np.random.Generator, scalar: Scalar, width: int) -> Vectors:
    values = inputs.random_bits(random, scalar, ITEMS * width)
    if scalar.is_float:
        values[~np.isfinite(values) | is_subnormal(values)] = 1
    return Vectors(scalar, width, values)


def _form(code: str, operands: list[Vectors], rows: Array, result: Scalar | None = None) -> Form:
    result = result or operands[0].scalar
    return Form(code, operands, result, rows.size // ITEMS, Expected(rows.ravel().astype(result.dtype)))


def _selectors(random: np.random.Generator, width: int, widths: tuple[int, ...]) -> dict[str, list[int]]:
    """Return ways to name some lanes of a vector, none of them twice."""
    lanes = list(range(width))
    order = random.permutation(width).tolist()
    part = order[: random.choice([each for each in widths if each < width])]
    selectors = {"s" + "".join(DIGITS[lane] for lane in chosen): chosen for chosen in (order, part)}
    if width <= 4:
        selectors["xyzw"[:width][::-1]] = lanes[::-1]
    if width != 3:
        half = width // 2
        selectors |= {"lo": lanes[:half], "hi": lanes[half:], "even": lanes[::2], "odd": lanes[1::2]}
    return selectors


def _read_swizzles(random: np.random.Generator, scalar: Scalar, widths: tuple[int, ...]) -> Iterator[Form]:
    for width in widths:
        a = _vectors(random, scalar, width)
        repeating = random.integers(0, width, 8).tolist()
        selectors = _selectors(random, width, (1, *widths))
        selectors["s" + "".join(DIGITS[lane] for lane in repeating)] = repeating
        for selector, lanes in selectors.items():
            yield _form(f"*r = a.{selector};", [a], a.rows[:, lanes])


def _write_swizzles(random: np.random.Generator, scalar: Scalar, widths: tuple[int, ...]) -> Iterator[Form]:
    for width in widths:
        a = _vectors(random, scalar, width)
        for selector, lanes in _selectors(random, width, (1, *widths)).items():
            b, rows = _vectors(random, scalar, len(lanes)), a.rows.copy()
            rows[:, lanes] = b.rows
            yield _form(f"a.{selector} = b; *r = a;", [a, b], rows)


def _literals(random: np.random.Generator, scalar: Scalar, widths: tuple[int, ...]) -> Iterator[Form]:
    for width in widths:
        a = _vectors(random, scalar, 1)
        yield _form(f"*r = ({scalar.vector(width)})(a);", [a], a.rows.repeat(width, axis=1))
    for sizes in ((1, 1), (2, 1), (1, 2, 1), (3, 1, 4), (4, 8, 2, 2)):
        if {*sizes, sum(sizes)} <= {1, *widths}:
            parts = [_vectors(random, scalar, size) for size in sizes]
            code = f"*r = ({scalar.vector(sum(sizes))})({', '.join('abcd'[: len(parts)])});"
            yield _form(code, parts, np.hstack([part.rows for part in parts]))


def _shuffles(
    sources: int, random: np.random.Generator, scalar: Scalar, widths: tuple[int, ...]
) -> Iterator[Form]:
    code = "*r = shuffle(a, b);" if sources == 1 else "*r = shuffle2(a, b, c);"
    for width, result_width in itertools.product(POWERS_OF_TWO, repeat=2):
        operands = [_vectors(random, scalar, width) for _ in range(sources)]
        mask = _vectors(random, scalar.unsigned, result_width)
        lanes = (mask.rows % (sources * width)).astype(int)
        rows = np.take_along_axis(np.hstack([each.rows for each in operands]), lanes, axis=1)
        yield _form(code, [*operands, mask], rows)


def _any_and_all(random: np.random.Generator, scalar: Scalar, widths: tuple[int, ...]) -> Iterator[Form]:
    for width in (1, *widths):
        # No lane negative, or one; then the opposite of each.
        negative = np.arange(ITEMS)[:, None] // 2 == np.arange(width)
        negative[-2:] = False
        negative[1::2] ^= True
        magnitudes = _vectors(random, scalar, width).rows & scalar.highest
        a = Vectors(scalar, width, np.where(negative, ~magnitudes, magnitudes).ravel())
        yield _form("*r = any(a);", [a], negative.any(axis=1), INT)
        yield _form("*r = all(a);", [a], negative.all(axis=1), INT)


def _dot_products(random: np.random.Generator, *, packed: bool) -> Iterator[Form]:
    for left, right in itertools.product((UCHAR, CHAR), repeat=2):
        result = INT if CHAR in (left, right) else UINT
        operands = [_vectors(random, each, 4) for each in (left, right)]
        products = (operands[0].rows.astype(np.int64) * operands[1].rows).sum(axis=1)
        ends = random.choice([result.lowest + 999, result.highest - 999, 1 << 20], ITEMS)
        ending = ""
        if packed:
            operands = [Vectors(UINT, 1, each.values.view(UINT.dtype)) for each in operands]
            signs = "".join("s" if each.is_signed else "u" for each in (left, right))
            ending = f"_4x8packed_{signs}_{result.name}"
        yield _form(f"*r = dot{ending}(a, b);", operands, products, result)
        c = Vectors(result, 1, ends.astype(result.dtype))
        sums = np.clip(products + ends, result.lowest, result.highest)
        yield _form(f"*r = dot_acc_sat{ending}(a, b, c);", [*operands, c], sums, result)


# Name, forms, types, and the version of OpenCL C that brought it.
OPERATIONS: tuple[tuple[str, Forms, tuple[Scalar, ...], tuple[int, int]], ...] = (
    ("reading swizzles", _read_swizzles, INTEGERS + FLOATS, (1, 0)),
    ("writing swizzles", _write_swizzles, INTEGERS + FLOATS, (1, 0)),
    ("vector literals", _literals, INTEGERS + FLOATS, (1, 0)),
    ("shuffle", partial(_shuffles, 1), INTEGERS + FLOATS, (1, 1)),
    ("shuffle2", partial(_shuffles, 2), INTEGERS + FLOATS, (1, 1)),
    ("any and all", _any_and_all, INTEGERS[::2], (1, 0)),
)
DOT_PRODUCTS = {
    "dot on char4": ("__opencl_c_integer_dot_product_input_4x8bit", False),
    "dot on packed chars": ("__opencl_c_integer_dot_product_input_4x8bit_packed", True),
}


def cases(target: Target) -> Iterator[Case | Skipped]:
    def forms_of(name: str, forms: Forms, scalar: Scalar) -> Iterator[Form]:
        return forms(target.random(name), scalar, target.widths[1:])

    def dot_products(name: str, packed: bool) -> Iterator[Form]:
        return _dot_products(target.random(name), packed=packed)

    for title, forms, scalars, since in OPERATIONS:
        for scalar in scalars:
            name = f"{title} on {scalar.name}"
            if target.has_language(since):
                make = partial(forms_of, name, forms, scalar)
                yield ExpressionCase(name=name, forms=make, needs=scalar.needs, cost=200)
            else:
                yield Skipped.before_language(name, since)
    for name, (feature, packed) in DOT_PRODUCTS.items():
        yield ExpressionCase(
            name=name,
            forms=partial(dot_products, name, packed),
            needs=("cl_khr_integer_dot_product", feature),
            options=target.language_option((3, 0)),
            cost=50,
        )
