"""Gathers the outcomes of one group's cases as the workers deliver them."""

from collections import Counter

from msgspec.structs import replace

from ...protocol import CaseList, SelftestSettings
from ...report.selftest_results import Accuracy, FailureKind, GroupResult
from .isolation import Outcome

# A group is given up when it has lost this many cases in one way, since finding each takes time.
MOST_LOST: dict[FailureKind, tuple[int, str]] = {
    "hang": (4, "hangs"),
    "crash": (24, "crashes"),
    "error": (48, "errors"),
    "build-error": (240, "failed builds"),
}


class Tally:
    def __init__(self, listed: CaseList, settings: SelftestSettings) -> None:
        self.listed, self._settings = listed, settings
        self.names = [name for cases in listed.sets for name in cases.names]
        self.outcomes: dict[str, Outcome] = {}
        self.stopped: str | None = None
        self.retried: list[str] = []
        self._lost: dict[FailureKind, set[str]] = {kind: set() for kind in MOST_LOST}

    def record(self, outcome: Outcome) -> bool:
        """Keep an outcome, in place of any earlier one of its case. Return whether the group goes on."""
        self.outcomes[outcome.result.case] = outcome
        if (failure := outcome.result.failure) and failure.kind in MOST_LOST:
            most, what = MOST_LOST[failure.kind]
            self._lost[failure.kind].add(failure.case)
            if len(self._lost[failure.kind]) >= most:
                self.stopped = self.stopped or f"given up after {most} {what}"
        return self.stopped is None

    def result(self) -> GroupResult:
        """Return the group's record, with its cases in the order in which they are listed."""
        results = [self.outcomes[name].result for name in self.names if name in self.outcomes]
        failures = tuple(each.failure for each in results if each.failure)
        skips = Counter(each.skipped for each in (*self.listed.skipped, *results) if each.skipped)
        untested = len(self.names) - len(results)
        return GroupResult(
            passed=sum(not each.failure and not each.skipped for each in results),
            failed=len(failures),
            skipped=skips.total(),
            untested=untested,
            stopped=self.stopped if untested or not results else None,
            seed=self._settings.seed,
            exhaustive=self._settings.search_seconds > 0,
            failures=failures,
            retried=tuple(sorted(set(self.retried))),
            skips=dict(skips),
            accuracy=_worst_of_each([each.accuracy for each in results if each.accuracy]),
        )


def _worst_of_each(measured: list[Accuracy]) -> tuple[Accuracy, ...]:
    """Return one record for each function and type: the worst error, with the share of any search."""
    worst: dict[tuple[str, str], Accuracy] = {}
    for each in measured:
        known = worst.get((each.function, each.type), each)
        worst[each.function, each.type] = replace(
            max(known, each, key=lambda one: one.ulp), share=known.share or each.share
        )
    return tuple(worst.values())
