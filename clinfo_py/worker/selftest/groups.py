"""The table of groups, and the programs into which a group's cases are packed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from ...defaults import Group
from ...protocol import CaseSet
from .case import Case, Skipped
from .cases import atomics, claims, conversions, groups, integers, math, memory, programs
from .cases.math.exhaustive import SearchCase
from .cases.math.exhaustive import cases as search_cases
from .expressions import ExpressionCase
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
# The searches stay in one set, to share their time evenly. It takes longest, so it starts first.
SEARCH_COST = 1e9


def list_cases(target: Target, group: Group, *, exhaustive: bool) -> list[Case | Skipped]:
    """Return a group's cases, with `Skipped` in place of those that need what the device lacks."""
    searches = search_cases(target) if exhaustive and group == "math" else ()
    return [_checked(target, case) for case in (*CASES[group](target), *searches)]


def _checked(target: Target, case: Case | Skipped) -> Case | Skipped:
    lacking = (
        [] if isinstance(case, Skipped) else [need for need in case.needs if need not in target.advertised]
    )
    return Skipped(case.name, f"needs {lacking[0]}") if lacking else case


def pack(group: Group, cases: Sequence[Case]) -> list[CaseSet]:
    """Return the cases in sets that can each be built as one program."""
    kinds: dict[object, dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        kind = (
            case.name
            if case.alone
            else (case.options, isinstance(case, ExpressionCase), isinstance(case, SearchCase))
        )
        kinds[kind][case.source or case.name].append(case)
    packed: list[CaseSet] = []
    for sources in kinds.values():
        units: list[tuple[str, ...]] = []
        cost = 0.0
        for number, sharing in enumerate(sources.values(), 1):
            units.append(tuple(case.name for case in sharing))
            cost += sharing[0].cost if sharing[0].source or isinstance(sharing[0], ExpressionCase) else 0
            if cost >= PROGRAM_COST or number == len(sources):
                is_search = isinstance(sharing[0], SearchCase)
                packed.append(CaseSet(group, tuple(units), SEARCH_COST if is_search else cost))
                units, cost = [], 0
    return packed
