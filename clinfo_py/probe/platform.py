"""Probes one platform: its properties, and the list of its devices."""

from ..properties.records import in_table_order, platform_name
from ..protocol import ListDevices
from ..report import Depth, Device, Platform
from .device import DeviceProbe
from .faults import Fault
from .pool import WorkerPool
from .queries import PropertyProbe


class PlatformProbe(PropertyProbe):
    """`index` is the platform's number in the report, and `index_in_pool` that in its workers."""

    def __init__(
        self, pool: WorkerPool, index: int, index_in_pool: int, summary: frozenset[str], *, embedded: bool
    ) -> None:
        self.index, self.embedded, self.library = index, embedded, pool.libraries[index_in_pool]
        super().__init__(pool, f"{index}:*", (index_in_pool, None), self.library, summary)
        self.devices: list[DeviceProbe] = []

    def discover(self, depth: Depth) -> None:
        """Ask for the platform's properties, and make a probe for each of its devices."""
        self.ask(depth, {})
        try:
            listed = self.client.call(ListDevices(self.position[0]))
        except Fault as fault:
            self.record_fault(fault)
            return
        for index in range(listed.count):
            device = Device(
                f"{self.index}:{index}", 0, "", default=index == listed.default, embedded=self.embedded
            )
            self.devices.append(DeviceProbe(device, self, self.library))

    def record(self) -> Platform:
        properties, errors = in_table_order(self.properties), in_table_order(self.errors)
        devices = tuple(probe.device for probe in self.devices)
        name = platform_name(properties)
        return Platform(self.index, name, self.library, self.embedded, properties, errors, devices)
