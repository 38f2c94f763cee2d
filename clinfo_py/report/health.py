"""The table of health readings. Each field of `Health` is one row: how it is read, shown and compared."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Protocol, get_type_hints

from msgspec import Struct

from ..units import MIB, format_size, link_text

Unit = Literal["", "degC", "B", "%", "W", "MHz", "bit", "names", "yes/no"]

BUSY_UTILIZATION = 20
IDLE_MEMORY = 64 * MIB
# With less than this share of its memory free, a card counts as full.
FULL_BELOW = 0.05
# NVML's reasons that tell of a limit being hit. Being idle, or a clock that was asked for, is no throttling.
NVML_THROTTLE_BITS = {"hardware": 0x48, "power-brake": 0x80, "power-cap": 0x4, "thermal": 0x60}


class Link(NamedTuple):
    """A card's PCIe link, and the most that both the card and its slot support."""

    generation: int | None
    width: int | None
    max_generation: int | None
    max_width: int | None


class SysfsCard(Protocol):
    """A card's folder in sysfs. Each method returns None for what cannot be read."""

    @property
    def link(self) -> Link: ...
    def integer(self, name: str) -> int | None: ...
    def monitor(self, divisor: float, *names: str) -> float | None: ...
    def temperature(self, kind: str) -> float | None: ...
    def error_count(self, kind: str) -> int | None: ...
    def throttle_reasons(self) -> tuple[str, ...] | None: ...
    def has_display(self) -> bool | None: ...


class Metric(NamedTuple):
    """A Prometheus gauge. `factor` converts a reading to the gauge's base unit."""

    name: str
    factor: float = 1


class Margin(NamedTuple):
    """How far a reading may lie above and below its model's median before `fleet` names the node."""

    above: float
    below: float = float("inf")
    only_when_idle: bool = False


class Reading(NamedTuple):
    """One row of the table."""

    meaning: str
    unit: Unit = ""
    # Takes the pynvml module and a card's handle.
    nvml: Callable[[Any, Any], Any] | None = None
    sysfs: Callable[[SysfsCard], Any] | None = None
    # Takes sysfs's value and NVML's, where both answered.
    combine: Callable[[Any, Any], Any] = lambda sysfs, nvml: nvml
    # `dump` shows a reading that has a label. `show` replaces the usual text.
    label: str | None = None
    show: Callable[["Health"], str] | None = None
    metric: Metric | None = None
    margin: Margin | None = None
    # Whether a rise between two reports is a difference.
    counts_errors: bool = False
    # Whether this program's own use of the card changes it, so that only the first reading is kept.
    is_disturbed_by_tests: bool = False

    def text(self, value: Any) -> str:
        """Return a value of this reading as people read it, or "" for None."""
        if value is None:
            return ""
        if self.unit == "B":
            return format_size(int(value))
        if self.unit == "names":
            return ", ".join(value) or "none"
        if self.unit == "yes/no":
            return "yes" if value else "no"
        suffix = {"": "", "%": "%", "degC": " C"}.get(self.unit, f" {self.unit}")
        return str(round(value, 1)).removesuffix(".0") + suffix


def _out_of(part: str, whole: str) -> str:
    return f"{part} of {whole}" if part and whole else part


def _link_summary(health: "Health") -> str:
    now = link_text(health.pcie_generation, health.pcie_width) if health.pcie_width else ""
    best = link_text(health.pcie_max_generation, health.pcie_max_width) if health.pcie_max_width else ""
    return _out_of(now, best)


def _throttle_names(reasons: int) -> tuple[str, ...]:
    return tuple(name for name, bits in NVML_THROTTLE_BITS.items() if reasons & bits)


