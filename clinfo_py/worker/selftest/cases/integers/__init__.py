"""The group `integers`: operators and builtins on integers, and the operations that move lanes."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import arithmetic, lanes, vector_access


def cases(target: Target) -> Iterator[Case | Skipped]:
    yield from arithmetic.cases(target)
    yield from lanes.cases(target)
    yield from vector_access.cases(target)
