"""Loading the drivers: all together, and when that fails, as many as will go together."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ..host import commands
from ..host.icd_files import registered_drivers, restricted_environment
from ..host.libraries import vendor_of_library
from ..protocol import ExamineLibrary, FindLoader, LoadDrivers
from ..report import Driver, Finding, Host, Loader
from .faults import Fault
from .supervisor import Line, Site, Supervisor


class Loading:
    """The sites at which the working drivers can be reached, and what became of the others."""

    def __init__(self, supervisor: Supervisor, host: Host, environment: dict[str, str]) -> None:
        self.supervisor, self.host, self.environment = supervisor, host, environment
        self.loader: Loader | None = None
        self.sites: list[Site] = []
        self.findings: list[Finding] = []
        self._drivers: list[Driver] = []
        # The libraries that gave a platform, and None for a platform that none of them owns.
        self._provided: set[str | None] = set()
        self._examined: dict[Driver, Driver] = {}

    @property
    def drivers(self) -> tuple[Driver, ...]:
        return tuple(self._examined.get(driver, driver) for driver in self._drivers)

    def load_registered(self, meanwhile: Callable[[Site], None] = lambda site: None) -> None:
        site = Site(self.supervisor, self.environment)
        site.preloads = True
        try:
            self.loader = Line(site, "the loader").call(FindLoader())
        except Fault as fault:
            self.findings.append(fault.finding("loader", ()))
            return
        self._drivers = registered_drivers(self.loader)
        site.drivers = [driver for driver in self._drivers if driver.state == "loaded"]
        meanwhile(site)
        empty = [driver for driver in self._drivers if driver.state == "empty"]
        if not (failure := self._load(site)):
            self.sites = [site]
        # Given an empty name, Khronos's newer loaders load themselves as a driver, and hang.
        elif empty and isinstance(without_empty := self._try(site.drivers), Site):
            self.sites = [without_empty]
            finding = failure.finding(_subject(empty), empty, "loading an empty .icd file")
            self.findings.append(replace(finding, advice="Remove it.", command=self._unregister(empty[0])))
        else:
            self._isolate(site.drivers, failure)
        self._examine_skipped()

    def load_embedded(self, library: str) -> Site | None:
        site = self._site_of_library(Driver("the cpu extra", library))
        if fault := self._load(site):
            self.findings.append(fault.finding("embedded", site.drivers))
            return None
        self.sites.append(site)
        return site

    def _site_of_library(self, driver: Driver) -> Site:
        """pyopencl's loader takes a library in place of a folder, which not every loader does."""
        environment = {"OCL_ICD_VENDORS": driver.entry, "OCL_ICD_FILENAMES": ""}
        return Site(self.supervisor, self.environment | environment, [driver], loader="bundled")

    def leave(self) -> None:
        for site, fault in zip(self.sites, self.supervisor.side_by_side(Site.leave, self.sites), strict=True):
            if fault:
                self._blame_exit(site, fault)
            if stray := site.unexplained():
                self._report_stray(site.drivers, stray)

    def _report_stray(self, drivers: Sequence[Driver], fault: Fault) -> None:
        finding = fault.finding(_subject(drivers), drivers, "once, and not when tried again")
        # A cold start, or calls that only queue behind each other, look like a hang.
        self.findings.append(replace(finding, severity="warning") if fault.kind == "hung" else finding)

    def _load(self, site: Site, *, list_devices: bool = False) -> Fault | None:
        names = ", ".join(driver.name for driver in site.drivers) or "the loader"
        try:
            task = LoadDrivers([driver.library for driver in site.drivers], list_devices)
            platforms = Line(site, names).call(task)
        except Fault as fault:
            return fault
        if site.loader == "system":
            self.loader = platforms.loader
        site.libraries = [next(iter(names), None) for names in platforms.libraries]
        self._provided.update(site.libraries, *platforms.libraries)
        return None

    def _try(self, drivers: Sequence[Driver]) -> Site | Fault:
        try:
            restriction = restricted_environment(drivers, self.supervisor.temporary_folder())
            site = Site(self.supervisor, self.environment | restriction, drivers)
        except OSError as error:
            if len(drivers) > 1:
                return Fault("internal", "", f"no temporary folder can be written: {error.strerror}")
            site = self._site_of_library(drivers[0])
        return self._load(site, list_devices=True) or site

    def _isolate(self, drivers: Sequence[Driver], fault: Fault) -> None:
        if len(drivers) < 2 or fault.kind in {"deadline", "internal"}:
            self._condemn(drivers, fault)
            return
        alone = self.supervisor.side_by_side(self._try, [[driver] for driver in drivers])
        for driver, outcome in zip(drivers, alone, strict=True):
            if isinstance(outcome, Fault):
                self._condemn([driver], outcome)
        working = [outcome for outcome in alone if isinstance(outcome, Site)]
        survivors = [site.drivers[0] for site in working]
        together = self._try(survivors) if len(survivors) > 1 else None
        if isinstance(together, Site):
            self.sites = [together]
        elif together and together.kind not in {"deadline", "internal"}:
            self.sites = self._separate(working, together)
        else:
            self.sites = working
        for site in set(working) - set(self.sites):
            site.abandon()
        if not self.findings:
            self._report_stray(drivers, fault)
        elif self.sites:
            message = "Applications load every driver, and so meet this fault. "
            message += "The numbers are those that the loader gives without the driver at fault."
            self.findings.append(Finding("renumbered", "warning", "loader", message))

    def _separate(self, alone: list[Site], fault: Fault) -> list[Site]:
        """Find the drivers that clash: those without any one of which the rest will load."""
        drivers = [site.drivers[0] for site in alone]
        others = [[driver for driver in drivers if driver is not left_out] for left_out in drivers]
        outcomes = self.supervisor.side_by_side(self._try, others) if len(drivers) > 2 else alone[::-1]
        needed = [index for index, outcome in enumerate(outcomes) if isinstance(outcome, Site)]
        clashing = [drivers[index] for index in needed] or drivers
        finding = fault.finding(_subject(clashing), clashing, "these drivers work alone but not together")
        # Drivers that are only slow add up to a timeout.
        advice = (
            f"{'If they are only slow, raise --timeout. ' * (fault.kind == 'hung')}Keep only what you need."
        )
        command = self._unregister(clashing[-1])
        self.findings.append(replace(finding, code="drivers-clash", advice=advice, command=command))
        rest = [outcome for outcome in outcomes if isinstance(outcome, Site)]
        for site in rest[:-1]:
            if site not in alone:
                site.abandon()
        return [rest[-1], alone[needed[-1]]] if needed else alone

    def _condemn(self, drivers: Sequence[Driver], fault: Fault) -> None:
        finding = fault.finding(_subject(drivers), drivers, "loading")
        if len(drivers) == 1 and fault.kind in {"crashed", "hung"}:
            advice = f"{finding.advice} Until then, unregister it so that other drivers work."
            finding = replace(finding, advice=advice, command=self._unregister(drivers[0]))
        self.findings.append(finding)
        self._examined |= {driver: replace(driver, state="broken", detail=fault.text) for driver in drivers}

    def _unregister(self, driver: Driver) -> str:
        return commands.unregister(replace(self.host, drivers=self.drivers), driver)

    def _examine_skipped(self) -> None:
        provided = self._provided
        skipped = [driver for site in self.sites for driver in site.drivers if driver.library not in provided]
        for driver, examined in zip(
            skipped, self.supervisor.side_by_side(self._examine, skipped), strict=True
        ):
            # A layer hides whose a platform is, and a working driver then accounts for it.
            if examined.state != "passed-over" or None not in provided:
                self._examined[driver] = examined

    def _examine(self, driver: Driver) -> Driver:
        site = Site(self.supervisor, self.environment)
        try:
            state, detail = Line(site, driver.name).call(ExamineLibrary(driver.library))
        except Fault as fault:
            if fault.kind == "refused" and vendor_of_library(driver.library) == "intel":
                # Where it finds no GPU that it may open, Intel's driver says that it is out of memory.
                site.abandon()
                return replace(driver, state="no-platform", detail=fault.text)
            finding = fault.finding(driver.name, [driver], "loading")
            # No application reaches a library whose name is misspelt.
            self.findings.append(
                finding if driver.entry == driver.library else replace(finding, severity="warning")
            )
            state, detail = "broken", fault.text
        site.abandon()
        return replace(driver, state=state, detail=detail)

    def _blame_exit(self, site: Site, fault: Fault) -> None:
        def leave_alone(driver: Driver) -> Fault | None:
            outcome = self._try([driver])
            return outcome.leave() if isinstance(outcome, Site) else None

        suspects = site.drivers if len(site.drivers) > 1 and fault.kind != "deadline" else []
        faults = self.supervisor.side_by_side(leave_alone, suspects)
        blamed = [
            each.finding(driver.name, [driver]) for driver, each in zip(suspects, faults, strict=True) if each
        ]
        self.findings += blamed or [fault.finding(_subject(site.drivers), site.drivers)]


def _subject(drivers: Sequence[Driver]) -> str:
    return ", ".join(driver.name for driver in drivers) or "loader"
