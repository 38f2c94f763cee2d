"""The group `conversions`: convert_, casts, as_, and halves in memory."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from .. import inputs
from ..case import Array, Case, Skipped
from ..expected import Expected, is_subnormal
from ..expressions import ExpressionCase, Form, Vectors, lanewise
from ..scalars import DOUBLE, FLOAT, FLOATS, HALF, INTEGERS, STORED_HALF, Scalar, suffix
from ..target import Target
from .integers.vector_access import half_storage_case

COUNT = 16 * inputs.LANES
TYPES = INTEGERS + FLOATS
# How each rounding mode makes a whole number.
MODES: dict[str, Callable[[Array], Array]] = {
    "_rte": np.rint,
    "_rtz": np.trunc,
    "_rtp": np.ceil,
    "_rtn": np.floor,
}


def cases(target: Target) -> Iterator[Case | Skipped]:
    def case(name: str, forms: Callable[..., Iterator[Form]], *arguments: object, cost: int = 30) -> Case:
        needs = tuple(need for each in arguments if isinstance(each, Scalar) for need in each.needs)
        return ExpressionCase(
            name=name, forms=partial(forms, target, name, *arguments), needs=needs, cost=cost
        )

    for number, (source, result) in enumerate(itertools.product(TYPES, repeat=2)):
        for saturation in ("",) if result.is_float else ("", "_sat"):
            for turn, mode in enumerate(("", *MODES), number):
                # Between integers a rounding mode changes nothing, so the widths take turns.
                is_idle = bool(mode) and not source.is_float and not result.is_float
                widths = (target.widths[turn % len(target.widths)],) if is_idle else target.widths
                name = f"convert_{result.name}{saturation}{mode}({source.name})"
                yield case(name, _conversions, source, result, saturation, mode, widths, cost=6 * len(widths))
        yield case(f"cast of {source.name} to {result.name}", _casts, source, result, cost=4)
        yield case(f"as_{result.name}({source.name})", _reinterpretations, source, result, cost=15)
    for family in ("_half", "a_half"):
        yield case(f"vload{family}", _half_loads, family, cost=60)
        for source, mode in itertools.product((FLOAT, DOUBLE), ("", *MODES)):
            yield case(f"vstore{family}{mode}({source.name})", _half_stores, source, family, mode, cost=150)
    yield half_storage_case(target)


def _conversions(
    target: Target,
    name: str,
    source: Scalar,
    result: Scalar,
    saturation: str,
    mode: str,
    widths: Sequence[int],
) -> Iterator[Form]:
    values, expected = _rows(target, name, source, result, mode, saturates=bool(saturation))
    for width in widths:
        code = f"*r = convert_{result.vector(width)}{saturation}{mode}(a);"
        yield lanewise(code, [(source, values)], result, expected, width)


def _casts(target: Target, name: str, source: Scalar, result: Scalar) -> Iterator[Form]:
    values, expected = _rows(target, name, source, result, "")
    yield lanewise(f"*r = ({result.name})a;", [(source, values)], result, expected, 1)


def _half_stores(target: Target, name: str, source: Scalar, family: str, mode: str) -> Iterator[Form]:
    values, expected = _rows(target, name, source, STORED_HALF, mode)
    for width in target.widths[family == "a_half" :]:
        code = f"vstore{family}{suffix(width)}{mode}(a, 0, (global half *)r);"
        yield lanewise(code, [(source, values)], STORED_HALF, expected, width)


def _half_loads(target: Target, name: str, family: str) -> Iterator[Form]:
    values, expected = _rows(target, name, STORED_HALF, FLOAT, "")
    for width in target.widths[family == "a_half" :]:
        code = f"*r = vload{family}{suffix(width)}(0, (global const half *)pa);"
        yield lanewise(code, [(STORED_HALF, values)], FLOAT, expected, width)


def _reinterpretations(target: Target, name: str, source: Scalar, result: Scalar) -> Iterator[Form]:
    """Only as_ between equal numbers of lanes is defined, and from four lanes to three."""
    bits = inputs.random_bits(target.random(name), source, 2 * inputs.LANES)
    for scalar in (source, result):
        if scalar.is_float:
            lanes = bits.view(scalar.dtype)
            lanes[np.isnan(lanes) | is_subnormal(lanes)] = -0.0
    for width in target.widths:
        if source.bits == result.bits:
            code = f"*r = as_{result.vector(width)}(a);"
            yield lanewise(code, [(source, bits)], result, Expected(bits.view(result.dtype)), width)
        elif width != 3 and (other := width * source.bits / result.bits) in target.widths:
            # The order of the lanes is the implementation's choice, but the way back must undo it.
            code = f"*r = as_{source.vector(width)}(as_{result.vector(int(other))}(a));"
            yield lanewise(code, [(source, bits)], source, Expected(bits), width)
    if source.bits == result.bits and 3 in target.widths:
        three = bits.view(result.dtype).reshape(-1, 4)[:, :3].ravel()
        yield Form(f"*r = as_{result.vector(3)}(a);", [Vectors(source, 4, bits)], result, 3, Expected(three))


def _rows(
    target: Target, name: str, source: Scalar, result: Scalar, mode: str, *, saturates: bool = False
) -> tuple[Array, Expected]:
    """Return inputs whose conversion is defined on this device, and what it gives."""
    random = target.random(name)
    if not mode:
        rounding = FLOAT if result is STORED_HALF else result
        to_nearest = result.is_float and not target.rounds_toward_zero(rounding)
        mode = "_rte" if to_nearest else "_rtz"
    candidates = np.concatenate([_edges(source, result), _near_ties(random, source, result)])
    if result.is_float:
        converted, defined = rounded(candidates, result, mode), np.ones(len(candidates), bool)
    else:
        converted, defined = _to_integers(candidates, result, mode, saturates)
    for scalar, values in ((source, candidates), (result, converted)):
        if target.may_flush(scalar):
            is_rounded_up = (abs(values) == scalar.limits.tiny) & (values != candidates)
            defined &= ~is_subnormal(values) & ~is_rounded_up & ((values != 0) | (candidates == 0))
        if scalar in FLOATS and not target.has_fp(scalar, "CL_FP_INF_NAN"):
            defined &= abs(values) < scalar.limits.max
    values, converted = inputs.choose(random, [[candidates[defined], converted[defined]]], COUNT)
    return values, Expected(converted)


def _edges(source: Scalar, result: Scalar) -> Array:
    """Return the edges of `source`, and its values around the edges of `result`."""
    own = inputs.edges(source, 1 if source.is_float else 2)
    theirs = inputs.edges(result, 2)
    if not source.is_float:
        numbers = [int(each) + step for each in theirs[np.isfinite(theirs)] for step in (-1, 0, 1)]
        numbers += [65519, 65520, -65519, -65520] if result.bits == HALF.bits else []
        return np.concatenate([own, inputs.wrapped(numbers, source)])
    wide = theirs.astype(np.float64)
    if result.is_float:
        limits = result.limits
        # Halfway between the largest number and the next, from where rounding gives infinity.
        overflow = float(limits.max) + 2.0 ** (limits.maxexp - limits.nmant - 2)
        wide = np.concatenate([wide, wide / 2, [overflow, -overflow]])
    else:
        wide = np.concatenate([wide, wide - 0.5, wide + 0.5])
    # Adding 0 makes both zeros positive. Which of them `unique` keeps depends on the processor.
    return np.concatenate([own, _with_neighbours(np.unique(wide.astype(source.dtype) + 0))])


def _with_neighbours(values: Array) -> Array:
    """Return each value between the next lower and the next higher one of its type."""
    if values.dtype.kind != "f":
        return np.stack([values - 1, values, values + 1], axis=1).ravel()
    infinity = values.dtype.type(np.inf)
    return np.stack([np.nextafter(values, -infinity), values, np.nextafter(values, infinity)], axis=1).ravel()


def _near_ties(random: np.random.Generator, source: Scalar, result: Scalar) -> Array:
    """Return random values, of which many lie halfway between two of `result`, or one step from there."""
    count = COUNT // 2
    anywhere = inputs.random_values(random, source, count)
    if source.is_float and result.is_float:
        near = inputs.random_values(random, result, count)
        ties = (near.astype(np.float64) + np.spacing(near).astype(np.float64) / 2).astype(source.dtype)
    elif source.is_float:
        ties = (inputs.random_values(random, result, count) + 0.5).astype(source.dtype)
    elif result.is_float:
        spare = [max(abs(each).bit_length() - result.limits.nmant - 1, 0) for each in anywhere.tolist()]
        pairs = zip(anywhere.tolist(), spare, strict=True)
        ties = inputs.wrapped([each >> bits << bits | 1 << bits >> 1 for each, bits in pairs], source)
    else:
        ties = inputs.random_values(random, result, count).astype(source.dtype)
    return random.permutation(np.concatenate([anywhere, _with_neighbours(ties)]))


def _to_integers(values: Array, result: Scalar, mode: str, saturates: bool) -> tuple[Array, Array]:
    """Return the converted values, and which of them the specification defines."""
    is_float = values.dtype.kind == "f"
    whole = (MODES[mode](values) if is_float else values).tolist()
    if not is_float and not saturates and not result.is_signed:
        return values.astype(result.dtype), np.ones(len(values), bool)
    limited = [0 if each != each else int(min(max(each, result.lowest), result.highest)) for each in whole]
    defined = [saturates or each == fitted for each, fitted in zip(whole, limited, strict=True)]
    return np.array(limited, result.dtype), np.array(defined)


def rounded(values: Array, result: Scalar, mode: str) -> Array:
    """Return `values` as the floating-point type `result`, rounded once in the given mode."""
    # Python compares ints and floats exactly, which numpy does not.
    exact = np.array(values.tolist(), object)
    doubles = values.astype(np.float64)
    if result.bits < DOUBLE.bits:
        # An odd last bit marks a double as inexact, so that rounding it again cannot meet a false tie.
        toward = np.where(exact > doubles.astype(object), np.inf, -np.inf)
        is_marked = (exact == doubles.astype(object)) | (doubles.view(np.uint64) % 2 == 1)
        doubles = np.where(is_marked, doubles, np.nextafter(doubles, toward))
    nearest = doubles.astype(result.dtype)
    infinity = result.dtype.type(np.inf)
    down = np.where(nearest.astype(object) > exact, np.nextafter(nearest, -infinity), nearest)
    up = np.where(nearest.astype(object) < exact, np.nextafter(nearest, infinity), nearest)
    return {"_rte": nearest, "_rtn": down, "_rtp": up, "_rtz": np.where(values < 0, up, down)}[mode]
