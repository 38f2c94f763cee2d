"""One look at the machine, from loading the drivers to seeing them exit."""

import os
import time
from collections.abc import Callable, Sequence
from typing import Self

from msgspec.structs import replace

from .. import __version__
from ..host import libraries
from ..host.files import exists, text_of
from ..host.system import describe_host
from ..protocol import LoadDrivers
from ..report import FORMAT_VERSION, Depth, Device, Finding, Loader, Platform, Report
from .early_health import EarlyHealth
from .faults import Fault
from .loading import Loading
from .patience import Patience
from .subjects import DeviceSubject, PlatformSubject
from .supervisor import Line, Site, Supervisor

CACHE_ADVICE = "Give PoCL a writable folder."
# What a driver does on a machine that lacks its hardware.
IDLE_STATES = {"loaded", "unread", "no-platform"}


class Probe:
    def __init__(
        self,
        command: str,
        depth: Depth,
        patience: Patience,
        notify: Callable[[str], None] | None,
        *,
        runs_kernels: bool = False,
    ) -> None:
        self.command, self.depth = command, depth
        self.supervisor = Supervisor(patience, notify or (lambda text: None), preload=runs_kernels)
        self._host = describe_host()
        self._loading = Loading(self.supervisor, self._host, {})
        self._platforms: list[PlatformSubject] = []
        self._early_health = EarlyHealth(self._host)
        self._findings: list[Finding] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.supervisor.close()

    def discover(
        self, choose: Callable[[Report], Sequence[Device]], *, health: bool = True
    ) -> list[DeviceSubject]:
        """Find every device, learn enough to choose by, and return the chosen. It makes no context."""
        self._loading.load_registered(self._early_health.start if health else lambda site: None)
        self._platforms = self._survey(self._loading.sites)
        self._work_around_pocl_cache()
        if self._host.gpus:
            # On a machine without a display, NVIDIA's device nodes are made when its driver first loads.
            self._host = describe_host()
        if not self._subjects() and not self._is_broken():
            library = libraries.embedded_runtime()
            if library and (site := self._loading.load_embedded(library)):
                self._platforms += self._survey([site], first=len(self._platforms), embedded=True)
        # Through the report, each device learns the parts of its identity that depend on its neighbours.
        for number, (subject, placed) in enumerate(zip(self._subjects(), self.report().devices, strict=True)):
            subject.device = replace(placed, number=number)
        subjects = self.subjects(choose(self.report()))
        if health:
            # Before any context, which another entry for the same card would take for someone else's.
            self.supervisor.side_by_side(
                lambda each: each.read_health(self._early_health.outcome_for(each.device.pci_address)),
                subjects,
            )
        return subjects

    def _is_broken(self) -> bool:
        return bool(self.report().errors) or any(
            each.state not in IDLE_STATES for each in self._loading.drivers
        )

    def subjects(self, devices: Sequence[Device]) -> list[DeviceSubject]:
        ids = {device.id for device in devices}
        return [subject for subject in self._subjects() if subject.id in ids]

    def examine(
        self,
        subjects: Sequence[DeviceSubject],
        *steps: Callable[[DeviceSubject], None],
        keep_first: bool = False,
    ) -> None:
        """Take each device through the steps, side by side. Keeping a context saves making it again."""

        def examine(subject: DeviceSubject) -> None:
            if self.depth != "summary":
                subject.learn(self.depth)
            for step in steps:
                step(subject)
            if not keep_first or subject is not subjects[0]:
                subject.release()

        self.supervisor.side_by_side(examine, subjects)

    def platforms_under(self, loader: str) -> tuple[Loader, list[Platform]] | None:
        """What a program sees that uses another loader: "bundled" for pyopencl's, or a path."""
        site = Site(self.supervisor, self._loading.environment, loader=loader)
        try:
            loaded = Line(site, f"the loader {loader}").call(LoadDrivers([]))
        except Fault:
            return None
        site.libraries = [None] * len(loaded.libraries)
        platforms = [platform.record() for platform in self._survey([site], depth="summary")]
        site.abandon()
        return replace(loaded.loader, platforms=tuple(platform.name for platform in platforms)), platforms

    def compare_loaders(self) -> None:
        """Ask each installed loader for its platforms, unless a driver would only kill that one too."""
        own = self._loading.loader
        if (
            own
            and all(driver.state != "broken" for driver in self._loading.drivers)
            and not self._loading.findings
        ):
            others = libraries.other_loaders(own.path) + ([] if own.bundled else ["bundled"])
            seen = self.supervisor.side_by_side(self.platforms_under, others)
            self._host = replace(self._host, other_loaders=tuple(each[0] for each in seen if each))

    def finish(self) -> Report:
        self._early_health.wait()
        self._loading.leave()
        return self.report()

    def report(self) -> Report:
        platforms = tuple(platform.record() for platform in self._platforms)
        names = tuple(platform.name for platform in platforms if not platform.embedded)
        loader, drivers = self._loading.loader, self._loading.drivers
        subjects = (*self._platforms, *self._subjects())
        return Report(
            format_version=FORMAT_VERSION,
            tool=f"clinfo-py {__version__}",
            command=self.command,
            created=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            coverage=self.depth,
            host=replace(self._host, loader=loader and replace(loader, platforms=names), drivers=drivers),
            platforms=platforms,
        ).with_findings(
            (
                *self._loading.findings,
                *self._findings,
                *(each for subject in subjects for each in subject.findings),
            )
        )

    def _subjects(self) -> list[DeviceSubject]:
        return [device for platform in self._platforms for device in platform.devices]

    def _survey(
        self, sites: Sequence[Site], *, first: int = 0, embedded: bool = False, depth: Depth | None = None
    ) -> list[PlatformSubject]:
        places = [(site, index) for site in sites for index in range(len(site.libraries))]
        platforms = [
            PlatformSubject(site, number, index, embedded=embedded)
            for number, (site, index) in enumerate(places, first)
        ]
        self.supervisor.side_by_side(lambda platform: platform.discover(depth or self.depth), platforms)
        devices = [device for platform in platforms for device in platform.devices]
        self.supervisor.side_by_side(lambda device: device.learn("summary"), devices)
        return platforms

    def _pocl_platforms(self) -> list[PlatformSubject]:
        return [each for each in self._platforms if each.properties.get("CL_PLATFORM_NAME") == libraries.POCL]

    def _work_around_pocl_cache(self) -> None:
        cache = libraries.pocl_cache()
        # PoCL hides its devices if it cannot make the folder, and fails to build if it is read-only.
        is_affected = any(not each.devices or exists(cache) for each in self._pocl_platforms())
        if not is_affected or os.access(cache, os.W_OK | os.X_OK):
            return
        try:
            lent = self.supervisor.temporary_folder()
        except OSError:
            message = f"PoCL cannot write its cache, {text_of(cache)}, and no temporary folder can stand in."
            self._findings = [Finding("cache-workaround", "warning", "host", message, CACHE_ADVICE)]
            return
        for site in self._loading.sites:
            site.abandon()
        self._loading = Loading(self.supervisor, self._host, {"POCL_CACHE_DIR": str(lent)})
        self._loading.load_registered()
        self._platforms = self._survey(self._loading.sites)
        message = (
            f"PoCL cannot write its cache, {text_of(cache)}, so applications get no working device from it. "
            "clinfo-py lent it a temporary folder."
        )
        command = 'export POCL_CACHE_DIR="$(mktemp -d)"'
        self._findings = [
            Finding("cache-workaround", "warning", device.id, message, CACHE_ADVICE, command)
            for platform in self._pocl_platforms()
            for device in platform.devices
        ]
