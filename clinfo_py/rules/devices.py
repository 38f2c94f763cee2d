"""Rules about the devices that OpenCL does offer: their health, and what their drivers refuse."""

from collections.abc import Iterator

from ..catalogue.peaks import uses_c2c
from ..properties.query import always
from ..properties.table import DEVICE_QUERIES
from ..report import Device, Finding, Health, Report, kinds
from ..units import format_size, link_text
from .rule import rule

# Running into the power cap is how a loaded card normally finds its clock, so that is in neither set.
HARDWARE_THROTTLES = {"hardware", "power-brake"}
HEAT_THROTTLES = {"thermal", "prochot"}
# Some sensors give 0 or a huge number for a limit that they do not have.
PLAUSIBLE_TEMPERATURE_LIMITS = (50, 150)
# The queries that every device of every version must answer.
CORE_QUERIES = tuple(query.name for query in DEVICE_QUERIES if query.applies is always)


def plausible_limit(limit: float | None) -> float | None:
    """Return a sensor's temperature limit, or None if it cannot be a real one."""
    lowest, highest = PLAUSIBLE_TEMPERATURE_LIMITS
    return limit if limit and lowest <= limit <= highest else None


def hardware_throttles(device: Device) -> set[str]:
    """Return the reasons for lowered clocks that tell of a fault of this device's hardware."""
    # A laptop's processor asserts PROCHOT in ordinary use, and its integrated GPU then reports it.
    return HARDWARE_THROTTLES | ({"prochot"} if device.is_discrete else set())


def _sensors_at_limit(health: Health) -> Iterator[str]:
    for label, name in (("Temperature", "temperature"), ("Memory temperature", "memory_temperature")):
        limit = plausible_limit(getattr(health, f"{name}_limit"))
        if limit and (getattr(health, name) or 0) >= limit:
            expected, found = health.text(f"{name}_limit"), health.text(name)
            yield f"{label}: expected under the card's own limit of {expected}, found {found}."


@rule()
def heat_and_power(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        health = device.health
        reasons = set(health.throttling or ())
        by_hardware = reasons & hardware_throttles(device)
        names = ", ".join(sorted(reasons & (HARDWARE_THROTTLES | HEAT_THROTTLES)))
        if too_hot := next(_sensors_at_limit(health), None):
            message = too_hot + (f" It is slowing itself down: {names}." if names else "")
            yield kinds.OVERHEATED.finding(device.id, message)
        elif by_hardware:
            where = f", at {health.text('temperature')}" if health.temperature is not None else ""
            yield kinds.HARDWARE_SLOWDOWN.finding(
                device.id, f"The hardware is slowing the card down{where}: {names}."
            )
        elif names:
            yield kinds.THROTTLED.finding(device.id, f"The card is slowing itself down: {names}.")


@rule()
def link(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        health = device.health
        if not health.pcie_under_load or uses_c2c(device):
            continue
        now, best = (
            (health.pcie_generation, health.pcie_width),
            (health.pcie_max_generation, health.pcie_max_width),
        )
        # Each generation doubles a lane's rate.
        halvings = min(max(best[0] - now[0], 0), 8) if now[0] and best[0] else 0
        lanes, most_lanes = (now[1], best[1]) if now[1] and best[1] else (1, 1)
        if halvings or lanes < most_lanes:
            kind = kinds.LINK_TOO_SLOW if 4 * lanes <= most_lanes << halvings else kinds.LINK_DEGRADED
            message = f"PCIe link under load: expected {link_text(*best)}, found {link_text(*now)}."
            yield kind.finding(device.id, message)


@rule()
def refused_allocations(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if device.refused_allocation and not device.health.in_use and not device.health.is_full:
            advertised = format_size(device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE"))
            message = (
                f"Buffers: expected up to {advertised}, as advertised, "
                f"found {format_size(device.refused_allocation)} refused."
            )
            yield kinds.ALLOCATION_REFUSED.finding(device.id, message)


@rule()
def refused_queries(report: Report) -> Iterator[Finding]:
    # A query that kills the driver has an error of its own.
    killed = {
        each.subject for each in report.findings if each.kind in (kinds.DRIVER_CRASHED, kinds.DRIVER_HUNG)
    }
    for device in report.devices:
        errors = device.property_errors
        if (
            errors
            and device.id not in killed
            and (refused := [name for name in CORE_QUERIES if name in errors])
        ):
            more = f", and {len(refused) - 1} more" if len(refused) > 1 else ""
            message = f"Expected an answer to {refused[0]}, found {errors[refused[0]]}{more}."
            yield kinds.QUERY_REFUSED.finding(device.id, message, evidence=refused[1:])


@rule()
def notable(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if device.embedded:
            message = "This is the embedded runtime of the cpu extra. Other applications do not see it."
            yield kinds.EMBEDDED_RUNTIME.finding(device.id, message)
        if not device.has_compiler:
            yield kinds.NO_COMPILER.finding(device.id, "The device cannot build kernels from source.")
