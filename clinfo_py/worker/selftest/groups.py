"""The table of groups, and the programs into which a group's cases are packed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...report.selftest import Group
from .case import Case, Skipped
from .cases import atomics, claims, conversions, groups, integers, math, memory, programs
from .target import Target

CASES: dict[Group, Callable[[Target], Iterator[Case | Skipped]]] = {
    "integers": integers.cases,
    "conversions": conversions.cases,
    "math": math.cases,
    "groups": groups.cases,
    "atomics": atomics.cases,
    "memory": memory.cases,
    "claims": claims.cases,
    "programs": programs.cases,
}
# Larger programs spread less evenly over the workers, and smaller ones pay more often for starting a build.
PROGRAM_COST = 1500


def list_cases(target: Target, group: Group) -> list[Case | Skipped]:
    """Return a group's cases, with `Skipped` in place of those that need what the device lacks."""
    return [_checked(target, case) for case in CASES[group](target)]


def _checked(target: Target, case: Case | Skipped) -> Case | Skipped:
    lacking = (
        [] if isinstance(case, Skipped) else [need for need in case.needs if need not in target.advertised]
    )
    return Skipped(case.name, f"needs {lacking[0]}") if lacking else case


def cost_of(cases: Iterable[Case]) -> float:
    """Return the cost of a program, in which cases with the same source pay once."""
    return sum({case.source or case.name: case.cost for case in cases}.values())


def pack(cases: Sequence[Case]) -> list[list[Case]]:
    """Return the cases in lists that can each be built as one program."""
    kinds: dict[object, dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        kind = case.name if case.alone else (case.options, type(case))
        kinds[kind][case.source or case.name].append(case)
    packed: list[list[Case]] = []
    for sources in kinds.values():
        packed.append([])
        for sharing in sources.values():
            if cost_of(packed[-1]) >= PROGRAM_COST:
                packed.append([])
            packed[-1] += sharing
    return packed
