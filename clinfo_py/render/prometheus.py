"""A check in Prometheus's text format, for node_exporter's textfile collector."""

from collections import Counter
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from ..report import Report
from ..units import parse_time
from .blocks import printable

# By field of Health: the metric, its help, and the factor to its base unit.
HEALTH_METRICS = {
    "temperature": ("temperature_celsius", "Temperature of the chip.", 1),
    "memory_used": ("memory_used_bytes", "Device memory in use before the check.", 1),
    "memory_total": ("memory_size_bytes", "Device memory.", 1),
    "utilization": ("utilization_ratio", "Share of the time in use before the check.", 0.01),
    "power": ("power_watts", "Power drawn.", 1),
    "power_limit": ("power_limit_watts", "Power limit.", 1),
    "ecc_corrected": ("ecc_corrected_errors", "Corrected ECC errors since the driver loaded.", 1),
    "ecc_uncorrected": ("ecc_uncorrected_errors", "Uncorrected ECC errors since the driver loaded.", 1),
    "pcie_generation": ("pcie_generation", "Generation of the link.", 1),
    "pcie_max_generation": ("pcie_max_generation", "Highest generation of both card and slot.", 1),
    "pcie_width": ("pcie_lanes", "Width of the link.", 1),
    "pcie_max_width": ("pcie_max_lanes", "Greatest width of both card and slot.", 1),
}
FIGURE_METRICS = {
    "B/s": ("bandwidth_bytes_per_second", "Verified bandwidth."),
    "s": ("latency_seconds", "Verified latency."),
}
OPERATIONS = ("operations_per_second", "Verified arithmetic throughput.")
LONGEST_REASON = 300


def prometheus(report: Report) -> str:
    registry = CollectorRegistry()
    gauges: dict[str, Gauge] = {}

    def record(name: str, help: str, value: float, labels: Mapping[str, str] = {}) -> None:
        if name not in gauges:
            gauges[name] = Gauge(name, help, list(labels), namespace="clinfo_py", registry=registry)
        (gauges[name].labels(*map(printable, labels.values())) if labels else gauges[name]).set(value)

    record("check_success", "Whether the check passed.", report.exit_status == 0)
    # A report that does not tell its time counts as old.
    created = parse_time(report.created)
    record("check_timestamp_seconds", "When the check ran.", created.timestamp() if created else 0)
    if report.errors and not report.devices:
        cause = {"code": report.errors[0].code, "reason": report.errors[0].message[:LONGEST_REASON]}
        record("check_failure_info", "Why the check failed before it had tested a device.", 1, cause)
    record("devices", "Selected devices.", len(report.devices))
    for (severity, code), number in Counter((each.severity, each.code) for each in report.findings).items():
        record("findings", "Findings of the check.", number, {"severity": severity, "code": code})
    for device in report.devices:
        labels = {"device": device.id, "name": device.name, "pci_address": device.pci_address or ""}
        labels["embedded"] = str(device.embedded).lower()
        record("device_success", "Whether the device passed.", report.works(device), labels)
        identity = {"driver_version": device.text("CL_DRIVER_VERSION"), "uuid": device.uuid or ""}
        record("device_info", "The device's driver version and UUID.", 1, labels | identity)
        for field, (name, help, factor) in HEALTH_METRICS.items():
            if (value := getattr(device.health, field)) is not None and abs(value) < 1 << 64:
                record(name, help, value * factor, labels)
        if device.health.throttling is not None:
            record("throttle_reasons", "Reasons for lowered clocks.", len(device.health.throttling), labels)
        for test, each in device.measurements.items():
            if each.figure:
                record(*FIGURE_METRICS.get(each.unit, OPERATIONS), each.figure, labels | {"test": test})
    return generate_latest(registry).decode()
