"""Work-items, work-groups and sub-groups."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import collectives, ids, local_memory


def cases(target: Target) -> Iterator[Case | Skipped]:
    for module in (ids, local_memory, collectives):
        yield from module.cases(target)
