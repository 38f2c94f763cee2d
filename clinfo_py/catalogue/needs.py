"""The capabilities that a trial or a benchmark can need."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from ..properties.derived import has_dot_product
from ..properties.query import extension, since
from ..units import KIB

if TYPE_CHECKING:
    from ..report import Device


class Need(NamedTuple):
    """A capability. `absence` completes "the device ..." for one that does not advertise it."""

    absence: str
    is_advertised: Callable[["Device"], bool]
    # Its name in --require, if it has one.
    feature: str | None = None


CONTEXT = Need("gives no context", lambda device: True)
COMPILER = Need("has no compiler", lambda device: device.has_compiler)
FILL = Need("predates clEnqueueFillBuffer of OpenCL 1.2", lambda device: since(1, 2)(device.properties))
ATOMICS = Need("predates the atomics of OpenCL 1.1", lambda device: since(1, 1)(device.properties))
LOCAL_MEMORY = Need(
    "has no local memory", lambda device: device.text("CL_DEVICE_LOCAL_MEM_TYPE") != "CL_NONE"
)
LARGE_LOCAL_MEMORY = Need(
    "has too little local memory", lambda device: device.integer("CL_DEVICE_LOCAL_MEM_SIZE") >= 16 * KIB
)
IMAGES = Need("has no images", lambda device: "images" in device.features)
FP64 = Need("has no double precision", lambda device: "fp64" in device.features, "fp64")
FP16 = Need("has no half precision", lambda device: "fp16" in device.features, "fp16")
DOT_PRODUCT = Need(
    "has no integer dot product",
    # NVIDIA's compiler takes the instruction as inline PTX.
    lambda device: (
        has_dot_product(device.properties)
        or (extension("cl_nv_compiler_options")(device.properties) and device.compute_capability >= (6, 1))
    ),
)
IDLE_CARD = Need(
    "is in use, or has no memory of its own",
    lambda device: (
        device.is_discrete and not (device.is_software or device.health.in_use or device.health.is_full)
    ),
)


def first_absence(device: "Device", needs: Iterable[Need]) -> str | None:
    """Return, in words, the first of the needs that the device does not advertise."""
    return next((f"the device {need.absence}" for need in needs if not need.is_advertised(device)), None)
