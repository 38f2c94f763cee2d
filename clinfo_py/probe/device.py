"""Probes one device: its properties, health and context, and which of its capabilities still work."""

from collections.abc import Sequence
from typing import Any, cast

from msgspec.structs import replace

from ..catalogue.needs import COMPILER, CONTEXT, Need
from ..properties.records import device_facts
from ..protocol import (
    AskKernelMultiple,
    DeviceTask,
    ListImageFormats,
    ReadHealth,
    Release,
    Result,
    StreamingTask,
    Validate,
)
from ..report import Depth, Device, Health, kinds
from .connection import OnItem
from .faults import Fault
from .pool import PoolClient
from .queries import PropertyProbe

BUILDING = {"clCreateProgramWithSource", "clBuildProgram", "clCreateKernel"}
# Some drivers finish compiling a kernel at its first launch.
LAUNCHING = "clEnqueueNDRangeKernel"


class DeviceProbe(PropertyProbe):
    """Gathers one device's record, in `device`, and its findings as the calls come back."""

    def __init__(self, device: Device, platform: PropertyProbe, library: str | None) -> None:
        position = (platform.position[0], device.position[1])
        super().__init__(platform.client.pool, device.id, position, library, platform.summary)
        self.platform_properties = platform.properties
        self.device = device
        self._placement: dict[str, str | None] = {}
        # The capabilities that have failed, each with the reason why nothing that needs it is tried again.
        self.lost: dict[Need, str] = {}

    @property
    def is_usable(self) -> bool:
        """Whether anything more can be tried on the device."""
        return CONTEXT not in self.lost

    @property
    def can_run_kernels(self) -> bool:
        return self.device.has_compiler and COMPILER not in self.lost

    def first_loss(self, needs: Sequence[Need]) -> str | None:
        """Return why something with these needs is not tried, if the device has lost one or its context."""
        return next((self.lost[need] for need in (CONTEXT, *needs) if need in self.lost), None)

    def update(self, **changes: Any) -> None:
        self.device = replace(self.device, **changes)

    def notify(self, text: str) -> None:
        self.client.pool.supervisor.notify(f"{self.id} {self.device.name}: {text}")

    def take_own_worker(self) -> None:
        """Run all further tasks in a worker that no other device uses."""
        self.client.pool.preloads = True
        self.client = PoolClient(self.client.pool, self.id, own_worker=True)

    def learn(self, depth: Depth) -> None:
        """Ask for the device's properties, and record what follows from them."""
        self.ask(depth, self.platform_properties)
        self.update(**device_facts(self.properties, self.errors) | self._placement)

    def place(self, address: str | None, partition_of: str | None) -> None:
        """Record where the device really is, in place of the address that its driver gives."""
        self._placement = {"pci_address": address, "partition_of": partition_of}
        self.update(**self._placement)

    def task_device(self) -> Device:
        """Return the device for a task: under its number in its own worker, and without figures."""
        return replace(
            self.device, id="{}:{}".format(*self.position), measurements={}, sweeps={}, trials={}, selftest={}
        )

    def run(
        self, task: DeviceTask[Result], stage: str, needs: Sequence[Need] = (), on_item: OnItem | None = None
    ) -> Result | Fault:
        """Run a task that moves data or runs kernels. A fault is recorded, and may cost a capability."""
        try:
            if on_item and isinstance(task, StreamingTask):
                return cast(Result, self.client.stream(task, on_item, full_timeout=True))
            return self.client.call(task, full_timeout=True)
        except Fault as fault:
            if fault.is_out_of_memory and self._record_if_held(fault):
                return fault
            self.record_fault(fault, stage)
            if lost := _capability_lost_to(fault, needs):
                self.lose(lost, fault)
            return fault

    def lose(self, need: Need, fault: Fault) -> None:
        self.lost.setdefault(need, f"not tried, after {fault.text}")

    def fetch_health(self, *, is_repeat: bool = False, with_slow: bool = False) -> Health | Fault | None:
        """Read the card's sensors, without recording them. A device without an address has none."""
        if not self.device.card_address or self.is_given_up:
            return None
        try:
            return self.client.call(
                ReadHealth(self.device.card_address, self.device.vendor_family, is_repeat, with_slow)
            )
        except Fault as fault:
            return fault

    def record_health(self, outcome: Health | Fault | None) -> None:
        if isinstance(outcome, Fault):
            self.findings.append(outcome.finding(self.id, (), "reading health"))
        elif outcome:
            self.update(health=outcome)

    def validate(self) -> None:
        """Make a context and queues, and record the device's status."""
        if self.is_given_up:
            self.lost[CONTEXT] = "not tried, after a query hung"
            self.update(status="failed", failure=self.lost[CONTEXT])
            return
        try:
            self.client.call(Validate(self.task_device()))
        except Fault as fault:
            stage = (
                "queue" if fault.function in {"clCreateCommandQueue", "clReleaseCommandQueue"} else "context"
            )
            self.lost[CONTEXT] = f"{stage}: {fault.text}"
            if fault.finding_kind is kinds.CONTEXT_FAILED:
                self.record_health(self.fetch_health(with_slow=True))
            if fault.finding_kind is not kinds.CONTEXT_FAILED or not self._record_if_held(fault):
                self.update(status="unchecked" if fault.is_ours else "failed", failure=self.lost[CONTEXT])
                self.record_fault(fault, stage)
        else:
            self.update(status="ok")

    def _record_if_held(self, fault: Fault) -> bool:
        """Mark the device as busy, and return True, if another process is why the driver refused."""
        health = self.device.health
        # In a container, other containers' processes are not listed. Their memory still shows.
        if (
            self.device.status != "ok"
            and health.exclusive
            and (health.processes or (health.memory_used and health.holds_memory))
        ):
            state, cause = (
                "in exclusive use by another process",
                "is in exclusive mode and another process holds it",
            )
        elif health.is_full:
            state, cause = "full of another process's data", "has no memory left by the processes on it"
        else:
            return False
        self.update(status="busy", failure=state)
        self.lost[CONTEXT] = f"the card is {state}"
        self.findings.append(kinds.DEVICE_BUSY.finding(self.id, f"The card {cause}, so {fault.text}."))
        return True

    def ask_kernel_multiple(self) -> None:
        """Record the one property that only a built kernel tells."""
        if self.is_usable and self.can_run_kernels:
            try:
                self._keep(self.client.call(AskKernelMultiple(self.task_device()), full_timeout=True))
                self.update(properties=dict(self.properties), property_errors=dict(self.errors))
            except Fault as fault:
                self.record_fault(fault, "building a kernel")

    def list_image_formats(self) -> None:
        if "images" in self.device.features and self.is_usable:
            try:
                self.update(image_formats=self.client.call(ListImageFormats(self.task_device())))
            except Fault as fault:
                self.record_fault(fault, "image formats", "warning" if fault.kind == "refused" else None)

    def release(self) -> None:
        """Close the device's context, if its worker still lives."""
        if self.client.is_connected:
            try:
                self.client.call(Release(self.task_device()))
            except Fault as fault:
                self.record_fault(fault)


def _capability_lost_to(fault: Fault, needs: Sequence[Need]) -> Need | None:
    """Return what must not be tried again after a fault, because that would only repeat it."""
    if fault.kind == "deadline":
        return CONTEXT
    if fault.function in BUILDING or (fault.function == LAUNCHING and fault.kind == "crashed"):
        # Each further hang would cost a whole timeout.
        return needs[-1] if COMPILER in needs and fault.kind != "hung" else COMPILER
    return CONTEXT if fault.killed_worker else None
