"""A check in Prometheus's text format, for node_exporter's textfile collector."""

from collections import Counter
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from ..report import Report
from ..report.health import READINGS
from ..units import parse_time
from .blocks import printable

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

    record("check_success", "Whether the check passed.", report.passed)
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
        for name, row in READINGS.items():
            value = getattr(device.health, name)
            number = len(value) if isinstance(value, tuple) else value
            if row.metric and number is not None and abs(number) < 1 << 64:
                record(row.metric.name, f"{row.meaning}.", number * row.metric.factor, labels)
        for test, each in device.measurements.items():
            if each.figure:
                record(*FIGURE_METRICS.get(each.unit, OPERATIONS), each.figure, labels | {"test": test})
    return generate_latest(registry).decode()
