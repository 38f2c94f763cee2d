"""Findings about the devices that OpenCL does offer."""

from collections.abc import Iterator

from ..report import Finding, Report
from ..report.identity import group_by_hardware
from ..units import count, link_text

# Running into the power cap is how a loaded card normally finds its clock.
ALARMING_THROTTLES = {"hardware", "thermal", "power-brake", "prochot"}


def health(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        readings = device.health
        if errors := readings.ecc_uncorrected:
            message = f"Uncorrected ECC errors since the driver loaded: expected 0, found {errors}."
            advice = "Drain the card and reset it. If they return, replace it."
            yield Finding("ecc-errors", "error", device.id, message, advice)
        if reasons := sorted(ALARMING_THROTTLES.intersection(readings.throttling or ())):
            message = f"The card is slowing itself down: {', '.join(reasons)}."
            yield Finding("throttled", "warning", device.id, message, "Check its cooling and power supply.")
        link = (readings.pcie_generation, readings.pcie_width)
        best = (readings.pcie_max_generation, readings.pcie_max_width)
        is_degraded = any(now and most and now < most for now, most in zip(link, best, strict=True))
        if readings.pcie_under_load and is_degraded:
            message = f"PCIe link under load: expected {link_text(*best)}, found {link_text(*link)}."
            advice = "Reseat the card and its riser, and check the slot's settings in the firmware."
            yield Finding("link-degraded", "warning", device.id, message, advice)


def duplicates(report: Report) -> Iterator[Finding]:
    for entries in group_by_hardware(report.devices):
        # Runtimes for the processor are meant to stand side by side. Only the very same one twice is odd.
        repeated = [each for each in entries if not each.is_cpu or entries.count(each) > 1]
        if len(repeated) > 1:
            places = ", ".join(f"{each.id} ({each.platform})" for each in repeated)
            message = f"{repeated[0].name} is offered {count(len(repeated), 'time')}: {places}."
            advice = "A program that uses every device will run on it more than once. Keep one registration."
            yield Finding("duplicate-device", "warning", repeated[-1].id, message, advice)


def notable(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        if device.embedded:
            message = "This is the embedded runtime of the cpu extra. Other applications do not see it."
            yield Finding("embedded-runtime", "info", device.id, message)
        if not device.has_compiler:
            yield Finding("no-compiler", "info", device.id, "The device cannot build kernels from source.")
