"""Random choices of expressions and statements."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from ...scalars import UINT, Scalar
from . import expressions as ex
from . import statements as st
from .expressions import WORD, Expression, Type
from .statements import Statement

ARRAY_SIZE = 8
DEEPEST_BLOCK = 3
ID, GROUP, ROUNDS = (ex.variable(name, WORD) for name in ("id", "group", "rounds"))


@dataclass(frozen=True)
class Scope:
    """Where a statement stands. `is_uniform` says that all of a group's work-items get there together."""

    readable: tuple[Expression, ...]
    depth: int = 0
    is_uniform: bool = True
    jumps: tuple[Statement, ...] = ()
    # Repeating an earlier expression makes the optimiser keep its value, over branches and barriers.
    earlier: list[Expression] = field(default_factory=list)

    def inner(self, *, is_uniform: bool, jumps: tuple[Statement, ...]) -> "Scope":
        return Scope(self.readable, self.depth + 1, self.is_uniform and is_uniform, jumps, list(self.earlier))


Maker = Callable[["Generator", Scope], Statement]


class Generator:
    """Makes statements that change `variables`, choosing among the kinds in `weights`."""

    def __init__(
        self, random: Random, variables: Sequence[Expression], group_size: int, weights: Mapping[Maker, int]
    ) -> None:
        self._random, self._variables, self._weights = random, variables, weights
        self._group_size = group_size
        self._integers = [UINT, *(each.type.scalar for each in variables if not each.type.is_float)]
        self._counters = (f"i{number}" for number in itertools.count())

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _constant(self, kind: Type) -> Expression:
        def number() -> int:
            if kind.is_float:
                return self._random.randint(-4, 4)
            power = 1 << self._random.randrange(kind.scalar.bits)
            choices = (
                self._random.randint(1, 17),
                self._random.getrandbits(kind.scalar.bits),
                power,
                power - 1,
                -power,
            )
            return self._random.choice(choices) % (1 << kind.scalar.bits)

        return ex.constant(kind, *(number() for _ in range(self._random.choice((1, kind.width)))))

    def _converted(self, value: Expression, scalar: Scalar) -> Expression:
        kind = Type(scalar, value.type.width)
        if kind == value.type:
            return value
        if not kind.is_float and not value.type.is_float and self._chance(0.5):
            return ex.sign_extended(kind, value)
        return ex.CONVERSIONS[value.type.is_float, kind.is_float].of(kind, value)

    def _read(self, scope: Scope, kind: Type) -> Expression:
        """Return a variable, made to fit the type."""
        fitting = [each for each in scope.readable if each.type == kind]
        value = self._random.choice(fitting if fitting and self._chance(0.75) else scope.readable)
        if value.type.width > 1 and (value.type.width != kind.width or self._chance(0.3)):
            value = ex.swizzle(value, self._random.choices(range(value.type.width), k=kind.width))
        value = self._converted(value, kind.scalar)
        return value if value.type == kind else ex.vector_of(kind, [value])

    def _index(self, scope: Scope, limit: int) -> Expression:
        return ex.REMAINDER.of(WORD, self._expression(scope, WORD, 1), ex.constant(WORD, limit))

    def _expression(self, scope: Scope, kind: Type, depth: int = 2) -> Expression:
        earlier = [each for each in scope.earlier if each.type == kind]
        if earlier and depth < 2 and self._chance(0.25):
            return self._random.choice(earlier)
        if not depth:
            return self._read(scope, kind)
        if kind == WORD and self._chance(0.1):
            return ex.lookup(*(self._read(scope, WORD) for _ in range(3)))
        if kind == WORD and self._chance(0.1):
            return ex.element(self._index(scope, ARRAY_SIZE))
        if kind.width > 1 and self._chance(0.1):
            half = kind.width // 2
            parts = (Type(kind.scalar, width) for width in (half, kind.width - half))
            return ex.vector_of(kind, [self._expression(scope, part, depth - 1) for part in parts])
        operation = self._random.choice(ex.ON_FLOATS if kind.is_float else ex.ON_INTEGERS)
        operands = [
            self._constant(kind)
            if position and self._chance(0.25)
            else self._expression(scope, kind, self._random.randrange(depth))
            for position in range(operation.arity)
        ]
        made = operation.of(kind, *operands)
        if depth == 1 and not any(operand in scope.earlier for operand in operands):
            scope.earlier.append(made)
        return made

    def _condition(self, scope: Scope) -> Expression:
        if self._chance(0.2):
            return self._random.choice(ex.LOGIC).of(WORD, self._condition(scope), self._condition(scope))
        if self._chance(0.25):
            return ex.EQUAL.of(WORD, ID, ex.constant(WORD, self._random.choice((0, 0, self._group_size - 1))))
        kind = self._random.choice(self._variables).type
        comparison = self._random.choice(ex.VECTOR_COMPARISONS if kind.width > 1 else ex.COMPARISONS)
        return comparison.of(WORD, self._read(scope, kind), self._expression(scope, kind, 1))

    def _block(self, scope: Scope, longest: int = 2) -> Statement:
        return st.block([self.statement(scope) for _ in range(self._random.randint(1, longest))])

    def _update(self, name: str, lanes: list[int] | None, value: Expression) -> Statement:
        """Return an assignment that mostly keeps the old value in play, so that an earlier error shows."""
        operators = st.UPDATES if value.type.is_float else st.INTEGER_UPDATES
        if not value.type.is_float and value.type.width > 1 and self._chance(0.15):
            operators = st.SHIFTS
        return st.assignment(
            name, lanes, st.ASSIGN if self._chance(0.15) else self._random.choice(operators), value
        )

    def statement(self, scope: Scope) -> Statement:
        if scope.jumps and self._chance(0.25):
            return st.if_else(self._condition(scope), self._random.choice(scope.jumps), None)
        if self._chance(scope.depth / DEEPEST_BLOCK):
            return self.assignment(scope)
        makers = [maker for maker in self._weights if scope.is_uniform or maker not in NEED_WHOLE_GROUP]
        (maker,) = self._random.choices(makers, [self._weights[maker] for maker in makers])
        return maker(self, scope)

    def assignment(self, scope: Scope) -> Statement:
        kind, name, _ = self._random.choice(self._variables)
        widths = [width for width in (1, 2, 3, 4, 8) if width < kind.width]
        if not widths or self._chance(0.6):
            return self._update(name, None, self._expression(scope, kind, self._random.choice((1, 2, 2))))
        lanes = self._random.sample(range(kind.width), self._random.choice(widths))
        return self._update(name, lanes, self._expression(scope, Type(kind.scalar, len(lanes))))

    def store(self, scope: Scope) -> Statement:
        return st.store(self._index(scope, ARRAY_SIZE), self._expression(scope, WORD))

    def if_else(self, scope: Scope) -> Statement:
        then, otherwise = (scope.inner(is_uniform=False, jumps=scope.jumps) for _ in range(2))
        condition = self._condition(scope)
        return st.if_else(condition, self._block(then), self._block(otherwise) if self._chance(0.5) else None)

    def switch(self, scope: Scope) -> Statement:
        # No power of two: Oclgrind mishandles the narrow integer that such a selector is optimised into.
        count = self._random.choice((5, 7, 12))
        labels = self._random.sample([None, *range(count)], self._random.randint(3, 5))
        jumps = tuple(jump for jump in scope.jumps if jump is not st.BREAK)
        branches = [
            st.Branch(label, self._block(scope.inner(is_uniform=False, jumps=jumps), 1), self._chance(0.3))
            for label in labels
        ]
        return st.switch(self._index(scope, count), branches)

    def _counter(self, rounds: Expression) -> st.Counter:
        name = next(self._counters)
        kind = Type(self._random.choice(self._integers))
        rounds = ex.CONVERSIONS[False, False].of(kind, rounds)
        if self._chance(0.3):
            one, two = ex.constant(kind, 1), ex.constant(kind, 2)
            return st.Counter(name, one, st.MULTIPLY, two, ex.SHIFT_LEFT.of(kind, one, rounds), "<")
        stride = self._random.choice((1, 1, 3, (1 << kind.scalar.bits - 5) + 1, 1 << kind.scalar.bits // 2))
        comparison = self._random.choice(list(st.LOOP_COMPARISONS))
        # Only a loop that tests for equality may wrap around.
        start = {"<": self._random.randrange(3), ">": 9 * stride, "!=": -2 * stride}[comparison]
        step = -stride if comparison == ">" else stride
        first, by = (ex.constant(kind, number % (1 << kind.scalar.bits)) for number in (start, step))
        return st.Counter(name, first, st.ADD, by, ex.MULTIPLY_ADD.of(kind, rounds, by, first), comparison)

    def _loop(self, scope: Scope, rounds: Expression, *, is_uniform: bool) -> Statement:
        counter = self._counter(rounds)
        jumps = () if is_uniform else (st.BREAK, st.continue_loop(counter.name))
        readable = (*scope.readable, *[ex.variable(counter.name, counter.start.type)] * 2)
        inner = replace(scope.inner(is_uniform=is_uniform, jumps=jumps), readable=readable)
        parts = [self._block(inner), self.assignment(inner)]
        if is_uniform:
            parts.insert(
                self._random.randint(1, 2), self._random.choice((self.barrier, self.exchange))(inner)
            )
        if counter.comparison != "!=" and self._chance(0.3):
            return st.scoped(st.loop(counter, st.block(parts), tests_last=True))
        return st.loop(counter, st.block(parts), tests_last=False)

    def _fixed_rounds(self) -> Expression:
        return self._random.choice((ROUNDS, ex.constant(WORD, self._random.randint(2, 7))))

    def loop(self, scope: Scope) -> Statement:
        rounds = self._index(scope, 6) if self._chance(0.7) else self._fixed_rounds()
        return self._loop(scope, rounds, is_uniform=False)

    def loop_with_barrier(self, scope: Scope) -> Statement:
        return self._loop(scope, self._fixed_rounds(), is_uniform=True)

    def barrier(self, scope: Scope) -> Statement:
        return st.BARRIER

    def exchange(self, scope: Scope) -> Statement:
        kind, name, _ = self._random.choice(self._variables)
        lanes = [self._random.randrange(kind.width)] if kind.width > 1 else None
        value = self._expression(scope, Type(kind.scalar), 1)
        partner = self._index(scope, self._group_size)
        return st.exchange(value, partner, lambda received: self._update(name, lanes, received))


NEED_WHOLE_GROUP = (Generator.loop_with_barrier, Generator.barrier, Generator.exchange)
