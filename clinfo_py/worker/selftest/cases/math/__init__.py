"""The group `math`: the math, common, relational and geometric builtins on floating-point types."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import elementwise, geometric


def cases(target: Target) -> Iterator[Case | Skipped]:
    yield from elementwise.cases(target)
    yield from geometric.cases(target)
