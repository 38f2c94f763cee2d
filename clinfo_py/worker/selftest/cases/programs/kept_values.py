"""The result of each operation, kept in a variable while the work-group passes barriers.

A compiler for processors has to store every such value for each work-item, or compute it again, and may
overlook some kind. Random programs meet each kind by chance; these cases meet them all.
"""

from collections.abc import Iterator

import numpy as np

from ...case import Argument, Buffer, KernelCase
from ...scalars import DOUBLE, FLOAT, UCHAR, UINT, ULONG, USHORT
from ...target import Target
from ..common import group_size, random_array
from .expressions import CONVERSIONS, ON_FLOATS, ON_INTEGERS, Expression, Type, variable

GROUPS = 2
TYPES = (
    Type(UCHAR),
    Type(UINT),
    Type(ULONG),
    Type(FLOAT),
    Type(DOUBLE),
    Type(USHORT, 8),
    Type(FLOAT, 4),
)

KERNEL = """\
kernel void kept_{T}(global const {T} *as, global const {T} *bs, global const {T} *cs, {outputs})
{{
    const size_t item = get_global_id(0);
    const {T} a = as[item], b = bs[item], c = cs[get_group_id(0)];
{computing}
    barrier(CLK_LOCAL_MEM_FENCE);
{storing}
}}
"""


def cases(target: Target) -> Iterator[KernelCase]:
    return (_case(target, kind) for kind in TYPES)


def _results(kind: Type) -> list[Expression]:
    operands = [variable(name, kind) for name in "abc"]
    operations = dict.fromkeys(ON_FLOATS if kind.is_float else ON_INTEGERS)
    other = Type(UINT if kind.is_float else FLOAT, kind.width)
    return [
        *(each.of(kind, *operands[: each.arity]) for each in operations),
        CONVERSIONS[kind.is_float, other.is_float].of(other, operands[0]),
    ]


def _case(target: Target, kind: Type) -> KernelCase:
    size, results = group_size(target), _results(kind)

    def arguments() -> list[Argument]:
        numbers = target.random(f"kept {kind}")
        a, b, c = (
            random_array(numbers, kind.scalar, count, kind.width)
            for count in (GROUPS * size, GROUPS * size, GROUPS)
        )
        values = {"a": a, "b": b, "c": np.repeat(c, size, axis=0)}
        outputs = [
            Buffer(f"r{n} = {each.text}", expected=each.evaluate(values).ravel())
            for n, each in enumerate(results)
        ]
        return [Buffer("a", a), Buffer("b", b), Buffer("c", c), *outputs]

    source = KERNEL.format(
        T=kind,
        outputs=", ".join(f"global {result.type} *out{n}" for n, result in enumerate(results)),
        computing="\n".join(
            f"    const {result.type} r{n} = {result.text};" for n, result in enumerate(results)
        ),
        storing="\n".join(f"    out{n}[item] = r{n};" for n in range(len(results))),
    )
    return KernelCase(
        name=f"results in {kind}, kept across a barrier",
        source=source,
        needs=kind.scalar.needs,
        kernel=f"kept_{kind}",
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )
