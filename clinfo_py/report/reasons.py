"""Joins the findings that tell of one cause, and words the reason of a verdict in one line."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from . import kinds
from .device import Device
from .document import Report
from .finding import Finding

# One fault of a driver or a card gives a finding of these kinds in each test that meets it.
REPEATED_BY_TESTS = {
    each.code
    for each in (
        *(kinds.DRIVER_CRASHED, kinds.DRIVER_HUNG, kinds.BUILD_FAILED, kinds.CALL_FAILED),
        *(kinds.WRONG_DATA, kinds.WORKER_FAILED, kinds.RESOURCE_LIMIT),
    )
}
# These say that a run ended before it had done its work.
UNFINISHED = {
    each.code
    for each in (kinds.INTERRUPTED, kinds.DEADLINE_EXCEEDED, kinds.SELFTEST_UNFINISHED, kinds.RUN_REFUSED)
}
# These say that a device or a node was not judged, and nothing against its hardware.
INCONCLUSIVE = UNFINISHED | {
    each.code
    for each in (
        *(kinds.NODE_MISSING, kinds.UNREADABLE_REPORT, kinds.STALE_REPORT, kinds.NOT_TESTED),
        *(kinds.WORKER_FAILED, kinds.RESOURCE_LIMIT, kinds.DEVICE_BUSY, kinds.STRESS_REFUSED),
        *(kinds.BASELINE_INCONCLUSIVE, kinds.BASELINE_MEASUREMENT_MISSING, kinds.REPRODUCER_NOT_SAVED),
    )
}
NAMED_IN_REASON = 2
LONGEST_REASON = 200


class Cause(NamedTuple):
    """A finding, all the subjects that have it, and the findings that only repeat it in other tests."""

    finding: Finding
    subjects: tuple[str, ...]
    repeats: tuple[Finding, ...] = ()


def is_faulty(report: Report, device: Device) -> bool:
    """Return whether the device itself failed. One that is untested, or too small for a job, has not."""
    return device.status == "failed" or any(
        each.subject == device.id
        and each.code not in INCONCLUSIVE
        and not (each.kind is kinds.REQUIREMENT_FAILED or each.kind.concerns_file)
        for each in report.errors
    )


def ended_before_devices(report: Report) -> bool:
    """Return whether the run was cut short before it could tell which devices there are."""
    codes = {each.code for each in report.errors} - {kinds.NOT_TESTED.code}
    return bool(codes) and codes <= INCONCLUSIVE and not report.with_unselected().devices


def joined_by_cause(findings: Iterable[Finding]) -> list[Cause]:
    """Return one Cause for the findings that differ only in the test that met them, or in their subject."""
    by_subject: dict[object, list[Finding]] = {}
    for each in findings:
        is_repeated = each.code in REPEATED_BY_TESTS
        by_subject.setdefault((each.code, each.subject, each.severity) if is_repeated else each, []).append(
            each
        )
    alike: dict[object, list[list[Finding]]] = {}
    for own in by_subject.values():
        first = own[0]
        evidence = () if first.code in REPEATED_BY_TESTS else first.evidence
        # Subjects that failed in different tests are told apart.
        stages = frozenset(each.stage for each in own)
        key = (first.code, first.severity, first.message, first.advice, first.command, evidence, stages)
        alike.setdefault(key, []).append(own)
    return [
        Cause(
            groups[0][0].explaining(*(each for own in groups[1:] for each in own[0].consequences)),
            tuple(dict.fromkeys(own[0].subject for own in groups)),
            tuple(each for own in groups for each in own[1:]),
        )
        for groups in alike.values()
    ]


def subject_names(report: Report, subjects: Sequence[str], most: int | None = None) -> str:
    """Return the subjects as a list in words, each device with its PCI address if it has one."""
    addresses = {device.id: device.pci_address for device in report.with_unselected().devices}
    named = [f"{each} ({addresses[each]})" if addresses.get(each) else each for each in subjects[:most]]
    more = len(subjects) - len(named)
    return ", ".join(named) + (f" and {more} more" if more else "")


def named(report: Report | None, cause: Cause) -> Finding:
    """Return a cause's finding with all its subjects as its subject. Their report gives their addresses."""
    return replace(
        cause.finding, subject=subject_names(report, cause.subjects) if report else ", ".join(cause.subjects)
    )


def gist(finding: Finding) -> str:
    """Return a finding's message in one line of limited length, without a driver's files or a full stop."""
    text = finding.fault and ": ".join(filter(None, [finding.stage, finding.fault]))
    text = " ".join((text or finding.message).split()).removesuffix(".")
    return text if len(text) <= LONGEST_REASON else f"{text[:LONGEST_REASON]} ..."


def failure_reason(report: Report) -> str:
    """Return in one line, fit for a drain message, why the report did not pass. It is "" if it passed."""
    if report.passed:
        return ""
    if not (causes := joined_by_cause(report.failures)):
        return "the capture shows no device" if report.may_lack_devices else "there is no device"
    return f"{subject_names(report, causes[0].subjects, NAMED_IN_REASON)}: {gist(causes[0].finding)}"
