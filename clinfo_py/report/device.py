"""A device, and what was read from it, tried on it and measured on it."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from .builds import Build
from .health import Health
from .host import OPENCL_ON_12
from .selftest_results import GroupResult
from .stress import Stress
from .suitability import Suitability

Scalar = bool | int | float | str
Value = Scalar | list[Scalar] | dict[str, Scalar | list[Scalar]]
Properties = dict[str, Value]
Status = Literal["ok", "failed", "busy", "unchecked"]
Layout = Literal["json", "raw", "text", "amd", "list"]
Flag = Literal["noisy", "busy", "cached", "above-limit", "zero-copy", "together"]
Figure = Annotated[float, Meta(gt=0, le=1e30)]

SATURATING_SIZE = 8 << 20
# A pass that lasts this many seconds owes nothing to the cost of a launch, however small its buffer.
SATURATING_SECONDS = 0.002
SOFTWARE_NAMES = re.compile(
    "llvmpipe|softpipe|lavapipe|swiftshader|basic render driver|oclgrind|simulator|emulat(ion|or)",
    re.IGNORECASE,
)
# Cards of one model report a little more or less memory, by driver and by ECC mode.
LIKE_MEMORY = 0.15


class Measurement(Struct, frozen=True):
    """One benchmark's result: a median, or null and a `reason`.

    `spread` is the interquartile range over the median. `failed` tells a test that went wrong from one that
    was skipped.
    """

    value: Figure | None
    unit: str
    verified: bool = False
    samples: tuple[float, ...] = ()
    reason: str | None = None
    spread: float | None = None
    size: int | None = None
    counted: str | None = None
    clock: Literal["event", "wall"] | None = None
    variant: str | None = None
    limit: Figure | None = None
    flags: tuple[Flag, ...] = ()
    failed: bool = False

    @property
    def figure(self) -> float | None:
        """The value, if it may be shown or compared."""
        return self.value if self.verified else None

    @property
    def is_shared(self) -> bool:
        """Whether other work ran beside it, so that it says nothing about the device alone."""
        return "busy" in self.flags or "together" in self.flags

    @property
    def limiting_size(self) -> int | None:
        """The buffer's size if it is so small that the figure depends on it, and otherwise None."""
        if not self.size or ("cached" not in self.flags and self.size >= SATURATING_SIZE):
            return None
        return None if self.is_slow_pass else self.size

    @property
    def is_slow_pass(self) -> bool:
        """Whether one pass over the buffer took so long that the cost of a command does not show."""
        is_rate = self.value and self.unit != "s"
        return bool(is_rate and min(self.size or 0, 1 << 64) / (self.value or 1) >= SATURATING_SECONDS)

    def compares_with(self, other: "Measurement") -> bool:
        """Return whether the two were measured so alike, and on such sizes, that they can be compared."""
        if ("together" in self.flags) != ("together" in other.flags):
            return False
        if self.size == other.size:
            return True
        smaller, larger = sorted((self, other), key=lambda each: each.size or 0)
        # A device that is slow even on the smaller buffer would be no faster on the larger.
        return smaller.limiting_size is None and (
            larger.limiting_size is None or (self.unit != "s" and (smaller.value or 0) < (larger.value or 0))
        )

    def gain_over(self, earlier: float) -> float | None:
        """The relative change since `earlier`, negative when worse. A time is better when lower."""
        if self.figure is None:
            return None
        change = self.figure / earlier - 1
        return -change if self.unit == "s" else change


class Total(Struct, frozen=True):
    """The sum of the rates that these devices reached at the same time."""

    value: Figure
    unit: str
    devices: tuple[str, ...]


class Trial(Struct, frozen=True):
    """The result of one functional test.

    `is_fault` marks one that failed by a fault which has a finding of its own, or that such a fault kept from
    running.
    """

    outcome: Literal["passed", "failed", "skipped"]
    detail: str = ""
    size: int | None = None
    errors: int | None = None
    offsets: tuple[int, ...] = ()
    bits: tuple[int, ...] = ()
    is_fault: bool = False
    refused_allocation: int | None = None


