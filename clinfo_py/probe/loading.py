"""Loads the drivers: all together, and when that fails, as many as will go together."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from .. import remedies
from ..host.libraries import OBSOLETE_DRIVERS, vendor_of_library
from ..protocol import ExamineLibrary, FindLoader, LoadDrivers
from ..report import Driver, Finding, Loader, RemedyStep, Severity, kinds
from ..systems import system
from .faults import Fault
from .pool import PoolClient, WorkerPool
from .shadowing import shadowing_folder
from .supervisor import Supervisor


class DriverLoading:
    """Finds the pools of workers in which the working drivers load, and records what became of the others."""

    def __init__(self, supervisor: Supervisor, environment: dict[str, str]) -> None:
        self.supervisor, self.environment = supervisor, environment
        self.loader: Loader | None = None
        self.pools: list[WorkerPool] = []
        self.findings: list[Finding] = []
        self._drivers: list[Driver] = []
        # The libraries that gave a platform, and None for a platform that none of them owns.
        self._provided: set[str | None] = set()
        self._examined: dict[Driver, Driver] = {}

    @property
    def drivers(self) -> tuple[Driver, ...]:
        return tuple(self._examined.get(driver, driver) for driver in self._drivers)

    def load_registered(self, meanwhile: Callable[[WorkerPool], None] = lambda pool: None) -> None:
        """Load the registered drivers. `meanwhile` gets their pool just before they start to load."""
        pool = WorkerPool(self.supervisor, self.environment)
        pool.preloads = True
        try:
            self.loader = PoolClient(pool, "the loader").call(FindLoader())
        except Fault as fault:
            self.findings.append(fault.finding("loader", ()))
            return
        self._drivers = system.registered_drivers(self.loader)
        pool.drivers = [driver for driver in self._drivers if driver.state == "loaded"]
        meanwhile(pool)
        empty = [driver for driver in self._drivers if driver.state == "empty"]
        if not (failure := self._load(pool)):
            self.pools = [pool]
        # Given an empty name, Khronos's newer loaders load themselves as a driver, and hang.
        elif empty and isinstance(without_empty := self._try(pool.drivers), WorkerPool):
            self.pools = [without_empty]
            stage, remedy = "loading an empty .icd file", self._unregister(empty[0])
            self.findings.append(failure.finding(_subject(empty), empty, stage, remedy, advice="Remove it."))
        else:
            self._isolate(pool.drivers, failure)
        self._examine_skipped()

    def load_embedded(self, library: str) -> WorkerPool | None:
        pool = self._pool_for_library(Driver("the cpu extra", library))
        if fault := self._load(pool):
            self.findings.append(fault.finding("embedded", pool.drivers))
            return None
        self.pools.append(pool)
        return pool

    def _pool_for_library(self, driver: Driver) -> WorkerPool:
        """Return a pool that loads one library.

        Only pyopencl's loader is sure to take one in place of a folder.
        """
        environment = system.environment_for_library(driver.entry)
        return WorkerPool(self.supervisor, self.environment | environment, [driver], loader="bundled")

    def leave(self) -> None:
        """End the workers, and record any driver that crashes or hangs at exit."""
        for pool, fault in zip(
            self.pools, self.supervisor.side_by_side(WorkerPool.leave, self.pools), strict=True
        ):
            if fault:
                self._record_exit_fault(pool, fault)
            if unrepeated := pool.unexplained_fault():
                self._record_unrepeated(pool.drivers, unrepeated)

    def _record_unrepeated(self, drivers: Sequence[Driver], fault: Fault) -> None:
        # A cold start, or calls that only queue behind each other, look like a hang.
        severity: Severity | None = "warning" if fault.kind == "hung" and not fault.were_calls_short else None
        stage = "once, and not when tried again"
        self.findings.append(fault.finding(_subject(drivers), drivers, stage, severity=severity))

    def _load(self, pool: WorkerPool, *, list_devices: bool = False) -> Fault | None:
        names = ", ".join(driver.name for driver in pool.drivers) or "the loader"
        try:
            task = LoadDrivers([driver.library for driver in pool.drivers], list_devices)
            platforms = PoolClient(pool, names).call(task)
        except Fault as fault:
            return fault
        if pool.loader == "system":
            self.loader = platforms.loader
        pool.libraries = [next(iter(names), None) for names in platforms.libraries]
        self._provided.update(pool.libraries, *platforms.libraries)
        return None

    def _try(self, drivers: Sequence[Driver]) -> WorkerPool | Fault:
        """Load only these drivers, in a new pool."""
        try:
            restriction = system.restricted_environment(drivers, self.supervisor.temporary_folder)
            pool = WorkerPool(self.supervisor, self.environment | restriction, drivers)
        except OSError as error:
            if len(drivers) > 1:
                return Fault("internal", f"no temporary folder can be written: {error.strerror}")
            pool = self._pool_for_library(drivers[0])
        return self._load(pool, list_devices=True) or pool

    def _isolate(self, drivers: Sequence[Driver], fault: Fault) -> None:
        """After the drivers failed to load together, try each alone and then those that worked together."""
        if len(drivers) < 2 or fault.is_ours:
            self._record_broken(drivers, fault)
            return
        alone = self.supervisor.side_by_side(self._try, [[driver] for driver in drivers])
        for driver, outcome in zip(drivers, alone, strict=True):
            if isinstance(outcome, Fault):
                self._record_broken([driver], outcome)
        working = [outcome for outcome in alone if isinstance(outcome, WorkerPool)]
        survivors = [pool.drivers[0] for pool in working]
        together = self._try(survivors) if len(survivors) > 1 else None
        if isinstance(together, WorkerPool):
            self.pools = [together]
        elif together and not together.is_ours:
            self.pools = self._separate(working, together)
        else:
            self.pools = working
        for pool in set(working) - set(self.pools):
            pool.kill()
        if not self.findings:
            self._record_unrepeated(drivers, fault)
        elif self.pools:
            message = "Applications load every driver, and so meet this fault. "
            message += "The numbers are those that the loader gives without the driver at fault."
            self.findings.append(kinds.RENUMBERED.finding("loader", message))

    def _separate(self, alone: list[WorkerPool], fault: Fault) -> list[WorkerPool]:
        """Find the drivers that clash, by leaving out each in turn, and return pools that keep them apart."""
        drivers = [pool.drivers[0] for pool in alone]
        others = [[driver for driver in drivers if driver is not left_out] for left_out in drivers]
        outcomes = self.supervisor.side_by_side(self._try, others) if len(drivers) > 2 else alone[::-1]
        needed = [index for index, outcome in enumerate(outcomes) if isinstance(outcome, WorkerPool)]
        clashing = [drivers[index] for index in needed] or drivers
        # Drivers that are only slow add up to a timeout.
        advice = (
            "If they are only slow, raise --timeout. " * (fault.kind == "hung") + kinds.DRIVERS_CLASH.advice
        )
        # An obsolete driver is missed least, and a GPU vendor's own most.
        spared = max(
            reversed(clashing),
            key=lambda each: (each.stem in OBSOLETE_DRIVERS, vendor_of_library(each.library) is None),
        )
        stage, remedy = "these drivers work alone but not together", self._unregister(spared)
        self.findings.append(
            fault.finding(
                _subject(clashing), clashing, stage, remedy, kind=kinds.DRIVERS_CLASH, advice=advice
            )
        )
        rest = [outcome for outcome in outcomes if isinstance(outcome, WorkerPool)]
        for pool in rest[:-1]:
            if pool not in alone:
                pool.kill()
        return [rest[-1], alone[needed[-1]]] if needed else alone

    def _record_broken(self, drivers: Sequence[Driver], fault: Fault) -> None:
        advice, remedy = fault.finding_kind.advice, []
        is_lone_crash = len(drivers) == 1 and fault.kind == "crashed"
        if folder := shadowing_folder(self.supervisor, drivers[0]) if is_lone_crash else None:
            advice = kinds.LIBRARY_SHADOWED.advice
        elif len(drivers) == 1 and fault.killed_worker:
            advice += " Until then, unregister it so that other drivers work."
            remedy.append(self._unregister(drivers[0]))
        self.findings.append(fault.finding(_subject(drivers), drivers, "loading", *remedy, advice=advice))
        self._examined |= {
            driver: replace(driver, state="broken", detail=fault.text, shadowed_by=folder)
            for driver in drivers
        }

    def _unregister(self, driver: Driver) -> RemedyStep:
        return remedies.unregister(driver, self.drivers)

    def _examine_skipped(self) -> None:
        """Learn why each driver that gave no platform did not."""
        provided = self._provided
        if self.loader and self.loader.preloaded and provided <= {None}:
            # The preloaded library has taken the loader's place.
            self._examined |= {
                each: replace(each, state="unread") for each in self._drivers if each.state == "loaded"
            }
            return
        skipped = [driver for pool in self.pools for driver in pool.drivers if driver.library not in provided]
        for driver, examined in zip(
            skipped, self.supervisor.side_by_side(self._examine, skipped), strict=True
        ):
            # A layer hides whose a platform is, and a working driver then accounts for it.
            if examined.state != "passed-over" or None not in provided:
                self._examined[driver] = examined

    def _examine(self, driver: Driver) -> Driver:
        pool = WorkerPool(self.supervisor, self.environment)
        try:
            state, detail = PoolClient(pool, driver.name).call(ExamineLibrary(driver.library))
        except Fault as fault:
            if fault.kind == "refused" and vendor_of_library(driver.library) == "intel":
                # Where it finds no GPU that it may open, Intel's driver says that it is out of memory.
                return replace(driver, state="no-platform", detail=fault.text, printed=pool.last_words())
            # No application reaches a library whose name is misspelt.
            severity: Severity | None = None if driver.entry == driver.library else "warning"
            self.findings.append(fault.finding(driver.name, [driver], "loading", severity=severity))
            state, detail = "broken", fault.text
        driver = replace(driver, state=state, detail=detail, printed=pool.last_words())
        if state == "unloadable":
            return replace(driver, shadowed_by=shadowing_folder(self.supervisor, driver))
        return driver

    def listen_to(self, vendors: set[str]) -> None:
        """Load these vendors' working drivers alone, and record what they print as they seek cards."""
        drivers = [
            each
            for each in self.drivers
            if each.state == "loaded" and vendor_of_library(each.library) in vendors
        ]
        for driver, outcome in zip(
            drivers, self.supervisor.side_by_side(self._try, [[each] for each in drivers]), strict=True
        ):
            if isinstance(outcome, WorkerPool):
                self._examined[driver] = replace(driver, printed=outcome.last_words())

    def _record_exit_fault(self, pool: WorkerPool, fault: Fault) -> None:
        """Find out which of the pool's drivers fails at exit, by ending each alone."""

        def leave_alone(driver: Driver) -> Fault | None:
            outcome = self._try([driver])
            return outcome.leave() if isinstance(outcome, WorkerPool) else None

        suspects = pool.drivers if len(pool.drivers) > 1 and fault.kind != "deadline" else []
        faults = self.supervisor.side_by_side(leave_alone, suspects)
        blamed = [
            each.finding(driver.name, [driver]) for driver, each in zip(suspects, faults, strict=True) if each
        ]
        self.findings += blamed or [fault.finding(_subject(pool.drivers), pool.drivers)]


def _subject(drivers: Sequence[Driver]) -> str:
    return ", ".join(driver.name for driver in drivers) or "loader"
