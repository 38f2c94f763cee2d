"""Rules about a card's error counters, its power limit and its NVLinks."""

from collections.abc import Iterator

from ..report import Action, Device, Finding, Health, Report, kinds
from ..report import nvml_readers as nvml
from ..report.health import READINGS
from .rule import rule

KINDS_BY_NVML_ERROR = {
    nvml.GPU_LOST: kinds.GPU_OFF_BUS,
    nvml.NO_POWER: kinds.GPU_UNPOWERED,
    nvml.RESET_REQUIRED: kinds.GPU_NEEDS_RESET,
}
ALARMS = {name: row.alarm for name, row in READINGS.items() if row.alarm}
# The driver rounds a limit that was set.
POWER_LIMIT_SLACK = 0.99
V100_LINKS = 6


def alarms(subject: str, vendor: str | None, health: Health) -> list[Finding]:
    """Return the findings of a card's readings, the gravest first."""
    found = []
    if kind := KINDS_BY_NVML_ERROR.get(health.nvml_error or 0):
        message = f"NVML says that {nvml.error_text(health.nvml_error or 0)}."
        found.append(kind.finding(subject, message, severity="error"))
    for name, alarm in ALARMS.items():
        value = getattr(health, name)
        amount = len(value) if isinstance(value, tuple) else value or 0
        if amount >= alarm.least and alarm.vendor in {None, vendor}:
            found.append(alarm.kind.finding(subject, f"{alarm.message.format(health.text(name))}."))
    return sorted(found, key=lambda each: each.kind.position)


def _rises(device: Device) -> Iterator[Finding]:
    for errors, kind in (
        ("uncorrected", kinds.UNCORRECTED_ERRORS_ROSE),
        ("corrected", kinds.CORRECTED_ERRORS_ROSE),
    ):
        if risen := [
            f"{name} by {rise}"
            for name, rise in device.counter_rises.items()
            if name in READINGS and READINGS[name].counts_errors == errors
        ]:
            yield kind.finding(
                device.id, f"Counters of {errors} errors rose during the run: {', '.join(risen)}."
            )


@rule()
def error_counters(report: Report) -> Iterator[Finding]:
    dead = {gpu.address for gpu in report.host.gpus if gpu.is_off_bus}
    for device in report.devices:
        if device.card_address in dead and not report.works(device):
            # Its failure is told as that of a card that is off the bus.
            continue
        if found := [*alarms(device.id, device.vendor_family, device.health), *_rises(device)]:
            # One bad cell raises several counters, and the gravest finding's remedy mends them all.
            gravest, *others = sorted(found, key=lambda each: each.kind.position)
            yield gravest.explaining(*others)


@rule()
def unread_health(report: Report) -> Iterator[Finding]:
    host = report.host
    # A card under nouveau has no NVML, and neither has a Mac.
    served = {gpu.address for gpu in host.gpus if gpu.kernel_driver == "nvidia"}
    errors = {
        device.health.nvml_error
        for device in report.devices
        if device.card_address in served or host.family == "windows"
    }
    for error in sorted(filter(None, errors - nvml.CARD_ERRORS)):
        message = (
            f"NVML did not start, so the health of NVIDIA's cards was not read: {nvml.error_text(error)}."
        )
        yield kinds.NVML_FAILED.finding(
            "nvml", message, severity="info" if error == nvml.NO_LIBRARY else None
        )


@rule()
def power_limit(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        health = device.health
        if health.power_limit and 0 < health.power_limit < POWER_LIMIT_SLACK * (
            health.default_power_limit or 0
        ):
            expected, found = health.text("default_power_limit"), health.text("power_limit")
            message = f"Power limit: expected the default of {expected}, found {found}."
            watts = f"{health.default_power_limit:.0f}"
            remedy = [Action.RUN_NVIDIA_SMI.step("-i", str(device.card_address), "-pl", watts)]
            # Desktops' owners tune the limit, and laptops move it by themselves.
            yield kinds.POWER_LIMIT_LOWERED.finding(
                device.id,
                message,
                *(remedy if device.vendor_family == "nvidia" else []),
                severity="info" if health.ecc_uncorrected is None else None,
            )


@rule()
def nvlinks(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        up, links = device.health.nvlinks_up, device.health.nvlinks or 0
        if up is None or up >= links or device.health.mig:
            continue
        # Links without a bridge are down by design, and so are those of a virtual machine's only card. But
        # bridges come with an even number of links, and like cards in one server have the same.
        most = max(each.health.nvlinks_up or 0 for each in report.devices if each.is_same_model(device))
        if most < links == V100_LINKS:
            # Eight V100s form a mesh, and a virtual machine with some of them has four or five links on each.
            continue
        is_switched = device.health.fabric_ready is not None
        if up % 2 or (up < most and (up or is_switched)):
            message = f"NVLinks up: expected {most if up < most else links}, found {up}."
            yield kinds.NVLINK_DOWN.finding(device.id, message)


@rule()
def fabric(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if device.health.fabric_ready is False and report.works(device):
            message = "The card has not joined its NVLink fabric, so it cannot reach its peers over that."
            yield kinds.FABRIC_NOT_READY.finding(device.id, message)
