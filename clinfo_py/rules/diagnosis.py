"""Runs every rule on a report, whether it was just made or read from a file."""

from msgspec.structs import replace

from ..catalogue.trials import TRIALS
from ..properties.derived import SUMMARY
from ..remedies import worded
from ..report import Finding, Report, kinds
from ..report.reasons import ended_before_devices
from . import (  # noqa: F401
    allotment,
    devices,
    drivers,
    duplicates,
    failures,
    gpus,
    health,
    loaders,
    macos,
    mesa,
    rates,
    selftest,
    stress,
    trials,
)
from .folding import folded
from .rule import RULES
from .selection import softened_for_unselected


def needed_properties() -> frozenset[str]:
    """Return what every command asks for: the summary, and the properties that rules and trials read."""
    return SUMMARY.union(*(each.properties for each in RULES), *(row.properties for row in TRIALS.values()))


def diagnose(report: Report) -> Report:
    """Return the report with what the rules find in it, and with every remedy worded for its host.

    The findings that it already has stay, if only as the consequences of their cause. A rule
    adds none of the same kind about the same subject.
    """
    whole = report.with_unselected()
    found = (each for rule in RULES if rule.applies_to(report) for each in rule.find(whole))
    kept, new = folded(report.findings, found)
    new.sort(key=lambda each: each.kind.position)
    report = replace(report, findings=(*kept, *softened_for_unselected(report, new)))
    has_no_device = not whole.devices and not report.may_lack_devices
    if has_no_device and not any(each.kind is kinds.NO_DEVICE for each in report.findings):
        report = report.with_findings([_no_device(report)])
    if report.host.family in {"windows", "macos"} or any(each.remedy for each in report.findings):
        report = replace(report, findings=tuple(worded(each, report.host) for each in report.findings))
    return report


def _no_device(report: Report) -> Finding:
    if ended_before_devices(report):
        return kinds.NO_DEVICE.finding("host", "The run ended before it had found a device.", advice="")
    causes = [finding for finding in report.findings if finding.severity == "warning"]
    cause = f" Likeliest cause: {causes[0].message}" if causes and not report.errors else ""
    return kinds.NO_DEVICE.finding(
        "host", f"No OpenCL device was found.{cause}", advice="" if report.command == "doctor" else None
    )
