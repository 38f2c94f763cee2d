"""Probes the whole machine, from loading the drivers to seeing them exit."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

from msgspec.structs import replace

from .. import __version__
from ..host import libraries
from ..host.files import exists, text_of
from ..protocol import LoadDrivers
from ..report import (
    FORMAT_VERSION,
    Action,
    Depth,
    Device,
    Finding,
    Gpu,
    Loader,
    Platform,
    Report,
    Scope,
    kinds,
)
from ..systems import system
from ..units import time_now
from .addresses import locate_amd_devices
from .device import DeviceProbe
from .faults import Fault
from .health import EarlyHealth, read_missing_cards
from .loading import DriverLoading
from .platform import PlatformProbe
from .pool import PoolClient, WorkerPool
from .supervisor import Supervisor

# What a driver does on a machine that lacks its hardware.
IDLE_STATES = {"loaded", "unread", "no-platform", "32-bit", "disabled"}


class MachineProbe:
    """One run's look at the machine. It holds a probe for each platform and device, and makes the Report.

    Selected devices are asked for their properties to `depth`, and all others for those named in `summary`.
    `suspects` names the cards that are in trouble, about which it gathers more facts before it finishes.
    """

    def __init__(
        self,
        command: str,
        depth: Depth,
        summary: frozenset[str],
        supervisor: Supervisor,
        suspects: Callable[[Report], Sequence[Gpu]],
    ) -> None:
        self.command, self.depth, self.summary, self.supervisor = command, depth, summary, supervisor
        self._suspects = suspects
        self._host = system.describe_host()
        self._loading = DriverLoading(self.supervisor, {})
        self._platforms: list[PlatformProbe] = []
        self._early_health = EarlyHealth(self._host)
        self._findings: list[Finding] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.supervisor.close()

    def discover(
        self, choose: Callable[[Report], Sequence[Device]], *, health: bool = True, slow_health: bool = False
    ) -> list[DeviceProbe]:
        """Find every device, learn enough to choose by, and return the chosen. It makes no context.

        With `slow_health`, it also makes the readings that take long.
        """
        with_slow = slow_health or self.depth == "all"
        read_early = partial(self._early_health.start, with_slow=with_slow)
        self._loading.load_registered(read_early if health else lambda pool: None)
        self._platforms = self._list_platforms(self._loading.pools)
        self._work_around_pocl_cache()
        if self._host.gpus:
            # On a machine without a display, NVIDIA's device nodes are made when its driver first loads.
            self._host = system.describe_host()
        if not self._devices() and not self._is_broken():
            library = libraries.embedded_runtime(system.embedded_runtime)
            if library and (pool := self._loading.load_embedded(library)):
                self._platforms += self._list_platforms([pool], first=len(self._platforms), embedded=True)
        for platform in self._platforms:
            locate_amd_devices(platform.devices, replace(self._host, drivers=self._loading.drivers))
        # Through the report, each device learns the parts of its identity that depend on its neighbours.
        for number, (probe, placed) in enumerate(zip(self._devices(), self.report().devices, strict=True)):
            probe.device = replace(placed, number=number)
        probes = self.probes_of(choose(self.report()))
        if health:
            # Before any context, which another entry for the same card would take for someone else's.
            self.supervisor.side_by_side(
                lambda each: each.record_health(
                    self._early_health.outcome_for(each.device.pci_address)
                    or each.fetch_health(with_slow=with_slow)
                ),
                probes,
            )
        return probes

    def _is_broken(self) -> bool:
        return bool(self.report().errors) or any(
            each.state not in IDLE_STATES for each in self._loading.drivers
        )

    def probes_of(self, devices: Sequence[Device]) -> list[DeviceProbe]:
        ids = {device.id for device in devices}
        return [probe for probe in self._devices() if probe.id in ids]

    def examine(
        self,
        probes: Sequence[DeviceProbe],
        *steps: Callable[[DeviceProbe], None],
        keep: Sequence[DeviceProbe] = (),
    ) -> None:
        """Take each device through the steps, side by side, and close its context.

        Those of `keep` stay open, which saves making them again.
        """

        def examine(probe: DeviceProbe) -> None:
            if self.depth != "summary":
                probe.learn(self.depth)
            for step in steps:
                step(probe)
            if probe not in keep:
                probe.release()

        self.supervisor.side_by_side(examine, probes)

    def platforms_under(self, loader: str) -> tuple[Loader, list[Platform]] | None:
        """Return what a program sees under another loader: "bundled" for pyopencl's, or a path."""
        pool = WorkerPool(self.supervisor, self._loading.environment, loader=loader)
        try:
            loaded = PoolClient(pool, f"the loader {loader}").call(LoadDrivers([]))
        except Fault:
            return None
        pool.libraries = [None] * len(loaded.libraries)
        platforms = [platform.record() for platform in self._list_platforms([pool], depth="summary")]
        pool.kill()
        return replace(loaded.loader, platforms=tuple(platform.name for platform in platforms)), platforms

    def compare_loaders(self) -> None:
        """Ask each installed loader for its platforms, unless a driver would only kill that one too."""
        own = self._loading.loader
        if (
            own
            and all(driver.state != "broken" for driver in self._loading.drivers)
            and not self._loading.findings
        ):
            others = system.other_loaders(own.path) + ([] if own.bundled else ["bundled"])
            seen = self.supervisor.side_by_side(self.platforms_under, others)
            self._host = replace(self._host, other_loaders=tuple(each[0] for each in seen if each))

    def finish(self) -> Report:
        """End the workers, and return the report with any fault at their exit."""
        self._early_health.wait()
        self._investigate()
        self._loading.leave()
        return self.report()

    def _investigate(self) -> None:
        """If a card is in trouble, gather the kernel's side, NVML's view and the drivers' own words."""
        report = self.report()
        suspects = self._suspects(report)
        if not (suspects or report.errors) or self.supervisor.budget.is_past_deadline:
            return
        self._host = system.investigate(report.host, [gpu.subject for gpu in suspects])
        has_hung = any(each.kind is kinds.DRIVER_HUNG for each in report.findings)
        if has_hung or isinstance(self._early_health.wait(), Fault):
            # More calls would only end in the same way.
            return
        offered = {device.card_address for device in report.devices}
        missing = [
            gpu for gpu in self._host.gpus if gpu.subject in {each.subject for each in suspects} - offered
        ]
        self._loading.listen_to({gpu.vendor for gpu in missing})
        health = read_missing_cards(self.supervisor, missing)
        gpus = (replace(gpu, health=health.get(gpu.subject)) for gpu in self._host.gpus)
        self._host = replace(self._host, gpus=tuple(gpus))

    def report(self) -> Report:
        """Return all that has been learned so far."""
        platforms = tuple(platform.record() for platform in self._platforms)
        names = tuple(platform.name for platform in platforms if not platform.embedded)
        loader, drivers = self._loading.loader, self._loading.drivers
        probes = (*self._platforms, *self._devices())
        return Report(
            format_version=FORMAT_VERSION,
            tool=f"clinfo-py {__version__}",
            command=self.command,
            created=time_now(),
            coverage=self.depth,
            host=replace(self._host, loader=loader and replace(loader, platforms=names), drivers=drivers),
            platforms=platforms,
            scope=Scope(),
        ).with_findings(
            (
                *self._loading.findings,
                *self._findings,
                *(each for probe in probes for each in probe.findings),
            )
        )

    def _devices(self) -> list[DeviceProbe]:
        return [device for platform in self._platforms for device in platform.devices]

    def _list_platforms(
        self,
        pools: Sequence[WorkerPool],
        *,
        first: int = 0,
        embedded: bool = False,
        depth: Depth | None = None,
    ) -> list[PlatformProbe]:
        places = [(pool, index) for pool in pools for index in range(len(pool.libraries))]
        platforms = [
            PlatformProbe(pool, number, index, self.summary, embedded=embedded)
            for number, (pool, index) in enumerate(places, first)
        ]
        self.supervisor.side_by_side(lambda platform: platform.discover(depth or self.depth), platforms)
        devices = [device for platform in platforms for device in platform.devices]
        self.supervisor.side_by_side(lambda device: device.learn("summary"), devices)
        return platforms

    def _pocl_platforms(self) -> list[PlatformProbe]:
        return [each for each in self._platforms if each.properties.get("CL_PLATFORM_NAME") == libraries.POCL]

    def _work_around_pocl_cache(self) -> None:
        """If PoCL cannot write its cache, load the drivers again with a temporary one, and say so."""
        cache = libraries.pocl_cache()
        # PoCL hides its devices if it cannot make the folder, and fails to build if it is read-only.
        counts = [len(each.devices) for each in self._pocl_platforms()]
        is_affected = counts and (exists(cache) or not any(counts))
        if not is_affected or os.access(cache, os.W_OK | os.X_OK):
            return
        try:
            lent = self.supervisor.temporary_folder()
        except OSError:
            message = f"PoCL cannot write its cache, {text_of(cache)}, and no temporary folder can stand in."
            self._findings = [kinds.CACHE_WORKAROUND.finding("host", message)]
            return
        for pool in self._loading.pools:
            pool.kill()
        self._loading = DriverLoading(self.supervisor, {"POCL_CACHE_DIR": str(lent)})
        self._loading.load_registered()
        self._platforms = self._list_platforms(self._loading.pools)
        message = (
            f"PoCL cannot write its cache, {text_of(cache)}, so applications get no working device from it. "
            "clinfo-py lent it a temporary folder."
        )
        self._findings = [
            kinds.CACHE_WORKAROUND.finding(
                device.id, message, Action.SET_TO_TEMPORARY_FOLDER.step("POCL_CACHE_DIR")
            )
            for platform in self._pocl_platforms()
            for device in platform.devices
        ]
