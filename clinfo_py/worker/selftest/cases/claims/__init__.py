"""Whether what a device advertises is true."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import features, languages, limits


def cases(target: Target) -> Iterator[Case | Skipped]:
    for module in (limits, languages, features):
        yield from module.cases(target)
