"""The table of health readings. Each field of `Health` is one row: how it is read, shown and compared."""

from typing import Annotated, get_type_hints

from msgspec import Struct

from ..units import MIB, link_text
from . import kinds, nvml_readers
from .reading import Alarm, Margin, Metric, Reading

BUSY_UTILIZATION = 20
IDLE_MEMORY = 64 * MIB
# With less than this share of its memory free, a card counts as full.
FULL_BELOW = 0.05


def _out_of(part: str, whole: str) -> str:
    return f"{part} of {whole}" if part and whole else part


def _any(count: int | None) -> bool | None:
    return None if count is None else count > 0


def _link_summary(health: "Health") -> str:
    now = link_text(health.pcie_generation, health.pcie_width) if health.pcie_width else ""
    best = link_text(health.pcie_max_generation, health.pcie_max_width) if health.pcie_max_width else ""
    return _out_of(now, best)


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
    memory_temperature: Annotated[float | None, Reading(
        "Temperature of the memory", "degC",
        nvml=nvml_readers.memory_temperature,
        sysfs=lambda card: card.memory_temperature("input"),
        label="Memory temperature", metric=Metric("memory_temperature_celsius"),
        margin=Margin(15, only_when_idle=True),
    )] = None
    memory_temperature_limit: Annotated[float | None, Reading(
        "Temperature of the memory at which the card slows itself down", "degC",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTemperatureThreshold(
            gpu, nv.NVML_TEMPERATURE_THRESHOLD_MEM_MAX) or None,
        sysfs=lambda card: card.memory_temperature("crit"),
        is_read_once=True,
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
        sysfs=lambda card: card.power(),
        label="Power", show=lambda health: _out_of(health.text("power"), health.text("power_limit")),
        metric=Metric("power_watts"), is_disturbed_by_tests=True,
    )] = None
    power_limit: Annotated[float | None, Reading(
        "Power limit", "W",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetEnforcedPowerLimit(gpu) / 1000,
        sysfs=lambda card: card.monitor(1e6, "power1_cap", "power1_max", "power2_max") or None,
        metric=Metric("power_limit_watts"), margin=Margin(5, 5),
    )] = None
    default_power_limit: Annotated[float | None, Reading(
        "Power limit that the card has unless it is changed", "W",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetPowerManagementDefaultLimit(gpu) / 1000,
        sysfs=lambda card: card.monitor(1e6, "power1_cap_default") or None,
        metric=Metric("default_power_limit_watts"), is_read_once=True,
    )] = None
    throttling: Annotated[tuple[str, ...] | None, Reading(
        "Reasons for lowered clocks", "names",
        nvml=nvml_readers.throttling,
        sysfs=lambda card: card.throttle_reasons(),
        label="Throttling", metric=Metric("throttle_reasons"),
    )] = None
    ecc_corrected: Annotated[int | None, Reading(
        "Corrected ECC errors since the driver loaded",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
            gpu, nv.NVML_MEMORY_ERROR_TYPE_CORRECTED, nv.NVML_VOLATILE_ECC),
        sysfs=lambda card: card.error_count("ce"),
        label="ECC errors, corrected", metric=Metric("ecc_corrected_errors"), margin=Margin(10),
        counts_errors="corrected",
    )] = None
    ecc_uncorrected: Annotated[int | None, Reading(
        "Uncorrected ECC errors since the driver loaded",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetTotalEccErrors(
            gpu, nv.NVML_MEMORY_ERROR_TYPE_UNCORRECTED, nv.NVML_VOLATILE_ECC),
        sysfs=lambda card: card.error_count("ue"),
        label="ECC errors, uncorrected", metric=Metric("ecc_uncorrected_errors"),
        counts_errors="uncorrected",
        alarm=Alarm(kinds.ECC_ERRORS, "Uncorrected ECC errors since the driver loaded: expected 0, found {}"),
    )] = None
    ecc_deferred: Annotated[int | None, Reading(
        "Uncorrected ECC errors in data that nothing has used",
        sysfs=lambda card: card.error_count("de"),
        label="ECC errors, deferred", metric=Metric("ecc_deferred_errors"), counts_errors="uncorrected",
        alarm=Alarm(kinds.ECC_DEFERRED, "Deferred ECC errors since the driver loaded: expected 0, found {}"),
    )] = None
    sram_corrected: Annotated[int | None, Reading(
        "Corrected errors in the chip's own memories since the driver loaded",
        nvml=nvml_readers.sram_errors, part=0,
        metric=Metric("sram_corrected_errors"), counts_errors="corrected",
    )] = None
    sram_uncorrected: Annotated[int | None, Reading(
        "Uncorrected errors in the chip's own memories since the driver loaded",
        nvml=nvml_readers.sram_errors, part=1,
        label="SRAM errors, uncorrected", metric=Metric("sram_uncorrected_errors"),
        counts_errors="uncorrected",
        alarm=Alarm(kinds.ECC_ERRORS, "Uncorrected SRAM errors since the last reset: expected 0, found {}"),
    )] = None
    sram_worn_out: Annotated[bool | None, Reading(
        "Whether the SRAM errors of the card's whole life exceed its maker's limit", "yes/no",
        nvml=nvml_readers.sram_errors, part=2, metric=Metric("sram_worn_out"),
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "The card's SRAM errors exceed its maker's threshold"),
    )] = None
    remapped_rows_corrected: Annotated[int | None, Reading(
        "Rows of memory replaced by spares after corrected errors, in the card's whole life",
        nvml=nvml_readers.remapped_rows, part=0,
        label="Remapped rows, corrected", metric=Metric("remapped_rows_corrected"), counts_errors="corrected",
    )] = None
    remapped_rows_uncorrected: Annotated[int | None, Reading(
        "Rows of memory replaced by spares after uncorrected errors, in the card's whole life",
        nvml=nvml_readers.remapped_rows, part=1,
        label="Remapped rows, uncorrected", metric=Metric("remapped_rows_uncorrected"),
        counts_errors="uncorrected",
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "Remapped rows: expected under 512, found {}", 512),
    )] = None
    row_remap_pending: Annotated[bool | None, Reading(
        "Whether a bad row stays in use until the next reset", "yes/no",
        nvml=nvml_readers.remapped_rows, part=2, metric=Metric("row_remap_pending"),
        alarm=Alarm(kinds.REPAIR_PENDING, "A bad row of memory stays in use until it is remapped"),
    )] = None
    row_remap_failed: Annotated[bool | None, Reading(
        "Whether a bad row could not be replaced", "yes/no",
        nvml=nvml_readers.remapped_rows, part=3, metric=Metric("row_remap_failed"),
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "Row remapping has failed: a bad row of memory has no spare"),
    )] = None
    retired_pages: Annotated[int | None, Reading(
        "Bad pages of memory, in the card's whole life",
        nvml=nvml_readers.retired_pages, sysfs=lambda card: card.bad_pages("RPF"),
        label="Retired pages", metric=Metric("retired_pages"), counts_errors="corrected",
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "Retired pages: expected under 63, found {}", 63, "nvidia"),
    )] = None
    page_retirement_pending: Annotated[bool | None, Reading(
        "Whether a bad page stays in use until the next reset", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetRetiredPagesPendingStatus(gpu)),
        sysfs=lambda card: _any(card.bad_pages("P")), metric=Metric("page_retirement_pending"),
        alarm=Alarm(kinds.REPAIR_PENDING, "A bad page of memory stays in use until it is retired"),
    )] = None
    page_retirement_failed: Annotated[bool | None, Reading(
        "Whether a bad page could not be taken out of use", "yes/no",
        sysfs=lambda card: _any(card.bad_pages("F")), metric=Metric("page_retirement_failed"),
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "A bad page of memory could not be retired"),
    )] = None
    repair_pending: Annotated[bool | None, Reading(
        "Whether a bad memory channel or processor cluster waits for its spare", "yes/no",
        nvml=lambda nv, gpu: any(nv.nvmlDeviceGetRepairStatus(gpu)), is_read_once=True,
        alarm=Alarm(kinds.REPAIR_PENDING, "A bad memory channel or processor cluster waits for its spare"),
    )] = None
    memory_unrepairable: Annotated[bool | None, Reading(
        "Whether the card says that its memory is beyond repair", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetUnrepairableMemoryFlag_v1(gpu)), is_read_once=True,
        alarm=Alarm(kinds.MEMORY_WORN_OUT, "The card says that its memory is beyond repair"),
    )] = None
    recovery_action: Annotated[tuple[str, ...] | None, Reading(
        "What the driver asks for, to recover from a fault", "names",
        nvml=nvml_readers.recovery_action,
        label="Recovery action", metric=Metric("recovery_actions"),
        alarm=Alarm(kinds.RECOVERY_NEEDED, "The driver's recovery action: expected none, found {}"),
    )] = None
    inforom_corrupt: Annotated[bool | None, Reading(
        "Whether the card's store of settings and error records is damaged", "yes/no",
        nvml=nvml_readers.is_inforom_corrupt, is_slow=True,
        alarm=Alarm(kinds.INFOROM_CORRUPT, "The card's inforom, which records its bad memory, is corrupt"),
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
    pcie_replays: Annotated[int | None, Reading(
        "Packets that the PCIe link had to send again",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetPcieReplayCounter(gpu),
        sysfs=lambda card: card.integer("pcie_replay_count"),
        label="PCIe replays", metric=Metric("pcie_replays"), counts_errors="corrected",
    )] = None
    pcie_corrected: Annotated[int | None, Reading(
        "Corrected PCIe errors (AER) since boot",
        sysfs=lambda card: card.link_errors("correctable"),
        label="PCIe errors, corrected", metric=Metric("pcie_corrected_errors"), counts_errors="corrected",
    )] = None
    pcie_uncorrected: Annotated[int | None, Reading(
        "Uncorrected PCIe errors (AER) since boot",
        sysfs=lambda card: card.link_errors("nonfatal", "fatal"),
        label="PCIe errors, uncorrected", metric=Metric("pcie_uncorrected_errors"),
        counts_errors="uncorrected",
    )] = None
    nvlinks_up: Annotated[int | None, Reading(
        "NVLinks that are up",
        nvml=nvml_readers.nvlinks, part=0, is_read_once=True,
        label="NVLinks up", show=lambda health: _out_of(health.text("nvlinks_up"), health.text("nvlinks")),
        metric=Metric("nvlinks_up"), margin=Margin(float("inf"), 0.5),
    )] = None
    nvlinks: Annotated[int | None, Reading(
        "NVLinks that the card has", nvml=nvml_readers.nvlinks, part=1, is_read_once=True,
    )] = None
    fabric_ready: Annotated[bool | None, Reading(
        "Whether the fabric manager has joined the card to its NVSwitches", "yes/no",
        nvml=nvml_readers.is_fabric_ready, label="Fabric ready", is_read_once=True,
    )] = None
    c2c: Annotated[bool | None, Reading(
        "Whether data reaches the card over NVLink-C2C and not PCIe", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetC2cModeInfoV(gpu).isC2cEnabled), is_read_once=True,
    )] = None
    mig: Annotated[bool | None, Reading(
        "Whether MIG mode, which divides the card, is on", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetMigMode(gpu)[0]), label="MIG mode", is_read_once=True,
    )] = None
    persistence: Annotated[bool | None, Reading(
        "Whether the driver keeps the card ready between programs", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetPersistenceMode(gpu)), is_read_once=True,
    )] = None
    memory_bus_width: Annotated[int | None, Reading(
        "Width of the memory bus", "bit",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMemoryBusWidth(gpu) or None,
    )] = None
    memory_clock: Annotated[int | None, Reading(
        "Highest clock of the memory", "MHz",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMaxClockInfo(gpu, nv.NVML_CLOCK_MEM) or None,
    )] = None
    cores: Annotated[int | None, Reading(
        "Single-precision cores",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetNumGpuCores(gpu) or None,
        is_read_once=True,
    )] = None
    highest_core_clock: Annotated[int | None, Reading(
        "Highest clock of the compute units", "MHz",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetMaxClockInfo(gpu, nv.NVML_CLOCK_SM) or None,
        is_read_once=True,
    )] = None
    core_clock: Annotated[int | None, Reading(
        "Present clock of the compute units", "MHz",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetClockInfo(gpu, nv.NVML_CLOCK_SM),
        sysfs=lambda card: round(card.monitor(1e6, "freq1_input") or 0) or None,
        label="Core clock", is_disturbed_by_tests=True,
    )] = None
    current_memory_clock: Annotated[int | None, Reading(
        "Present clock of the memory", "MHz",
        nvml=lambda nv, gpu: nv.nvmlDeviceGetClockInfo(gpu, nv.NVML_CLOCK_MEM),
        sysfs=lambda card: round(card.monitor(1e6, "freq2_input") or 0) or None,
        is_disturbed_by_tests=True,
    )] = None
    processes: Annotated[int | None, Reading(
        "Other processes that compute on the card",
        nvml=lambda nv, gpu: len(nv.nvmlDeviceGetComputeRunningProcesses(gpu)),
        label="Other processes", is_disturbed_by_tests=True,
    )] = None
    exclusive: Annotated[bool | None, Reading(
        "Whether only one process may use the card at a time", "yes/no",
        nvml=nvml_readers.compute_mode, part=0,
    )] = None
    prohibited: Annotated[bool | None, Reading(
        "Whether no process may compute on the card", "yes/no", nvml=nvml_readers.compute_mode, part=1,
    )] = None
    display: Annotated[bool | None, Reading(
        "Whether the card drives a display", "yes/no",
        nvml=lambda nv, gpu: bool(nv.nvmlDeviceGetDisplayActive(gpu)),
        sysfs=lambda card: card.has_display(),
    )] = None
    nvml_error: Annotated[int | None, Reading(
        "NVML's error code, if it did not start or cannot reach the card",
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

    def rises_since(self, earlier: "Health") -> dict[str, int]:
        """Return by how much each counter of errors has risen, for those that have."""
        counts = {name: (getattr(earlier, name), getattr(self, name)) for name in COUNTERS}
        return {key: new - old for key, (old, new) in counts.items() if None not in (old, new) and new > old}

    def text(self, name: str) -> str:
        """Return one reading as people read it, or "" if it was not read."""
        return READINGS[name].text(getattr(self, name))


READINGS: dict[str, Reading] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Health, include_extras=True).items()
}
COUNTERS = tuple(name for name, row in READINGS.items() if row.counts_errors)
