"""A command's result as CSV: one table, with numbers in base units."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..report import Device, Finding, Platform, Report
from ..report.differences import Difference
from ..report.fleet import Fleet
from ..report.side_by_side import Comparison
from .blocks import printable
from .common import device_name, raw_value
from .headline import Result
from .selftest import counts

# The headings, and then the rows.
Rows = Iterator[Sequence[object]]

MEASUREMENT = ("size", "value", "unit", "spread", "limit", "clock", "reason")
READINGS = ("temperature", "memory_temperature", "power", "core_clock")
KERNEL = ("max_group_size", "preferred_multiple", "local_memory", "private_memory", "registers", "spills")
# Where a formula could start: in a cell, or after a semicolon, at which many countries' spreadsheets split.
FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+\-@])')


def spreadsheet(record: Result, command: str) -> str:
    if isinstance(record, Difference):
        rows = _changes(record)
    elif isinstance(record, Comparison):
        rows = _columns(record)
    elif isinstance(record, Fleet):
        rows = _nodes(record)
    else:
        rows = REPORT_TABLES.get(command, _devices)(record)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """Return a cell, quoted if a spreadsheet would run it as a formula."""
    if isinstance(cell, tuple):
        cell = list(cell)
    if isinstance(cell, bool | list | dict):
        cell = raw_value(cell)
    return FORMULA.sub("'", printable(cell)) if isinstance(cell, str) else cell


def _named(device: Device) -> tuple[str, str]:
    return device.id, device_name(device)


def _fields(record: object, names: Iterable[str]) -> list[object]:
    return [getattr(record, name, None) for name in names]


def _devices(report: Report) -> Rows:
    own = ("platform", "types", "pci_address", "uuid", "status", "failure")
    properties = {
        "vendor": "CL_DEVICE_VENDOR",
        "version": "CL_DEVICE_VERSION",
        "driver": "CL_DRIVER_VERSION",
        "compute_units": "CL_DEVICE_MAX_COMPUTE_UNITS",
        "memory": "CL_DEVICE_GLOBAL_MEM_SIZE",
    }
    yield "device", "name", *own, *properties, "suitability"
    for device in report.devices:
        values = map(device.properties.get, properties.values())
        yield *_named(device), *_fields(device, own), *values, *_fields(device.suitability, ["outcome"])


def _properties(report: Report) -> Rows:
    yield "device", "name", "property", "value", "error"
    for platform in report.platforms:
        owners: list[Platform | Device] = [platform, *platform.devices]
        for owner in owners:
            yield from ((owner.id, owner.name, name, value, "") for name, value in owner.properties.items())
            yield from (
                (owner.id, owner.name, name, "", text) for name, text in owner.property_errors.items()
            )


def _measurements(report: Report) -> Rows:
    yield "device", "name", "test", *MEASUREMENT, "flags"
    for device in report.devices:
        for test, measurement in device.measurements.items():
            for each in device.sweeps.get(test, [measurement]):
                yield *_named(device), test, *_fields(each, MEASUREMENT), each.flags
    for test, total in report.totals.items():
        yield "sum", " ".join(total.devices), test, *_fields(total, MEASUREMENT), ("together",)


def _outcomes(report: Report) -> Rows:
    """Yield the verdict, each finding, and each test of each device."""
    yield "device", "name", "test", "outcome", "detail"
    yield "", "", "verdict", "passed" if report.passed else "failed", ""
    names = dict(map(_named, report.devices))
    for each in report.findings:
        yield each.subject, names.get(each.subject), each.code, each.severity, each.message
    for device in report.devices:
        for test, trial in device.trials.items():
            yield *_named(device), test, trial.outcome, trial.detail
        for group, result in device.selftest.items():
            yield *_named(device), group, result.outcome, counts([result])
            for failure in result.failures:
                yield *_named(device), f"{group}: {failure.case}", "failed", failure.summary


def _samples(report: Report) -> Rows:
    """Yield each sample of a burn-in. A device that has none gets a row, as does an error about no device."""
    yield "device", "name", "passed", "outcome", "errors", "time", "rate", "idle", *READINGS, "throttling"
    ids = {device.id for device in report.devices}
    for error in report.errors:
        if error.subject not in ids:
            yield error.subject, "", False, error.code, *[None] * (len(READINGS) + 5)
    for device in report.devices:
        stress = device.stress
        result = (stress.outcome, stress.totals.errors) if stress else ("not-run", None)
        for each in stress.samples if stress and stress.samples else [None]:
            yield (
                *_named(device),
                report.works(device),
                *result,
                *_fields(each, ("time", "rate", "idle")),
                *_fields(each and each.health, (*READINGS, "throttling")),
            )


def _kernels(report: Report) -> Rows:
    own = ("file", "outcome", "cause", "reason", "seconds")
    yield "device", "name", *own, "kernel", *KERNEL, "excesses"
    for device in report.devices:
        for build in device.builds:
            for kernel in build.kernels or [None]:
                yield *_named(device), *_fields(build, own), *_fields(kernel, ("name", *KERNEL, "excesses"))


def _changes(difference: Difference) -> Rows:
    own = ("kind", "subject", "owner", "name", "old", "new", "unit", "gained", "lost")
    yield own
    yield from (_fields(change, own) for change in difference.changes)
    for each in difference.findings:
        yield each.severity, each.subject, "", each.code, "", each.message, "", "", ""


def _columns(compared: Comparison) -> Rows:
    own = ("section", "name", "item", "unit", "differs")
    yield *own, *(column.label for column in compared.columns)
    yield from ((*_fields(row, own), *(cell.value for cell in row.cells)) for row in compared.rows)


def _nodes(fleet: Fleet) -> Rows:
    """Yield a row for each finding of each node, and one for a node that has none."""
    own = ("severity", "code", "message")
    yield "node", "advice", "group", "devices", *own
    groups = {
        host: (number, "; ".join(each.devices))
        for number, each in enumerate(fleet.groups, 1)
        for host in each.hosts
    }
    findings: dict[str, list[Finding | None]] = {host: [] for host in groups}
    for finding in fleet.findings:
        findings.setdefault(finding.subject, []).append(finding)
    advice = {node.host: node.advice for node in fleet.odd_nodes}
    for host in sorted(findings):
        for each in findings[host] or [None]:
            yield host, advice.get(host), *groups.get(host, ("", "")), *_fields(each, own)


# Any other command gives a row for each device.
REPORT_TABLES: dict[str, Callable[[Report], Rows]] = {
    "dump": _properties,
    "bench": _measurements,
    "check": _outcomes,
    "doctor": _outcomes,
    "selftest": _outcomes,
    "stress": _samples,
    "build": _kernels,
}