# fmt: off
class Health(Struct, frozen=True, omit_defaults=True):
    """Sensor readings in degrees Celsius, bytes, percent, watts, bits and MHz. An unread one is absent."""

    temperature: Annotated[float | None, Reading(
        "Temperature of the chip", "degC",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTemperature(gpu, nv.NVML_TEMPERATURE_GPU),
        sysfs=lambda card: card.temperature("input"),
        label="Temperature", metric=Metric("temperature_celsius"), margin=Margin(15, only_when_idle=True),
    )] = None
    temperature_limit: Annotated[float | None, Reading(
        "Temperature at which the card slows itself down", "degC",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTemperatureThreshold(
            gpu, nv.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) or None,
        sysfs=lambda card: card.temperature("crit") or None,
        label="Temperature limit", metric=Metric("temperature_limit_celsius"),
    )] = None
    memory_used: Annotated[int | None, Reading(
        "Device memory in use before any test", "B",
        # The second version leaves the driver's reserve out of what is used, as nvidia-smi does.
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMemoryInfo(gpu, nv.nvmlMemory_v2).used,
        sysfs=lambda card: card.integer("mem_info_vram_used"),
        label="Memory used",
        show=lambda health: _out_of(health.text("memory_used"), health.text("memory_total")),
        metric=Metric("memory_used_bytes"), margin=Margin(512 * MIB, only_when_idle=True),
        is_disturbed_by_tests=True,
    )] = None
    memory_total: Annotated[int | None, Reading(
        "Device memory", "B",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMemoryInfo(gpu).total,
        sysfs=lambda card: card.integer("mem_info_vram_total"),
        metric=Metric("memory_size_bytes"),
    )] = None
    utilization: Annotated[float | None, Reading(
        "Share of the time in use before any test", "%",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetUtilizationRates(gpu).gpu,
        sysfs=lambda card: card.integer("gpu_busy_percent"),
        label="Utilisation", metric=Metric("utilization_ratio", 0.01), is_disturbed_by_tests=True,
    )] = None
    power: Annotated[float | None, Reading(
        "Power drawn before any test", "W",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetPowerUsage(gpu) / 1000,
        sysfs=lambda card: card.monitor(1e6, "power1_average", "power1_input"),
        label="Power", show=lambda health: _out_of(health.text("power"), health.text("power_limit")),
        metric=Metric("power_watts"), is_disturbed_by_tests=True,
    )] = None
    power_limit: Annotated[float | None, Reading(
        "Power limit", "W",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
        sysfs=lambda card: card.monitor(1e6, "power1_cap", "power1_max") or None,
        metric=Metric("power_limit_watts"), margin=Margin(5, 5),
    )] = None
    throttling: Annotated[tuple[str, ...] | None, Reading(
        "Reasons for lowered clocks", "names",
        nvml=lambda nv, gpu: _throttle_names(nv.nvmlDeviceGetCurrentClocksEventReasons(gpu)),
        sysfs=lambda card: card.throttle_reasons(),
        label="Throttling", metric=Metric("throttle_reasons"),
    )] = None
    ecc_corrected: Annotated[int | None, Reading(
        "Corrected ECC errors since the driver loaded",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
            gpu, nv.NVML_MEMORY_ERROR_TYPE_CORRECTED, nv.NVML_VOLATILE_ECC),
        sysfs=lambda card: card.error_count("ce"),
        label="ECC errors, corrected", metric=Metric("ecc_corrected_errors"), margin=Margin(10),
        counts_errors=True,
    )] = None
    ecc_uncorrected: Annotated[int | None, Reading(
        "Uncorrected ECC errors since the driver loaded",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
            gpu, nv.NVML_MEMORY_ERROR_TYPE_UNCORRECTED, nv.NVML_VOLATILE_ECC),
        sysfs=lambda card: card.error_count("ue"),
        label="ECC errors, uncorrected", metric=Metric("ecc_uncorrected_errors"), counts_errors=True,
    )] = None
    pcie_generation: Annotated[int | None, Reading(
        "Generation of the PCIe link",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetCurrPcieLinkGeneration(gpu) or None,
        sysfs=lambda card: card.link.generation,
        metric=Metric("pcie_generation"),
    )] = None
    pcie_max_generation: Annotated[int | None, Reading(
        "Highest generation of both card and slot",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMaxPcieLinkGeneration(gpu) or None,
        sysfs=lambda card: card.link.max_generation,
        # NVML does not always know of a slot that offers less than the card can take.
        combine=min, metric=Metric("pcie_max_generation"),
    )] = None
    pcie_width: Annotated[int | None, Reading(
        "Lanes of the PCIe link",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetCurrPcieLinkWidth(gpu) or None,
        sysfs=lambda card: card.link.width,
        label="PCIe link, idle", show=lambda health: "" if health.pcie_under_load else _link_summary(health),
        metric=Metric("pcie_lanes"),
    )] = None
    pcie_max_width: Annotated[int | None, Reading(
        "Most lanes of both card and slot",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMaxPcieLinkWidth(gpu) or None,
        sysfs=lambda card: card.link.max_width,
        combine=min, metric=Metric("pcie_max_lanes"),
    )] = None
    pcie_under_load: Annotated[bool | None, Reading(
        "Whether the link was read while transfers ran", "yes/no",
        label="PCIe link", show=lambda health: _link_summary(health) if health.pcie_under_load else "",
    )] = None
    memory_bus_width: Annotated[int | None, Reading(
        "Width of the memory bus", "bit",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMemoryBusWidth(gpu) or None,
    )] = None
    memory_clock: Annotated[int | None, Reading(
        "Highest clock of the memory", "MHz",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMaxClockInfo(gpu, nv.NVML_CLOCK_MEM) or None,
    )] = None
    processes: Annotated[int | None, Reading(
        "Other processes that compute on the card",
        nvml=lambda nv, gpu: len(nv.nvmlDeviceGetComputeRunningProcesses(gpu)),
        label="Other processes", is_disturbed_by_tests=True,
    )] = None
    exclusive: Annotated[bool | None, Reading(
        "Whether only one process may use the card at a time", "yes/no",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetComputeMode(gpu) == nv.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS,
    )] = None
    display: Annotated[bool | None, Reading(
        "Whether the card drives a display", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetDisplayActive(gpu)),
        sysfs=lambda card: card.has_display(),
    )] = None
    # fmt: on

    @property
    def holds_memory(self) -> bool:
        """Whether more memory is in use than an idle card holds, or that is unknown."""
        return self.memory_used is None or self.memory_used > IDLE_MEMORY

    @property
    def is_working(self) -> bool:
        """Whether another process is computing on the card."""
        # Utilisation lags by up to a second, so a job that has just ended still shows in it.
        return (self.utilization or 0) >= BUSY_UTILIZATION and self.holds_memory

    @property
    def is_full(self) -> bool:
        """Whether other processes hold nearly all of the card's memory."""
        used, total = self.memory_used, self.memory_total
        return bool(used and total and (total - used) * round(1 / FULL_BELOW) < total)

    @property
    def in_use(self) -> bool:
        """Whether another process is on the card, even an idle one."""
        return bool(self.processes) or self.is_working

    def text(self, name: str) -> str:
        """Return one reading as people read it, or "" if it was not read."""
        return READINGS[name].text(getattr(self, name))


READINGS: dict[str, Reading] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Health, include_extras=True).items()
}
