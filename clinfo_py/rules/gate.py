"""Whether a machine may run the job."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..catalogue import BENCHMARKS, DEFAULT_TESTS
from ..report import ABSENCES, Device, Finding, Measurement, Report, Severity, Trial
from ..report.identity import group_by_hardware, pair_devices
from ..units import count, format_figure, format_size
from .devices import health, notable
from .figures import slow_memory
from .requirements import Requirement
from .selection import Selection, narrow

# A benchmark proves as much as these trials do, so a saved one can stand in for them.
IMPLIED_BY = {"buffer": ("h2d", "d2h"), "kernel": ("write",), "bandwidth": ("copy", "h2d", "d2h")}
USUAL_TRIALS = tuple(IMPLIED_BY)
# What only the options of one check make a finding.
VERDICT_CODES = ("requirement-failed", "too-few-devices", "baseline-", "not-tested", "replayed")
# What fails a check without being asked, with its severity elsewhere. Wanting a CPU lifts the first two.
TRAPS: dict[str, Severity] = {"gpu-lost": "warning", "embedded-runtime": "info"}
WORKAROUNDS = {"cache-workaround", "loader-broken"}
TRIAL_CODES = {"memory": "memory-errors", "gl-sharing": "gl-sharing-failed"}


class Policy(NamedTuple):
    selection: Selection
    requirements: Sequence[Requirement] = ()
    min_devices: int = 0
    baseline: Report | None = None
    tolerance: float = 0.1
    strict: bool = False
    trials: Sequence[str] = USUAL_TRIALS


def baseline_figures(baseline: Report | None, device: Device) -> dict[str, Measurement]:
    twins = [each for each in (baseline.devices if baseline else ()) if each == device]
    return _figures(twins[0]) if twins else {}


def _figures(device: Device) -> dict[str, Measurement]:
    return {test: each for test, each in device.measurements.items() if each.figure}


def _is_miss(found: Measurement | None, expected: Measurement, tolerance: float) -> bool:
    gain = found.gain_over(expected.figure) if found and expected.figure else None
    return gain is None or gain < -tolerance or not (found and found.compares_with(expected))


def falls_short(device: Device, test: str, policy: Policy) -> bool:
    """Whether a figure that was measured misses the baseline or a requirement."""
    if not (found := _figures(device).get(test)):
        return False
    expected = baseline_figures(policy.baseline, device).get(test)
    required = (each for each in policy.requirements if each.fact.test == test)
    return bool(expected and _is_miss(found, expected, policy.tolerance)) or any(
        each.shortfall(device, {}) for each in required
    )


def bandwidth_trial(device: Device) -> Trial:
    """One verdict on the short run."""
    results = {test: each for test, each in device.measurements.items() if test in BENCHMARKS}
    if failed := [test for test, each in results.items() if (each.reason or "").startswith("failed")]:
        return Trial("failed", f"no figure for {', '.join(failed)}")
    if not any(results[test].figure for test in DEFAULT_TESTS if test in results):
        reasons = (each.reason.removeprefix("skipped: ") for each in results.values() if each.reason)
        return Trial("skipped", next(reasons, "other work is using the card"))
    return Trial("passed", f"{count(sum(bool(each.figure) for each in results.values()), 'figure')} verified")


def judge(whole: Report, chosen: Sequence[Device], policy: Policy) -> Report:
    """`whole` holds the unselected devices too: a baseline must not take those for missing."""
    report = narrow(whole, policy.selection, chosen)
    fatal = WORKAROUNDS | (set() if policy.selection.types == {"cpu"} else set(TRAPS))
    unselected = {device.id for device in whole.devices} - {device.id for device in report.devices}
    report = _escalate(
        report, [each for each in report.findings if each.code in fatal and each.subject not in unselected]
    )
    report = report.with_findings(
        finding for device in report.devices for finding in _trial_findings(report, device, policy)
    )
    report = report.with_findings(slow_memory(report))
    report = report.with_findings([*_count(report, policy), *unmet(report, policy.requirements)])
    report = report.with_findings(_against_baseline(whole, report, policy))
    if policy.strict:
        warnings = [
            each for each in report.findings if each.severity == "warning" and each.code not in ABSENCES
        ]
        report = _escalate(report, warnings)
    return report


def without_verdict(report: Report) -> Report:
    """What was found on the machine, without what the options of an earlier check made of it."""
    facts = (each for each in report.findings if not each.code.startswith(VERDICT_CODES))
    return replace(
        report, findings=tuple(replace(each, severity=TRAPS.get(each.code, each.severity)) for each in facts)
    )


def judge_saved(report: Report, policy: Policy, memory: int | float | None) -> Report:
    """An earlier verdict stands, unless this check brings terms of its own."""
    if policy.requirements or policy.min_devices or policy.baseline or policy.selection.types:
        report = without_verdict(report)
    report = report.with_findings([*health(report), *notable(report), *_short_memory_tests(report, memory)])
    verdict = judge(report, policy.selection.choose(report), policy)
    when = f" on {report.host.name} at {report.created}" if report.created else ""
    message = f"Judged only by what the file records{when}. Nothing was run now."
    return verdict.with_findings([Finding("replayed", "info", "host", message)])


def _short_memory_tests(report: Report, amount: int | float | None) -> Iterator[Finding]:
    for device in report.devices:
        free = device.integer("CL_DEVICE_GLOBAL_MEM_SIZE") - (device.health.memory_used or 0)
        wanted = int(amount * free) if isinstance(amount, float) else amount or 0
        trial = device.trials.get("memory")
        if trial and trial.size and trial.size < wanted * 0.99:
            message = f"Expected a memory test of {format_size(wanted)}, found {format_size(trial.size)}."
            yield Finding("not-tested", "error", device.id, message)


def _escalate(report: Report, findings: Sequence[Finding]) -> Report:
    raised = (replace(each, severity="error") if each in findings else each for each in report.findings)
    return replace(report, findings=tuple(raised))


def _trial_findings(report: Report, device: Device, policy: Policy) -> Iterator[Finding]:
    errors = [error for error in report.errors if error.subject == device.id]
    if device.status == "failed" and not errors:
        yield Finding(
            "device-failed", "error", device.id, f"Expected a context and a queue, found {device.failure}."
        )
    if policy.selection.types - {"default"} and not device.types and not errors:
        message = f"Expected type {' or '.join(sorted(policy.selection.types))}, found that it tells none."
        yield Finding("requirement-failed", "error", device.id, message)
    if not device.has_compiler and not device.may_lack_compiler:
        message = "Compiler: expected one, as on every full-profile CPU or GPU, found none."
        yield Finding(
            "compiler-missing", "error", device.id, message, "Install the driver's compiler package."
        )
    for name, trial in device.trials.items():
        is_told = any(trial.detail in error.message for error in errors) if name in TRIAL_CODES else errors
        if trial.outcome == "failed" and not is_told:
            message = f"{name}: expected to pass, found {trial.detail}."
            yield Finding(TRIAL_CODES.get(name, "device-failed"), "error", device.id, message)
    untested = [name for name in policy.trials if not _is_covered(device, name)]
    if device.status == "unchecked":
        untested.insert(0, "context")
    if untested and not errors and device.status != "failed":
        message = f"Expected results for {', '.join(untested)}, found that they were never tested."
        yield Finding(
            "not-tested", "error", device.id, message, "Run `clinfo-py check` on the machine itself."
        )


def _is_covered(device: Device, name: str) -> bool:
    """Whether a trial has a result, or an excuse. One that was asked for by name has no excuse."""
    trial = device.trials.get(name)
    if trial and trial.outcome != "skipped":
        return True
    if name not in IMPLIED_BY:
        return False
    excuses = {"kernel": not device.has_compiler, "bandwidth": device.health.in_use}
    return (
        device.status == "busy"
        or excuses.get(name, False)
        or _figures(device).keys() >= set(IMPLIED_BY[name])
    )


def _count(report: Report, policy: Policy) -> Iterator[Finding]:
    found = len(group_by_hardware([device for device in report.devices if report.works(device)]))
    if found < policy.min_devices:
        message = f"Working physical devices: expected at least {policy.min_devices}, found {found}."
        yield Finding("too-few-devices", "error", "host", message, "Run `clinfo-py doctor`.")


def unmet(report: Report, requirements: Sequence[Requirement]) -> Iterator[Finding]:
    for platform in report.platforms:
        for device in platform.devices:
            for requirement in requirements:
                if (found := requirement.shortfall(device, platform.properties)) is not None:
                    doubt = _doubt(device.measurements.get(requirement.fact.test or ""))
                    message = f"Expected {requirement.text}, found {found}.{doubt}"
                    yield Finding("requirement-failed", "error", device.id, message)


def _doubt(measurement: Measurement | None) -> str:
    flags = measurement.flags if measurement else ()
    if "busy" in flags:
        return " The device was busy with other work, so this says nothing about the hardware."
    if "noisy" in flags:
        return " The samples were too noisy to say anything about the hardware."
    return ""


def _against_baseline(whole: Report, report: Report, policy: Policy) -> Iterator[Finding]:
    chosen = {device.id for device in report.devices}
    if (
        policy.baseline
        and chosen
        and not any(baseline_figures(policy.baseline, each) for each in report.devices)
    ):
        message = (
            "Expected figures for a selected device in the baseline, found none, so nothing was compared."
        )
        yield Finding("baseline-measurement-missing", "error", "baseline", message, "Save a new baseline.")
    for old, new in pair_devices(policy.baseline.devices if policy.baseline else (), whole.devices):
        if old and not new and policy.selection.admits(old):
            place = old.pci_address or old.uuid or f"{old.id} in the baseline"
            message = f"Expected {old.name} ({place}) on {old.platform}, found it missing."
            yield Finding("baseline-device-missing", "error", place, message, "Run `clinfo-py doctor`.")
        elif old and new and new.id in chosen:
            for test, expected in _figures(old).items():
                if _is_miss(new.measurements.get(test), expected, policy.tolerance):
                    yield _miss(new, test, expected, policy.tolerance)


def _miss(device: Device, test: str, expected: Measurement, tolerance: float) -> Finding:
    found = device.measurements.get(test)
    wanted = (
        f"{test}: expected {format_figure(expected.figure or 0, expected.unit)} within {tolerance * 100:g}%"
    )
    if found is None or found.figure is None:
        message = f"{wanted}, found no figure{f' ({found.reason})' if found and found.reason else ''}."
        return Finding("baseline-measurement-missing", "error", device.id, message)
    if not found.compares_with(expected):
        sizes = [format_size(each.size or 0) for each in (expected, found)]
        message = (
            f"{test}: expected a figure for {sizes[0]}, found one for {sizes[1]}, which does not compare."
        )
        return Finding("baseline-measurement-missing", "error", device.id, message)
    worse = -(found.gain_over(expected.figure or 1) or 0)
    message = f"{wanted}, found {format_figure(found.figure, found.unit)}, {worse:.0%} worse."
    if doubt := _doubt(found):
        return Finding(
            "baseline-inconclusive", "error", device.id, message + doubt, "Check again when it is idle."
        )
    return Finding(
        "baseline-regression", "error", device.id, message, "Look at its clocks, cooling and link."
    )
