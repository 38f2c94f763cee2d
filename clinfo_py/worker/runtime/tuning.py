"""The shape that kernels take on a device, and the limits on a single command."""

from collections.abc import Iterator
from typing import NamedTuple

from ...properties.query import since
from ...report import Device
from ...units import GIB, KIB, power_of_two_below

# Seconds. Short enough not to freeze a display, or to trip its watchdog.
LONGEST_COMMAND = 0.08
# Drivers count elements in 32 bits here and there.
LARGEST_COMMAND = 4 * GIB
SMALLEST_COMMAND = 64 * KIB
WIDEST_GROUP = 256


class Tuning(NamedTuple):
    """`group` is the size of a work-group, and `width` the number of 32-bit lanes in a vector."""

    group: int
    width: int
    compute_units: int

    @classmethod
    def for_device(cls, device: Device) -> "Tuning":
        units = min(max(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), 1), 1024)
        # A processor wants each work-item to run through long vectors, and a GPU wants neighbouring
        # work-items on neighbouring addresses. Groups need the atomics of OpenCL 1.1.
        if device.is_cpu or not since(1, 1)(device.properties):
            return cls(1, 16, units)
        widest = min(device.integer("CL_DEVICE_MAX_WORK_GROUP_SIZE") or 64, WIDEST_GROUP)
        return cls(power_of_two_below(widest), 4, units)

    @property
    def is_serial(self) -> bool:
        """Whether each work-group is a single work-item."""
        return self.group == 1


def spans(size: int, length: int) -> Iterator[tuple[int, int]]:
    """Cut the range from 0 to `size` into pieces of `length`, and yield the start and stop of each."""
    return ((start, min(start + length, size)) for start in range(0, size, length))
