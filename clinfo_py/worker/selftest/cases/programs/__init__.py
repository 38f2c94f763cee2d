"""Whole programs, which meet the faults of the optimiser."""

from collections.abc import Iterator

from ...case import Case, Skipped
from ...target import Target
from . import algorithms, kept_values, long_loops, random_programs


def cases(target: Target) -> Iterator[Case | Skipped]:
    for module in (algorithms, long_loops, kept_values, random_programs):
        yield from module.cases(target)
