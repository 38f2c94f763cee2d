"""Shares one device's sets of cases among workers. Many drivers build one program at a time in a process."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...catalogue.needs import COMPILER, first_absence
from ...defaults import GROUPS, SEARCH_SECONDS, Group
from ...protocol import CaseList, CaseSet, ListCases, RunTrial, SelftestSettings
from ...report import Device, Report, kinds
from .. import sizing
from ..device import DeviceProbe
from ..faults import Fault
from ..pool import PoolClient
from .isolation import CaseRunner, Outcome
from .tally import Tally


class SelftestOptions(NamedTuple):
    """`save` is given the device, group, case and script of each failure, and returns the script's path."""

    groups: Sequence[Group] = GROUPS
    seed: int = 0
    search_seconds: float = 0
    save: Callable[[Device, Group, str, str], str] | None = None


def run_selftest(probe: DeviceProbe, options: SelftestOptions) -> None:
    """Run the groups on a device that was validated, and record their results."""
    if probe.is_usable and probe.can_run_kernels and "kernel" not in probe.device.trials:
        # A compiler that can build nothing would otherwise be tried on every case.
        probe.run(RunTrial(probe.task_device(), True, "kernel"), "kernel", (COMPILER,))
    run = DeviceRun(probe, options)
    run.run()
    probe.update(selftest={group: tally.result() for group, tally in run.tallies.items()})


def repeat_selftest(probe: DeviceProbe, earlier: Report) -> None:
    """Run the groups that an earlier report has for this device, with the same seed and search."""
    results = next((each.selftest for each in earlier.devices if each == probe.device), {})
    if groups := [group for group in GROUPS if group in results]:
        first = results[groups[0]]
        run_selftest(probe, SelftestOptions(groups, first.seed, SEARCH_SECONDS if first.exhaustive else 0))


class DeviceRun:
    """The self-test of one device. Its threads, one for each worker, take sets from one queue."""

    def __init__(self, probe: DeviceProbe, options: SelftestOptions) -> None:
        self._probe, self._options, self._device = probe, options, probe.task_device()
        self._workers = sizing.affordable_workers(probe.device)
        free = sizing.free_on(probe.device) - self._workers * sizing.context_memory(probe.device)
        version = str(probe.platform_properties.get("CL_PLATFORM_VERSION", ""))
        self._settings = SelftestSettings(options.seed, options.search_seconds, max(free, 0), version)
        self.tallies: dict[Group, Tally] = {}
        self._waiting: deque[CaseSet] = deque()
        self._stopped = first_absence(probe.device, [COMPILER]) or probe.first_loss([COMPILER])
        self._lock, self._connecting = threading.Lock(), threading.Lock()

    def run(self) -> None:
        self.tallies = {group: Tally(self._list(group), self._settings) for group in self._options.groups}
        sets = [cases for tally in self.tallies.values() for cases in tally.listed.sets]
        self._waiting.extend(sorted(sets, key=lambda cases: -cases.cost))
        pool, label = self._probe.client.pool, self._probe.id
        others = [PoolClient(pool, label, own_worker=True) for _ in range(min(self._workers, len(sets)) - 1)]
        if not self._stopped:
            pool.supervisor.side_by_side(self._work, [self._probe.client, *others])
        for tally in self.tallies.values():
            tally.stopped = tally.stopped or self._stopped

    def _list(self, group: Group) -> CaseList:
        try:
            return self._probe.client.call(ListCases(self._device, self._settings, group), full_timeout=True)
        except Fault as fault:
            self._stop(fault)
            return CaseList([], [])

    def _work(self, client: PoolClient) -> None:
        """Run sets in one worker until none is left."""
        runner = CaseRunner(client, self._device, self._settings, self._show_search)
        is_first = client is self._probe.client
        try:
            if is_first:
                runner.make_context()
            if is_first or self._join(client, runner):
                while cases := self._take():
                    self._run_set(runner, cases)
        except Fault as fault:
            self._stop(fault)
        finally:
            if not is_first:
                client.kill()

    def _join(self, client: PoolClient, runner: CaseRunner) -> bool:
        """Start a further worker, and return whether it got a context. A card may allow only one."""
        try:
            client.call(ListCases(self._device, self._settings, self._options.groups[0]), full_timeout=True)
            # A GPU's driver makes contexts one after another, and asked for many at once delivers all last.
            with contextlib.nullcontext() if self._device.is_cpu else self._connecting:
                if self._waiting:
                    runner.make_context()
        except Fault:
            return False
        return True

    def _take(self) -> CaseSet | None:
        with self._lock:
            while self._waiting and not self._stopped:
                if not self.tallies[(cases := self._waiting.popleft()).group].stopped:
                    return cases
        return None

    def _run_set(self, runner: CaseRunner, cases: CaseSet) -> None:
        tally = self.tallies[cases.group]

        def record(outcome: Outcome) -> bool:
            with self._lock:
                return tally.record(outcome)

        self._show_progress(cases.group)
        runner.run(cases, record)
        tally.retried.extend(runner.take_retried())
        for outcome in filter(None, map(tally.outcomes.get, cases.names)):
            if (failure := outcome.result.failure) and (path := self._save_reproducer(runner, outcome)):
                record(
                    outcome._replace(
                        result=replace(outcome.result, failure=replace(failure, reproducer=path))
                    )
                )

    def _save_reproducer(self, runner: CaseRunner, outcome: Outcome) -> str | None:
        if not self._options.save:
            return None
        script = runner.reproducer(outcome)
        try:
            return self._options.save(self._probe.device, outcome.cases.group, outcome.result.case, script)
        except OSError as error:
            message = f"A reproducer could not be written: {error.strerror}."
            self._probe.findings.append(kinds.REPRODUCER_NOT_SAVED.finding(self._probe.id, message))
            return None

    def _show_search(self, share: float) -> None:
        self._show_progress(f"searching, at {share:.1%} of all inputs")

    def _show_progress(self, activity: str) -> None:
        with self._lock:
            outcomes = [each for tally in self.tallies.values() for each in tally.outcomes.values()]
        total = sum(len(tally.names) for tally in self.tallies.values())
        failed = sum(bool(each.result.failure) for each in outcomes)
        self._probe.notify(f"{len(outcomes)} of {total} cases, {failed} failed; now {activity}")

    def _stop(self, fault: Fault) -> None:
        with self._lock:
            if not self._stopped:
                self._stopped = f"stopped after {fault.text}"
                self._probe.record_fault(fault, "selftest")
