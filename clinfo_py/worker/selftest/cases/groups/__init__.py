"""Work-items, work-groups and sub-groups."""

from collections.abc import Iterator

from ...case import Case, KernelCase, Skipped
from ...target import Target
from ..common import largest_group
from . import collectives, ids, local_memory


def cases(target: Target) -> Iterator[Case | Skipped]:
    for module in (ids, local_memory, collectives):
        yield from (_if_allowed(target, case) for case in module.cases(target))


def _if_allowed(target: Target, case: Case | Skipped) -> Case | Skipped:
    group = case.local_size if isinstance(case, KernelCase) else None
    if any(size > largest_group(target, dimension) for dimension, size in enumerate(group or ())):
        return Skipped(case.name, "needs a larger work-group than the device allows")
    return case
