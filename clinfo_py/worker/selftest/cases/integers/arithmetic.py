"""Each row of the table of integer operations, on each type and width."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ... import inputs
from ...case import Array, Case, Skipped
from ...expected import Expected
from ...expressions import NAMES, ExpressionCase, Form, lanewise, statement
from ...scalars import INT, Scalar
from ...target import Target
from .operations import OPERATIONS, Lane, Operation

COUNT = 14 * inputs.LANES


def cases(target: Target) -> Iterator[Case | Skipped]:
    for operation in OPERATIONS:
        for scalar in operation.types:
            title = (operation.name or operation.code).replace("({T})", "").replace("({S})", "")
            scalars = " and ".join(NAMES[index] for index in operation.scalars)
            name = f"{title} on {scalar.name}" + (f" with scalar {scalars}" if scalars else "")
            if not target.has_language(operation.since):
                yield Skipped.before_language(name, operation.since)
                continue
            yield ExpressionCase(
                name=name,
                forms=partial(_forms, target, name, operation, scalar),
                needs=(*scalar.needs, *operation.result(scalar).needs, *operation.needs),
                options=target.language_option(operation.since),
                cost=25,
            )


def _forms(target: Target, name: str, operation: Operation, scalar: Scalar) -> Iterator[Form]:
    random = target.random(name)
    types = [pick(scalar) for pick in operation.operands]
    for widths in (target.widths[:1], target.widths[1:]):
        is_vector = widths != (1,)
        promoted = INT if operation.promotes and not is_vector and scalar.bits < INT.bits else scalar
        # An assignment converts its promoted result back to the type of its left side.
        result = scalar if operation.code.endswith(";") and operation.promotes else operation.result(promoted)
        if operation.scalars and not is_vector and not operation.needs:
            continue
        columns, values = _rows(random, operation, types, Lane(promoted, is_vector), result)
        for width in widths:
            code = statement(operation.code, T=scalar.vector(width), S=scalar.name)
            operands = list(zip(types, columns, strict=True))
            yield lanewise(code, operands, result, Expected(values), width, operation.scalars)


def _rows(
    random: np.random.Generator, operation: Operation, types: list[Scalar], lane: Lane, result: Scalar
) -> tuple[list[Array], Array]:
    """Return operands for which the operation is defined, and its results."""

    def compute(columns: Sequence[Array]) -> Array:
        values = list(map(partial(operation.reference, lane), *(column.tolist() for column in columns)))
        if result.bits < lane.type.bits:
            narrow = Lane(result, lane.is_vector)
            values = [value and narrow.checked(value) for value in values]
        return np.array(values, object)

    def is_defined(*columns: Array) -> Array:
        return np.array([value is not None for value in columns[-1]])

    blocks = [[inputs.random_values(random, each, COUNT) for each in types]]
    if not operation.scalars:
        blocks.insert(0, inputs.combinations([inputs.edges(each, len(types)) for each in types]))
    *columns, values = inputs.choose(random, [[*each, compute(each)] for each in blocks], COUNT, is_defined)
    if operation.scalars:
        # A lane that the shared scalars make undefined takes the operands of the lane that they came from.
        shared = inputs.share_scalars(columns, operation.scalars)
        leaders = inputs.share_scalars(columns, range(len(columns)))
        defined = is_defined(compute(shared))
        columns = [np.where(defined, own, leader) for own, leader in zip(shared, leaders, strict=True)]
        values = compute(columns)
    return columns, values.astype(result.dtype)
