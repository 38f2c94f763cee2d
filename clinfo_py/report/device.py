"""A device, and what was read from it, tried on it and measured on it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Scalar = bool | int | float | str
Value = Scalar | list[Scalar] | dict[str, Scalar | list[Scalar]]
Properties = dict[str, Value]
Status = Literal["ok", "failed", "busy", "unchecked"]
Flag = Literal["noisy", "busy", "cached", "above-limit", "zero-copy"]
Figure = Annotated[float, Meta(gt=0, le=1e30)]

BUSY_UTILIZATION = 20
IDLE_MEMORY = 64 << 20
SATURATING_SIZE = 8 << 20


class Health(Struct, frozen=True, omit_defaults=True):
    """Sensor readings in degrees Celsius, bytes, percent, watts, bits and MHz. An unread one is absent."""

    temperature: float | None = None
    memory_used: int | None = None
    memory_total: int | None = None
    utilization: float | None = None
    power: float | None = None
    power_limit: float | None = None
    throttling: tuple[str, ...] | None = None
    ecc_corrected: int | None = None
    ecc_uncorrected: int | None = None
    pcie_generation: int | None = None
    pcie_max_generation: int | None = None
    pcie_width: int | None = None
    pcie_max_width: int | None = None
    pcie_under_load: bool | None = None
    memory_bus_width: int | None = None
    memory_clock: int | None = None
    processes: int | None = None
    exclusive: bool | None = None
    display: bool | None = None

    @property
    def holds_memory(self) -> bool:
        return self.memory_used is None or self.memory_used > IDLE_MEMORY

    @property
    def is_working(self) -> bool:
        # Utilisation lags by up to a second, so a job that has just ended still shows in it.
        return (self.utilization or 0) >= BUSY_UTILIZATION and self.holds_memory

    @property
    def in_use(self) -> bool:
        return bool(self.processes) or self.is_working


class Measurement(Struct, frozen=True):
    """The median of `samples`, or null and a `reason`. `spread` is their interquartile range over it."""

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

    @property
    def figure(self) -> float | None:
        """The value, if it may be shown or compared."""
        return self.value if self.verified else None

    @property
    def regime(self) -> int | None:
        """The size where the figure depends on it, and None where it is large enough not to."""
        return self.size if "cached" in self.flags or (self.size or 0) < SATURATING_SIZE else None

    def compares_with(self, other: "Measurement") -> bool:
        return self.size == other.size or self.regime == other.regime

    def gain_over(self, earlier: float) -> float | None:
        """The relative change since `earlier`, negative when worse. A time is better when lower."""
        if self.figure is None:
            return None
        change = self.figure / earlier - 1
        return -change if self.unit == "s" else change


class Trial(Struct, frozen=True):
    """The result of one functional test: buffer, kernel, bandwidth, memory or gl-sharing."""

    outcome: Literal["passed", "failed", "skipped"]
    detail: str = ""
    size: int | None = None
    errors: int | None = None
    offsets: tuple[int, ...] = ()
    bits: tuple[int, ...] = ()


class Device(Struct, frozen=True, eq=False):
    """One entry of a platform. Two are equal when they are the same hardware under the same platform."""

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
    health: Health = field(default_factory=Health)
    properties: Properties = {}
    property_errors: dict[str, str] = {}
    image_formats: dict[str, tuple[str, ...]] = {}
    trials: dict[str, Trial] = {}
    measurements: dict[str, Measurement] = {}
    sweeps: dict[str, tuple[Measurement, ...]] = {}

    @property
    def hardware(self) -> tuple[str | int | None, ...]:
        """What this entry shares with every other entry for the same hardware, and with no others."""
        if self.pci_address:
            return (self.pci_address, self.uuid if self.sliced else None)
        return (self.uuid,) if self.uuid else (self.platform, self.name, self.ordinal)

    @property
    def position(self) -> tuple[int, int]:
        platform, device = self.id.split(":")
        return int(platform), int(device)

    @property
    def is_cpu(self) -> bool:
        return "cpu" in self.types

    @property
    def is_discrete(self) -> bool:
        """Whether nothing says that it shares the host's memory."""
        return not self.is_cpu and "unified_memory" not in self.features

    @property
    def has_compiler(self) -> bool:
        """True unless it says otherwise: a failed query must not excuse it from building."""
        return self.properties.get("CL_DEVICE_COMPILER_AVAILABLE") is not False

    @property
    def may_lack_compiler(self) -> bool:
        """A healthy FPGA has none, and the embedded profile does not ask for one."""
        is_fixed_function = bool(self.types) and set(self.types) <= {"accelerator", "custom"}
        return is_fixed_function or self.text("CL_DEVICE_PROFILE") == "EMBEDDED_PROFILE"

    @property
    def figures(self) -> dict[str, Measurement]:
        """The measurements that gave a verified value."""
        return {test: each for test, each in self.measurements.items() if each.figure}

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
