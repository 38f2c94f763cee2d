"""Runs sets of cases in one worker, and finds the case to blame when the driver crashes, hangs or refuses."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ...protocol import (
    CaseSet,
    CaseStarted,
    RunCases,
    SearchProgress,
    SelftestSettings,
    Validate,
    WriteReproducer,
)
from ...report import Device
from ...report.selftest_results import CaseFailure, CaseResult, FailureKind
from ..device import BUILDING
from ..faults import Fault
from ..pool import PoolClient

# A set that breaks is cut into this many parts. Fewer parts would mean more rounds of timeouts.
PARTS = 6
MOST_NAMED = 4

Earlier = Mapping[str, CaseResult]


class Outcome(NamedTuple):
    """A case's result, and the set in whose program it came about."""

    result: CaseResult
    cases: CaseSet
    # Whether the failure could come of a busy machine, which can be slow or short of memory for a moment.
    is_doubtful: bool = False


class Attempt(NamedTuple):
    """What one task gave. After a `fault`, `running` is the case that had started and not ended, if any."""

    results: list[CaseResult]
    running: str | None
    fault: Fault | None


class CaseRunner:
    """Its methods raise Fault only if nothing can go on, as at the deadline or without a context."""

    def __init__(
        self,
        client: PoolClient,
        device: Device,
        settings: SelftestSettings,
        show_search: Callable[[float], None],
    ) -> None:
        self._show_search = show_search
        self._client, self._device, self._settings = client, device, settings
        self._retried: list[str] = []

    def make_context(self) -> None:
        self._client.call(Validate(self._device), full_timeout=True)

    def _connect(self) -> None:
        """Replace a worker that has ended. Its context comes first, so that no case is blamed for that."""
        if not self._client.is_connected:
            self.make_context()

    def take_retried(self) -> list[str]:
        """Return the faults since the last call that failed no case, because they did not come back."""
        retried, self._retried = self._retried, []
        return retried

    def run(self, cases: CaseSet, record: Callable[[Outcome], bool]) -> None:
        """Run every case, and each failed one again. `record` gets each outcome, and can end the run.

        A later outcome of a case replaces an earlier one.
        """
        wrong: dict[str, Outcome] = {}
        for outcome in map(self._confirmed, self._settle(cases, cases.names, {}, unoptimised=False)):
            if (failure := outcome.result.failure) and failure.kind == "wrong-result":
                wrong[failure.case] = outcome
            if not record(outcome):
                return
        earlier = {name: each.result for name, each in wrong.items()}
        for plain, *_ in self._settle(cases.holding(wrong), tuple(wrong), earlier, unoptimised=True):
            first = wrong[plain.case]
            record(first._replace(result=first.result.after_unoptimised_run(plain)))

    def reproducer(self, outcome: Outcome) -> str:
        """Return the script for a failure. Where trying it out breaks the driver, it is written untried."""
        result, cases, _ = outcome
        assert result.failure
        task = WriteReproducer(
            self._device, True, self._settings, cases, {result.case: result}, result.failure
        )
        if result.failure.kind == "wrong-result":
            self._connect()
            try:
                return self._client.call(replace(task, may_run=True), full_timeout=True)
            except Fault as fault:
                self._recover_from(fault)
        self._connect()
        return self._client.call(task, full_timeout=True)

    def _confirmed(self, outcome: Outcome) -> Outcome:
        """Run a case that gave no result again, and then without optimisation, in the same program."""
        result, cases, is_doubtful = outcome
        if not result.failure or result.failure.kind == "wrong-result":
            return outcome

        def run(*, unoptimised: bool) -> CaseResult:
            results, _, fault = self._attempt(cases, (result.case,), {}, unoptimised=unoptimised)
            return results[0] if results else _lost(result.case, fault, cases).result

        again = run(unoptimised=False)
        if is_doubtful and (not again.failure or again.failure.kind == "wrong-result"):
            self._retried.append(result.failure.summary)
            return Outcome(again, cases)
        return Outcome(result.after_second_run(again).after_unoptimised_run(run(unoptimised=True)), cases)

    def _settle(
        self, cases: CaseSet, wanted: tuple[str, ...], earlier: Earlier, *, unoptimised: bool
    ) -> Iterable[Outcome]:
        """Yield an outcome for each wanted case, from ever smaller programs if the whole one breaks."""
        while wanted:
            results, running, fault = self._attempt(cases, wanted, earlier, unoptimised=unoptimised)
            yield from (Outcome(each, cases) for each in results)
            ended = {running, *(each.case for each in results)}
            wanted = tuple(name for name in wanted if name not in ended)
            if running:
                yield _lost(running, fault, cases)
            elif wanted and len(cases.units) == 1:
                yield from (_lost(name, fault, cases) for name in wanted)
                return
            elif wanted:
                yield from self._settle_parts(cases, wanted, earlier, fault, unoptimised=unoptimised)
                return

    def _settle_parts(
        self,
        cases: CaseSet,
        wanted: tuple[str, ...],
        earlier: Earlier,
        fault: Fault | None,
        *,
        unoptimised: bool,
    ) -> Iterable[Outcome]:
        """Yield the outcomes of the parts. A fault that none repeats is rare, or needs several cases."""
        units = cases.holding(wanted).units
        size = math.ceil(len(units) / PARTS)
        kinds: set[FailureKind] = set()
        for start in range(0, len(units), size):
            part = replace(cases, units=units[start : start + size])
            names = tuple(name for name in part.names if name in wanted)
            for outcome in self._settle(part, names, earlier, unoptimised=unoptimised):
                if failure := outcome.result.failure:
                    kinds.add(failure.kind)
                yield outcome
        if fault is None or unoptimised or (kind := _kind_of(fault)) in kinds:
            return
        if kind == "crash":
            fewest = self._fewest_that_crash(cases)
            yield _lost(fewest.units[-1][0], fault, fewest)
        elif kind == "build-error" or _is_doubtful(fault):
            # The whole program may have been too large for the device.
            self._retried.append(f"the program that starts with {cases.names[0]}: {fault.text}")
        else:
            yield _lost(wanted[0], fault, cases)

    def _fewest_that_crash(self, cases: CaseSet) -> CaseSet:
        """Leave out halves of the set, then quarters and so on, wherever the rest still crashes."""
        size = len(cases.units)
        while size := size // 2:
            for start in reversed(range(0, len(cases.units), size)):
                rest = replace(cases, units=cases.units[:start] + cases.units[start + size :])
                fault = rest.units and self._attempt(rest, (), {}, unoptimised=False).fault
                cases = rest if fault and fault.kind == "crashed" else cases
        return cases

    def _attempt(
        self, cases: CaseSet, wanted: tuple[str, ...], earlier: Earlier, *, unoptimised: bool
    ) -> Attempt:
        results: dict[str, CaseResult] = {}
        started: list[str] = []

        def keep(item: CaseStarted | SearchProgress | CaseResult) -> None:
            if isinstance(item, CaseStarted):
                started.append(item.case)
            elif isinstance(item, SearchProgress):
                self._show_search(item.share)
            else:
                results[item.case] = item

        self._connect()
        task = RunCases(self._device, True, self._settings, cases, dict(earlier), wanted, unoptimised)
        try:
            self._client.stream(task, keep, full_timeout=True)
        except Fault as fault:
            self._recover_from(fault)
            running = started[-1] if started and started[-1] not in results else None
            return Attempt(list(results.values()), running, fault)
        return Attempt(list(results.values()), None, None)

    def _recover_from(self, fault: Fault) -> None:
        if fault.is_ours:
            raise fault
        if fault.function not in BUILDING:
            # After some errors a context refuses every call, and the next case would be blamed.
            self._client.kill()


def _lost(case: str, fault: Fault | None, cases: CaseSet) -> Outcome:
    """Return the failure of a case that a fault kept from giving a result."""
    if fault is None:
        raise Fault("internal", f"a worker gave no result for {case}")
    others = [unit[0] for unit in cases.units if case not in unit]
    is_joint = 0 < len(others) <= MOST_NAMED and fault.function in BUILDING
    company = f", in one program with: {'; '.join(others)}" if is_joint else ""
    failure = CaseFailure(case, _kind_of(fault), detail=fault.text + company, evidence=fault.evidence)
    return Outcome(CaseResult(case, failure), cases, _is_doubtful(fault))


def _kind_of(fault: Fault) -> FailureKind:
    refusal: FailureKind = "build-error" if fault.function in BUILDING else "error"
    return "crash" if fault.kind == "crashed" else "hang" if fault.kind == "hung" else refusal


def _is_doubtful(fault: Fault) -> bool:
    return fault.kind == "hung" or fault.is_out_of_memory
