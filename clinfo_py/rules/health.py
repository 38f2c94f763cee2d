"""Rules about a card's error counters, and the other readings that have an alarm."""

from collections.abc import Iterator

from ..report import Device, Finding, Report, kinds
from ..report.health import READINGS
from .rule import rule


def _alarms(device: Device) -> Iterator[Finding]:
    for name, row in READINGS.items():
        value = getattr(device.health, name)
        amount = len(value) if isinstance(value, tuple) else value or 0
        if (alarm := row.alarm) and amount >= alarm.least and alarm.vendor in {None, device.vendor_family}:
            yield alarm.kind.finding(device.id, f"{alarm.message.format(device.health.text(name))}.")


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
    for device in report.devices:
        yield from (*_alarms(device), *_rises(device))
