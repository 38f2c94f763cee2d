"""Whether a machine may run the job."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..catalogue import DEFAULT_TESTS
from ..report import ABSENCES, Device, Finding, Report, Severity, Trial
from ..report.identity import group_by_hardware
from ..units import count, format_size
from .baseline import against_baseline, baseline_figures, is_miss
from .devices import health, notable
from .figures import doubt_about, slow_memory
from .requirements import Requirement
from .selection import Selection, narrow

# A benchmark proves as much as these trials do, so a saved one can stand in for them.
IMPLIED_BY = {"buffer": ("h2d", "d2h"), "kernel": ("write",), "bandwidth": ("copy", "h2d", "d2h")}
USUAL_TRIALS = tuple(IMPLIED_BY)
# What only the options of one check make a finding.
VERDICT_CODES = ("requirement-failed", "too-few-devices", "baseline-", "not-tested", "replayed")
# What fails a check without being asked, with its severity elsewhere. Wanting a CPU lifts these.
TRAPS: dict[str, Severity] = {"gpu-lost": "warning", "embedded-runtime": "info"}
WORKAROUNDS = {"cache-workaround", "loader-broken"}
TRIAL_CODES = {"memory": "memory-errors", "gl-sharing": "gl-sharing-failed"}


class Policy(NamedTuple):
    selection: Selection
    requirements: Sequence[Requirement]
    min_devices: int
    baseline: Report | None
    tolerance: float
    strict: bool
    trials: Sequence[str]


def falls_short(device: Device, test: str, policy: Policy) -> bool:
    """Whether a figure that was measured misses the baseline or a requirement."""
    if not (found := device.figures.get(test)):
        return False
    expected = baseline_figures(policy.baseline, device).get(test)
    required = (each for each in policy.requirements if each.fact.test == test)
    return bool(expected and is_miss(found, expected, policy.tolerance)) or any(
        each.shortfall(device, {}) for each in required
    )


def bandwidth_trial(device: Device) -> Trial:
    """One verdict on the short run."""
    results = device.measurements
    if failed := [test for test, each in results.items() if (each.reason or "").startswith("failed")]:
        return Trial("failed", f"no figure for {', '.join(failed)}")
    if device.figures.keys().isdisjoint(DEFAULT_TESTS):
        reasons = (each.reason.removeprefix("skipped: ") for each in results.values() if each.reason)
        return Trial("skipped", next(reasons, "other work is using the card"))
    return Trial("passed", f"{count(len(device.figures), 'figure')} verified")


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
    if policy.baseline:
        report = report.with_findings(
            against_baseline(whole, report, policy.baseline, policy.selection, policy.tolerance)
        )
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
        wanted = int(amount * max(free, 0)) if isinstance(amount, float) else amount or 0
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
        device.status == "busy" or excuses.get(name, False) or device.figures.keys() >= set(IMPLIED_BY[name])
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
                    doubt = doubt_about(device.measurements.get(requirement.fact.test or ""))
                    message = f"Expected {requirement.text}, found {found}.{doubt}"
                    yield Finding("requirement-failed", "error", device.id, message)
