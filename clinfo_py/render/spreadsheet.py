"""Measurements as CSV."""

import csv
import io

from ..report import Report
from .blocks import printable
from .common import device_name

COLUMNS = ("size", "value", "unit", "spread", "limit", "clock", "reason")


def spreadsheet(report: Report) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["device", "name", "test", *COLUMNS, "flags"])
    for device in report.devices:
        for test, measurement in device.measurements.items():
            for each in device.sweeps.get(test, [measurement]):
                row = [device.id, device_name(device), test, *(getattr(each, column) for column in COLUMNS)]
                writer.writerow(map(_inert, [*row, " ".join(each.flags)]))
    return text.getvalue()


def _inert(cell: object) -> object:
    """Return a cell, quoted if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if cell.lstrip().startswith(("=", "+", "-", "@")) else printable(cell)
