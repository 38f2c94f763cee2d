"""A platform or device under examination, gathering its record and findings as the calls come back."""

from typing import Any

from msgspec.structs import replace

from ..properties.records import device_facts, in_table_order, platform_name
from ..properties.table import QUERIES_BY_NAME
from ..protocol import (
    AskProperties,
    DeviceTask,
    ListDevices,
    ListImageFormats,
    ReadHealth,
    Release,
    Result,
    TryBuffer,
    TryKernel,
    Validate,
)
from ..report import Depth, Device, Finding, Health, Platform, Properties, Trial
from .faults import Fault
from .supervisor import Line, Site

# A driver that dies of this many queries dies of any. A hang costs far more time than a crash.
MOST_CRASHES, MOST_HANGS = 12, 2


class Subject:
    def __init__(self, site: Site, id: str, position: tuple[int, int | None], library: str | None) -> None:
        self.id, self.position = id, position
        self.line = Line(site, id)
        self.drivers = [driver for driver in site.drivers if driver.library == library][:1]
        self.properties: Properties = {}
        self.errors: dict[str, str] = {}
        self.findings: list[Finding] = []
        self._fatal_queries: list[str] = []
        # It has hung, and the time for hangs is running out.
        self.is_given_up = False

    def blame(self, fault: Fault, stage: str = "") -> None:
        if fault.kind != "deadline" or all(finding.code != fault.code for finding in self.findings):
            self.findings.append(fault.finding(self.id, self.drivers, stage))

    def ask(self, depth: Depth, inherited: Properties) -> None:
        """Ask for the properties not yet known, going round any query that kills the worker."""
        while not self.is_given_up and self._is_worth_asking():
            task = AskProperties(*self.position, depth, inherited | self.properties, list(self.errors))
            try:
                answers, fault = self.line.call_for_answers(task)[1], None
            except Fault as error:
                answers, fault = list(error.answers), error
            for answer in answers:
                if answer.value is None:
                    self.errors[answer.name] = answer.error
                else:
                    self.properties[answer.name] = answer.value
            if fault is None:
                return
            self.blame(fault)
            name = fault.step.partition("(")[2].removesuffix(")")
            if name not in QUERIES_BY_NAME or fault.kind not in {"crashed", "hung"}:
                return
            self.errors[name] = fault.text.removeprefix(f"{fault.step} ")
            self._fatal_queries.append(fault.kind)
            self.is_given_up = fault.kind == "hung" and self.line.site.supervisor.patience.is_nearly_spent

    def _is_worth_asking(self) -> bool:
        return len(self._fatal_queries) < MOST_CRASHES and self._fatal_queries.count("hung") < MOST_HANGS


class PlatformSubject(Subject):
    def __init__(self, site: Site, index: int, index_at_site: int, *, embedded: bool) -> None:
        self.index, self.embedded, self.library = index, embedded, site.libraries[index_at_site]
        super().__init__(site, f"{index}:*", (index_at_site, None), self.library)
        self.devices: list[DeviceSubject] = []

    def discover(self, depth: Depth) -> None:
        self.ask(depth, {})
        try:
            listed = self.line.call(ListDevices(self.position[0]))
        except Fault as fault:
            self.blame(fault)
            return
        self.devices = [DeviceSubject(self, index, index == listed.default) for index in range(listed.count)]

    def record(self) -> Platform:
        properties, errors = in_table_order(self.properties), in_table_order(self.errors)
        devices = tuple(subject.device for subject in self.devices)
        name = platform_name(properties)
        return Platform(self.index, name, self.library, self.embedded, properties, errors, devices)


class DeviceSubject(Subject):
    def __init__(self, platform: PlatformSubject, index: int, is_default: bool) -> None:
        position = (platform.position[0], index)
        super().__init__(platform.line.site, f"{platform.index}:{index}", position, platform.library)
        self._platform_properties = platform.properties
        self.device = Device(self.id, 0, "", default=is_default, embedded=platform.embedded)
        # Why nothing more is tried on this device, once that is so.
        self.obstacle: str | None = None

    def update(self, **changes: Any) -> None:
        self.device = replace(self.device, **changes)

    def learn(self, depth: Depth) -> None:
        self.ask(depth, self._platform_properties)
        self.update(**device_facts(self.properties, self.errors))

    def task_device(self) -> Device:
        """The device under the number that it has in its own worker."""
        return replace(self.device, id="{}:{}".format(*self.position), measurements={}, sweeps={})

    def work(self, task: DeviceTask[Result], stage: str) -> Result | Fault:
        """Run kernels or move data. After a hang or a failed build, all the rest would only repeat it."""
        try:
            return self.line.call(task, full_timeout=True)
        except Fault as fault:
            self.blame(fault, stage)
            if fault.kind in {"crashed", "hung", "deadline"} or fault.code == "build-failed":
                self.obstacle = f"not tried, after {fault.text}"
            return fault

    def read_health(self, known: Health | Fault | None = None) -> None:
        if known is None and self.device.pci_address and not self.is_given_up:
            try:
                known = self.line.call(ReadHealth(self.device.pci_address, self.device.vendor_family))
            except Fault as fault:
                known = fault
        if isinstance(known, Fault):
            self.findings.append(known.finding(self.id, (), "reading health"))
        elif known:
            self.update(health=known)

    def validate(self) -> None:
        if self.is_given_up:
            self.obstacle = "not tried, after a query hung"
            self.update(status="failed", failure=self.obstacle)
            return
        try:
            self.line.call(Validate(self.task_device()))
        except Fault as fault:
            stage = "queue" if "Queue" in fault.step else "context"
            self.obstacle = f"{stage}: {fault.text}"
            if fault.code == "context-failed" and self._is_held_by_another_process():
                self.update(status="busy", failure="in exclusive use by another process")
                message = f"The card is in exclusive mode and another process holds it, so {fault.text}."
                self.findings.append(Finding("device-busy", "warning", self.id, message, "Try again later."))
            else:
                self.update(
                    status="unchecked" if fault.kind == "deadline" else "failed", failure=self.obstacle
                )
                self.blame(fault, stage)
        else:
            self.update(status="ok")

    def _is_held_by_another_process(self) -> bool:
        self.read_health()
        health = self.device.health
        # In a container, other containers' processes are not listed. Their memory still shows.
        return bool(health.exclusive and (health.processes or (health.memory_used and health.holds_memory)))

    def list_image_formats(self) -> None:
        if "images" in self.device.features and not self.obstacle:
            try:
                self.update(image_formats=self.line.call(ListImageFormats(self.task_device())))
            except Fault as fault:
                self.blame(fault, "image formats")
                if fault.kind == "refused":
                    self.findings[-1] = replace(self.findings[-1], severity="warning")

    def record_trial(self, name: str, trial: Trial) -> None:
        self.update(trials={**self.device.trials, name: trial})

    def try_out(self, name: str, task: DeviceTask[Trial]) -> None:
        outcome = Trial("skipped", self.obstacle) if self.obstacle else self.work(task, name)
        self.record_trial(name, Trial("failed", outcome.text) if isinstance(outcome, Fault) else outcome)

    def try_buffer_and_kernel(self) -> None:
        self.try_out("buffer", TryBuffer(self.task_device()))
        if self.device.has_compiler:
            self.try_out("kernel", TryKernel(self.task_device()))
        else:
            self.record_trial("kernel", Trial("skipped", "the device has no compiler"))

    def release(self) -> None:
        if self.line.is_connected:
            try:
                self.line.call(Release(self.task_device()))
            except Fault as fault:
                self.blame(fault)
