"""Runs sets of cases in one worker, and finds the case to blame when the driver crashes, hangs or refuses."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ...protocol import CaseSet, CaseStarted, RunCases, SelftestSettings, Validate, WriteReproducer
from ...report import Device
from ...report.selftest_results import CaseFailure, CaseResult, FailureKind
from ..device import BUILDING
from ..faults import Fault
from ..pool import PoolClient

# A set that breaks is cut into this many parts. Fewer parts would mean more rounds of timeouts.
PARTS = 6

Inputs = Mapping[str, tuple[int, ...]]


class Outcome(NamedTuple):
    """A case's result, and the set in whose program it came about."""

    result: CaseResult
    cases: CaseSet


class Attempt(NamedTuple):
    """What one task gave. After a `fault`, `running` is the case that had started and not ended, if any."""

    results: list[CaseResult]
    running: str | None
    fault: Fault | None


class CaseRunner:
    """Its methods raise Fault only if nothing can go on, as at the deadline or without a context."""

    def __init__(self, client: PoolClient, device: Device, settings: SelftestSettings) -> None:
        self._client, self._device, self._settings = client, device, settings

    def make_context(self) -> None:
        self._client.call(Validate(self._device), full_timeout=True)

    def _connect(self) -> None:
        """Replace a worker that has ended. Its context comes first, so that no case is blamed for that."""
        if not self._client.is_connected:
            self.make_context()

    def run(self, cases: CaseSet, record: Callable[[Outcome], bool]) -> None:
        """Run every case, and each failed one again. `record` gets each outcome, and can end the run."""
        failed: list[Outcome] = []
        for outcome in map(self._confirmed, self._settle(cases, cases.names, {}, unoptimised=False)):
            failed += [outcome] if outcome.result.failure else []
            if not record(outcome):
                return
        inputs = {each.result.case: each.result.worst_inputs for each in failed}
        by_name = {each.result.case: each for each in failed}
        plain = self._settle(cases.holding(by_name), tuple(by_name), inputs, unoptimised=True)
        for second, _ in plain:
            first, program = by_name[second.case]
            if first.failure and not second.skipped:
                failure = replace(first.failure, unoptimised="failed" if second.failure else "passed")
                record(Outcome(replace(first, failure=failure), program))

    def reproducer(self, outcome: Outcome) -> str:
        """Return the script for a failure. Where trying it out breaks the driver, it is written untried."""
        result, cases = outcome
        assert result.failure
        summary = f"{result.failure.summary}. {result.failure.diagnosis}"
        inputs = {result.case: result.worst_inputs}
        task = WriteReproducer(self._device, True, self._settings, cases, inputs, result.case, summary)
        if result.failure.kind == "wrong-result":
            self._connect()
            try:
                return self._client.call(replace(task, may_run=True), full_timeout=True)
            except Fault as fault:
                self._recover_from(fault)
        self._connect()
        return self._client.call(task, full_timeout=True)

    def _confirmed(self, outcome: Outcome) -> Outcome:
        """Return the outcome after a second run. The worker has already given a wrong result one."""
        result, cases = outcome
        if not result.failure or result.failure.again:
            return outcome
        second = self._attempt(cases, (result.case,), {}, unoptimised=False)
        again = second.results[0] if second.results else _lost(result.case, second.fault, cases)
        # A busy machine can be slow or short of memory for a moment, but nothing excuses a crash.
        is_excused = result.failure.kind != "crash" and second.results
        return Outcome(again if is_excused else result.after_second_run(again), cases)

    def _settle(
        self, cases: CaseSet, wanted: tuple[str, ...], inputs: Inputs, *, unoptimised: bool
    ) -> Iterable[Outcome]:
        """Yield an outcome for each wanted case, from ever smaller programs if the whole one breaks."""
        while wanted:
            results, running, fault = self._attempt(cases, wanted, inputs, unoptimised=unoptimised)
            yield from (Outcome(each, cases) for each in results)
            ended = {running, *(each.case for each in results)}
            wanted = tuple(name for name in wanted if name not in ended)
            if running:
                yield Outcome(_lost(running, fault, cases), cases)
            elif wanted and len(cases.units) == 1:
                yield from (Outcome(_lost(name, fault, cases), cases) for name in wanted)
                return
            elif wanted:
                yield from self._settle_parts(cases, wanted, inputs, fault, unoptimised=unoptimised)
                return

    def _settle_parts(
        self,
        cases: CaseSet,
        wanted: tuple[str, ...],
        inputs: Inputs,
        fault: Fault | None,
        *,
        unoptimised: bool,
    ) -> Iterable[Outcome]:
        """Yield the outcomes of the parts. If only the whole crashes, one of its cases stands for it."""
        units = cases.holding(wanted).units
        size = math.ceil(len(units) / PARTS)
        is_unexplained = fault is not None and fault.kind == "crashed"
        held: Outcome | None = None
        for start in range(0, len(units), size):
            part = replace(cases, units=units[start : start + size])
            names = tuple(name for name in part.names if name in wanted)
            for outcome in self._settle(part, names, inputs, unoptimised=unoptimised):
                failure = outcome.result.failure
                is_unexplained &= not failure or failure.kind != "crash"
                if held or failure:
                    yield outcome
                else:
                    held = outcome
        if held:
            yield Outcome(_lost(held.result.case, fault, cases), cases) if is_unexplained else held

    def _attempt(
        self, cases: CaseSet, wanted: tuple[str, ...], inputs: Inputs, *, unoptimised: bool
    ) -> Attempt:
        results: dict[str, CaseResult] = {}
        started: list[str] = []

        def keep(item: CaseStarted | CaseResult) -> None:
            if isinstance(item, CaseStarted):
                started.append(item.case)
            else:
                results[item.case] = item

        self._connect()
        task = RunCases(self._device, True, self._settings, cases, dict(inputs), wanted, unoptimised)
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
            self._client.disconnect()


def _lost(case: str, fault: Fault | None, cases: CaseSet) -> CaseResult:
    """Return the failure of a case that a fault kept from giving a result."""
    if fault is None:
        raise Fault("internal", f"a worker gave no result for {case}")
    refusal: FailureKind = "build-error" if fault.function in BUILDING else "error"
    kind: FailureKind = "crash" if fault.kind == "crashed" else "hang" if fault.kind == "hung" else refusal
    others = len(cases.names) - 1
    company = (
        f", in one program with {others} other cases"
        if len(cases.units) > 1 and fault.function in BUILDING
        else ""
    )
    return CaseResult(case, CaseFailure(case, kind, detail=fault.text + company, evidence=fault.evidence))
