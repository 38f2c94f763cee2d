"""Seeded random programs. Each variable has a buffer of its own for its first and last value."""

import contextlib
from collections.abc import Iterator, Mapping
from random import Random
from textwrap import indent
from typing import NamedTuple

import numpy as np

from ...case import Argument, Buffer, KernelCase
from ...scalars import DOUBLE, FLOAT, UCHAR, UINT, ULONG, USHORT, Scalar
from ...target import Target
from ..common import group_size, random_array
from .expressions import LOOKUP_SIZE, Expression, Inexact, Type, Values, variable
from .generator import ARRAY_SIZE, GROUP, ID, Generator, Maker, Scope

GROUPS = 2
ROUNDS = 3
CHANGING_VARIABLES, CONSTANT_VARIABLES = 5, 3
INTEGERS = (UINT, UINT, ULONG, USHORT, UCHAR)
WIDTHS = (2, 3, 4, 8, 16)

CONTROL_FLOW: Mapping[Maker, int] = {
    Generator.assignment: 2,
    Generator.store: 1,
    Generator.if_else: 3,
    Generator.loop: 3,
    Generator.switch: 2,
}
MOSTLY_STRAIGHT: Mapping[Maker, int] = {Generator.assignment: 10, Generator.if_else: 1, Generator.loop: 1}
BARRIERS: Mapping[Maker, int] = {
    Generator.assignment: 10,
    Generator.if_else: 1,
    Generator.barrier: 3,
    Generator.exchange: 1,
    Generator.loop_with_barrier: 1,
}


class Style(NamedTuple):
    """A kind of program. One that mixes few features meets their combinations more often."""

    name: str
    programs: int
    statements: int
    scalars: tuple[Scalar, ...]
    widths: tuple[int, ...]
    weights: Mapping[Maker, int]
    needs: tuple[str, ...] = ()


STYLES = (
    Style("branches, loops and switches", 5, 10, INTEGERS, (1,), CONTROL_FLOW),
    Style("vectors", 4, 16, (*INTEGERS, FLOAT), WIDTHS, MOSTLY_STRAIGHT),
    Style("integers across barriers", 2, 18, INTEGERS, (1, 1, 2, 4), BARRIERS),
    Style("floats across barriers", 3, 24, (FLOAT,), (1,), BARRIERS),
    Style("doubles across barriers", 1, 24, (DOUBLE,), (1,), BARRIERS, DOUBLE.needs),
    Style("all features", 3, 12, (*INTEGERS, FLOAT), (1, 1, 1, *WIDTHS), {**BARRIERS, **CONTROL_FLOW}),
)

KERNEL = """\
kernel {attribute}void {name}({parameters}, global uint *arrays, constant uint *table, uint rounds)
{{
    const uint id = get_local_id(0), group = get_group_id(0), item = get_global_id(0);
    uint array[{array_size}];
    for (int i = 0; i < {array_size}; i++) array[i] = arrays[item * {array_size} + i];
{body}
    for (int i = 0; i < {array_size}; i++) arrays[item * {array_size} + i] = array[i];
}}
"""


def cases(target: Target) -> Iterator[KernelCase]:
    for style in STYLES:
        for number in range(1, style.programs + 1):
            yield random_program(target, style, number)


def random_program(target: Target, style: Style, number: int) -> KernelCase:
    name = f"random program {number} with {style.name}"
    numbers = target.random(name)
    random = Random(int(numbers.integers(1 << 63)))
    size = group_size(target)
    variables = _variables(target, style, random)
    changing = variables[:CHANGING_VARIABLES]
    before = _inputs(numbers, variables, size)

    generator = Generator(random, changing, size, style.weights)
    scope = Scope((*variables, *variables[CHANGING_VARIABLES:] * 2, ID, GROUP))
    after, statements = before, list[str]()
    while len(statements) < style.statements:
        statement, trial = generator.statement(scope), dict(after)
        with contextlib.suppress(Inexact):
            statement.run(trial, np.ones((GROUPS * size, 1), bool))
            after = trial
            statements.append(statement.text)

    def arguments() -> list[Argument]:
        names = [*(each.text for each in variables), "array"]
        buffers = [Buffer(each, before[each].ravel(), after[each].ravel()) for each in names]
        return [*buffers, Buffer("table", before["table"]), np.uint32(ROUNDS)]

    kernel = f"random_{STYLES.index(style)}_{number}"
    source = KERNEL.format(
        attribute=f"__attribute__((reqd_work_group_size({size}, 1, 1))) " if number % 2 else "",
        name=kernel,
        parameters=", ".join(f"global {each.type.scalar.name} *{each.text}s" for each in variables),
        array_size=ARRAY_SIZE,
        body=indent("\n".join(_body(variables, statements, size)), "    "),
    )
    return KernelCase(
        name=name,
        source=source,
        needs=("OpenCL 1.1", *style.needs),
        kernel=kernel,
        arguments=arguments,
        global_size=(GROUPS * size,),
        local_size=(size,),
    )


def _variables(target: Target, style: Style, random: Random) -> list[Expression]:
    scalars = [scalar for scalar in style.scalars if scalar != ULONG or "int64" in target.advertised]
    kinds = [Type(random.choice(scalars), random.choice(style.widths)) for _ in range(3)]
    count = CHANGING_VARIABLES + CONSTANT_VARIABLES
    return [variable(f"v{number}", kinds[number % len(kinds)]) for number in range(count)]


def _inputs(numbers: np.random.Generator, variables: list[Expression], size: int) -> Values:
    items = np.arange(GROUPS * size, dtype=np.uint32)[:, None]
    return {
        **{
            each.text: random_array(numbers, each.type.scalar, len(items), each.type.width)
            for each in variables
        },
        "id": items % size,
        "group": items // size,
        "rounds": np.full_like(items, ROUNDS),
        "array": random_array(numbers, UINT, len(items), ARRAY_SIZE),
        "table": random_array(numbers, UINT, LOOKUP_SIZE),
    }


def _body(variables: list[Expression], statements: list[str], size: int) -> Iterator[str]:
    for scalar in sorted({each.type.scalar.name for each in variables}):
        yield f"local {scalar} shared_{scalar}[{size}];"
    for kind, name, _ in variables:
        yield f"{kind} {name} = " + (
            f"vload{kind.width}(item, {name}s);" if kind.width > 1 else f"{name}s[item];"
        )
    yield from statements
    for kind, name, _ in variables[:CHANGING_VARIABLES]:
        yield f"vstore{kind.width}({name}, item, {name}s);" if kind.width > 1 else f"{name}s[item] = {name};"