class Device(Struct, frozen=True, eq=False):
    """One entry of a platform. Two are equal when they are the same hardware under the same platform.

    `refused_allocation` is the smallest buffer that the driver refused to a trial or a benchmark.
    `counter_rises` says by how much each counter of errors in `health` rose during the run. `partition_of` is
    the card's address, where `pci_address` is that of a compute partition.

    `captured_as` is the layout of clinfo's output from which it was read, and `unknown_features` are those
    about which that output does not tell.
    """

    id: Annotated[str, Meta(pattern=r"^[0-9]{1,6}:[0-9]{1,6}$")]
    number: int
    name: str
    types: tuple[str, ...] = ()
    status: Status = "unchecked"
    failure: str | None = None
    platform: str = ""
    vendor_family: str | None = None
    pci_address: str | None = None
    uuid: str | None = None
    ordinal: int = 0
    sliced: bool = False
    default: bool = False
    embedded: bool = False
    pyopencl_id: str | None = None
    features: tuple[str, ...] = ()
    unknown_features: tuple[str, ...] = ()
    captured_as: Layout | None = None
    health: Health = field(default_factory=Health)
    properties: Properties = {}
    property_errors: dict[str, str] = {}
    image_formats: dict[str, tuple[str, ...]] = {}
    trials: dict[str, Trial] = {}
    measurements: dict[str, Measurement] = {}
    sweeps: dict[str, tuple[Measurement, ...]] = {}
    refused_allocation: int | None = None
    selftest: dict[str, GroupResult] = {}
    stress: Stress | None = None
    counter_rises: dict[str, int] = {}
    partition_of: str | None = None
    builds: tuple[Build, ...] = ()
    suitability: Suitability | None = None

    @property
    def card_address(self) -> str | None:
        """The address under which the kernel knows its card."""
        return self.partition_of or self.pci_address

    @property
    def full_name(self) -> str:
        """Its name, after that of the board where AMD's driver names only the chip."""
        board = self.text("CL_DEVICE_BOARD_NAME_AMD").strip()
        return f"{board} ({self.name})" if board and board not in self.name else self.name

    @property
    def hardware(self) -> tuple[str | int | None, ...]:
        """What this entry shares with every other entry for the same hardware, and with no others."""
        if self.pci_address:
            return (self.pci_address, (self.uuid or self.ordinal) if self.sliced else None)
        return (self.uuid,) if self.uuid else (self.platform, self.name, self.ordinal)

    @property
    def position(self) -> tuple[int, int]:
        platform, device = self.id.split(":")
        return int(platform), int(device)

    @property
    def type_text(self) -> str:
        return "/".join(each.upper() if each in {"cpu", "gpu"} else each for each in self.types)

    @property
    def is_cpu(self) -> bool:
        return "cpu" in self.types

    @property
    def is_software(self) -> bool:
        """Whether it is a software renderer or a simulator, whatever type it claims."""
        claims_to_be_both = self.is_cpu and "gpu" in self.types
        return claims_to_be_both or bool(SOFTWARE_NAMES.search(self.name))

    @property
    def runs_on_processor(self) -> bool:
        """Whether it is the host's processor, or software that imitates other hardware on it."""
        return self.is_cpu or self.is_software

    @property
    def is_translated(self) -> bool:
        """Whether it is Microsoft's layer over Direct3D, which offers every display adapter once more."""
        return self.platform == OPENCL_ON_12

    @property
    def is_discrete(self) -> bool:
        """Whether nothing says that it shares the host's memory."""
        return not self.is_cpu and "unified_memory" not in self.features

    @property
    def compute_capability(self) -> tuple[int, int]:
        """NVIDIA's version of its architecture, or (0, 0)."""
        major, minor = (f"CL_DEVICE_COMPUTE_CAPABILITY_{part}_NV" for part in ("MAJOR", "MINOR"))
        return self.integer(major), self.integer(minor)

    @property
    def has_compiler(self) -> bool:
        """Whether it can build kernels. A failed query counts as yes, so that it still has to."""
        return self.properties.get("CL_DEVICE_COMPILER_AVAILABLE") is not False

    @property
    def may_lack_compiler(self) -> bool:
        """Whether a healthy device of its kind may have no compiler, as an FPGA has none."""
        is_fixed_function = bool(self.types) and set(self.types) <= {"accelerator", "custom"}
        return is_fixed_function or self.text("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE"

    @property
    def figures(self) -> dict[str, Measurement]:
        """The measurements that gave a verified value."""
        return {test: each for test, each in self.measurements.items() if each.figure}

    def has_feature(self, name: str) -> bool | None:
        """Return whether it advertises a feature, or None if the capture that it comes from does not tell."""
        return None if name in self.unknown_features else name in self.features

    def is_same_model(self, other: "Device") -> bool:
        """Return whether both are one model under one platform. Slices of different sizes are not."""
        if (self.platform, self.name) != (other.platform, other.name):
            return False
        units, memory = "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_GLOBAL_MEM_SIZE"
        less, more = sorted((self.integer(memory), other.integer(memory)))
        has_like_memory = not self.is_discrete or more - less <= LIKE_MEMORY * more
        return self.integer(units) == other.integer(units) and has_like_memory

    def integer(self, name: str) -> int:
        """A numeric property, or 0 where the driver gave none that it could have."""
        value = self.properties.get(name)
        return value if isinstance(value, int) and 0 <= value < 1 << 64 else 0

    def text(self, name: str) -> str:
        value = self.properties.get(name)
        return value if isinstance(value, str) else ""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Device):
            return NotImplemented
        return (self.platform, self.hardware) == (other.platform, other.hardware)

    def __hash__(self) -> int:
        return hash((self.platform, self.hardware))
