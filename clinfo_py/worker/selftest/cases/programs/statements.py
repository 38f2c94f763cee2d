"""Statements of random programs. Each has its OpenCL C text and a function that runs it with numpy.

The host runs all work-items in step. A statement takes a column of booleans that says which work-items reach
it, and returns those that go on to the next statement.
"""

from collections.abc import Callable, Sequence
from textwrap import indent
from typing import NamedTuple

import numpy as np

from ...case import Array
from .expressions import Expression, Operation, Values, exact, lane_names


class Statement(NamedTuple):
    text: str
    run: Callable[[Values, Array], Array]


class Branch(NamedTuple):
    """A branch of a switch. Without a label it is the default."""

    label: int | None
    body: Statement
    falls_through: bool


class Counter(NamedTuple):
    """A loop's variable, which takes a `step` by `stride` for as long as `comparison` with `end` holds."""

    name: str
    start: Expression
    step: Operation
    stride: Expression
    end: Expression
    comparison: str


# Assignments in place. A shift counts modulo the width of its type, if that type is not promoted.
ASSIGN = Operation("=", lambda _, b: b)
ADD, MULTIPLY = Operation("+=", np.add), Operation("*=", np.multiply)
UPDATES = (ADD, Operation("-=", np.subtract))
INTEGER_UPDATES = (*UPDATES, Operation("^=", np.bitwise_xor))
SHIFTS = (
    Operation("<<=", lambda a, b: a << b % (a.itemsize * 8)),
    Operation(">>=", lambda a, b: a >> b % (a.itemsize * 8)),
)
LOOP_COMPARISONS = {"<": np.less, ">": np.greater, "!=": np.not_equal}


def _braced(body: Statement) -> str:
    return f"{{\n{indent(body.text, '    ')}\n}}"


def block(statements: Sequence[Statement]) -> Statement:
    def run(values: Values, active: Array) -> Array:
        for statement in statements:
            active = statement.run(values, active)
        return active

    return Statement("\n".join(statement.text for statement in statements), run)


def assignment(name: str, lanes: list[int] | None, operator: Operation, value: Expression) -> Statement:
    """Return an assignment to a variable, or to some of its lanes."""

    def run(values: Values, active: Array) -> Array:
        changed = values[name].copy()
        where = slice(None) if lanes is None else lanes
        changed[:, where] = operator.function(changed[:, where], value.evaluate(values))
        values[name] = np.where(active, exact(changed) if value.type.is_float else changed, values[name])
        return active

    return Statement(f"{name}{lane_names(lanes) if lanes else ''} {operator.template} {value.text};", run)


def store(index: Expression, value: Expression) -> Statement:
    """Return an addition to an element of the work-item's private array."""

    def run(values: Values, active: Array) -> Array:
        chosen = active & (np.arange(values["array"].shape[1]) == index.evaluate(values))
        values["array"] = np.where(chosen, values["array"] + value.evaluate(values), values["array"])
        return active

    return Statement(f"array[{index.text}] += {value.text};", run)


def if_else(condition: Expression, then: Statement, otherwise: Statement | None) -> Statement:
    def run(values: Values, active: Array) -> Array:
        holds = condition.evaluate(values) != 0
        going_on, others = then.run(values, active & holds), active & ~holds
        both: Array = going_on | (otherwise.run(values, others) if otherwise else others)
        return both

    rest = f" else {_braced(otherwise)}" if otherwise else ""
    return Statement(f"if {condition.text} {_braced(then)}{rest}", run)


def switch(selector: Expression, branches: Sequence[Branch]) -> Statement:
    labels = [branch.label for branch in branches if branch.label is not None]

    def run(values: Values, active: Array) -> Array:
        chosen = selector.evaluate(values)
        waiting, falling = active, np.zeros_like(active)
        done = np.zeros_like(active)
        for label, body, falls_through in branches:
            matches = ~np.isin(chosen, labels) if label is None else chosen == label
            falling, waiting = body.run(values, falling | active & matches), waiting & ~matches
            if not falls_through:
                done, falling = done | falling, np.zeros_like(active)
        going_on: Array = done | falling | waiting
        return going_on

    text = "\n".join(
        ("default:\n" if label is None else f"case {label}:\n")
        + indent(body.text + ("" if falls_through else "\nbreak;"), "    ")
        for label, body, falls_through in branches
    )
    return Statement(f"switch {selector.text} {{\n{text}\n}}", run)


def loop(counter: Counter, body: Statement, *, tests_last: bool) -> Statement:
    """Return a `for` loop, or with `tests_last` a `do` loop."""
    name, start, step, stride, end, comparison = counter

    def run(values: Values, active: Array) -> Array:
        values[name], limit = start.evaluate(values), end.evaluate(values)
        holds = LOOP_COMPARISONS[comparison]
        inside = active if tests_last else active & holds(values[name], limit)
        while inside.any():
            values[f"{name} continued"] = np.zeros_like(active)
            inside = body.run(values, inside) | values[f"{name} continued"]
            values[name] = step.function(values[name], stride.evaluate(values))
            inside &= holds(values[name], limit)
        return active

    declaration = f"{start.type} {name} = {start.text}, {name}_end = {end.text};"
    advance, test = f"{name} {step.template} {stride.text}", f"{comparison} {name}_end"
    if tests_last:
        return Statement(f"{declaration}\ndo {_braced(body)} while (({advance}) {test});", run)
    return Statement(f"for ({declaration} {name} {test}; {advance}) {_braced(body)}", run)


def scoped(body: Statement) -> Statement:
    return Statement(_braced(body), body.run)


BREAK = Statement("break;", lambda _, active: np.zeros_like(active))
BARRIER = Statement("barrier(CLK_LOCAL_MEM_FENCE);", lambda _, active: active)


def continue_loop(counter: str) -> Statement:
    def run(values: Values, active: Array) -> Array:
        values[f"{counter} continued"] = values[f"{counter} continued"] | active
        return np.zeros_like(active)

    return Statement("continue;", run)


def exchange(value: Expression, partner: Expression, use: Callable[[Expression], Statement]) -> Statement:
    """Return statements that share a scalar in local memory, and `use` that of the work-item `partner`."""
    shared = f"shared_{value.type}"

    def share(values: Values, active: Array) -> Array:
        values[shared] = value.evaluate(values)
        return active

    def receive(values: Values) -> Array:
        first_of_group = np.arange(len(values["id"])) - values["id"][:, 0]
        received: Array = values[shared][first_of_group + partner.evaluate(values)[:, 0]]
        return received

    sharing = Statement(f"{shared}[id] = {value.text};", share)
    return block(
        [sharing, BARRIER, use(Expression(value.type, f"{shared}[{partner.text}]", receive)), BARRIER]
    )
