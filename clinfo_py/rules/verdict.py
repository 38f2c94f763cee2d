"""Decides whether a machine may run the job. What each finding does to that is in report/kinds.py."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ..catalogue.trials import TrialRow
from ..report import Device, Finding, Gpu, Report, kinds
from ..report.finding import InCheck
from ..report.identity import count_physical
from ..report.suitability import Suitability
from .baseline import against_baseline, expectation_for, is_beside_job, is_miss
from .coverage import (
    missing_selftests,
    short_memory_tests,
    trial_findings,
    untested_features,
    untested_selection,
)
from .diagnosis import diagnose
from .missing import is_expected, missing_gpus
from .replay import marked_as_replayed
from .selection import Selection, narrow, saved_selection, unselected_ids
from .suitability import Needs, shortfall_findings, suitability_of, with_needs, without_needs


class Terms(NamedTuple):
    """The options of one check. `trials` are those that it runs."""

    selection: Selection
    needs: Needs
    min_devices: int
    baseline: Report | None
    tolerance: float
    strict: bool
    allow_busy: bool
    trials: Sequence[TrialRow]
    selftest: bool = False

    @property
    def are_new(self) -> bool:
        """Whether they replace the terms on which a saved report was judged."""
        return bool(self.needs.requirements or self.min_devices or self.baseline or self.selection.types)

    def needs_of(self, device: Device) -> Needs:
        """Return the requirements that apply. --allow-busy waives those on the rates of a card in use."""
        return self.needs.without_rates() if self.allow_busy and is_beside_job(device) else self.needs

    def is_short(self, device: Device, test: str) -> bool:
        """Return whether a figure that was measured misses the baseline or a requirement."""
        if not (found := device.figures.get(test)):
            return False
        expected = expectation_for(self.baseline, device).figures.get(test)
        required = (each for each in self.needs.comparisons if each.fact.test == test)
        return bool(expected and is_miss(found, expected, self.tolerance)) or any(
            not each.evaluate(device, {}).holds for each in required
        )


def judge(report: Report, terms: Terms) -> Report:
    """Return a diagnosed and narrowed report with its verdict.

    The verdict adds findings and raises severities. It changes nothing that `without_verdict` cannot undo.
    """
    report = _with_raised_severities(report, terms)
    report = report.with_findings(
        each for device in report.devices for each in trial_findings(report, device, terms.trials)
    )
    if terms.selftest:
        report = report.with_findings(missing_selftests(report))
    if terms.needs.requirements:
        report = with_needs(report, terms.needs, partial(_suitability, report, terms))
    report = report.with_findings(_unmet_terms(report, terms))
    if terms.baseline:
        report = report.with_findings(
            against_baseline(report, terms.baseline, terms.selection, terms.tolerance)
        )
    return report


def without_verdict(report: Report) -> Report:
    """Return what was found on the machine, without what the options of an earlier check made of it."""
    findings = tuple(each.unraised() for each in report.findings if not each.kind.is_verdict)
    return replace(without_needs(report), findings=findings)


def judge_saved(report: Report, terms: Terms, memory: int | float | None) -> Report:
    """Judge a saved report.

    What an earlier check made of it is kept, unless this one has terms of its own.
    """
    report = diagnose(without_verdict(report) if terms.are_new else report)
    gaps = list(untested_selection(report, terms.selection))
    report = narrow(report, terms.selection, terms.selection.choose(report))
    gaps += [*short_memory_tests(report, memory), *untested_features(report, terms.needs.features)]
    return marked_as_replayed(judge(report.with_findings(gaps), terms))


def _with_raised_severities(report: Report, terms: Terms) -> Report:
    whole, selection = report.with_unselected(), saved_selection(report)
    others = unselected_ids(report)

    def cards_of(finding: Finding) -> list[Gpu]:
        missing = missing_gpus(whole)
        return [gpu for gpu in missing if gpu.subject in (finding.cards or [finding.subject])] or missing

    def is_outside_named_devices(finding: Finding) -> bool:
        if finding.kind.concerns_missing_gpu and report.devices:
            return not any(selection.could_name(gpu, report.devices) for gpu in cards_of(finding))
        return finding.subject in others or finding.kind.spares_named_devices

    def is_excused(finding: Finding) -> bool:
        in_check = finding.kind.in_check
        return bool(
            (selection.selectors and is_outside_named_devices(finding))
            or in_check is InCheck.NEVER_FAILS
            or (in_check is InCheck.FAILS_UNLESS_ALLOW_BUSY and terms.allow_busy)
        )

    def fails(finding: Finding) -> bool:
        in_check, wants_gpus = finding.kind.in_check, selection.types != {"cpu"}
        is_fatal = (
            finding.severity == "error"
            or in_check in {InCheck.FAILS, InCheck.FAILS_UNLESS_ALLOW_BUSY}
            or (in_check is InCheck.FAILS_UNLESS_CPU and wants_gpus)
            or (
                in_check is InCheck.FAILS_IF_CARD_EXPECTED
                and wants_gpus
                and any(is_expected(whole, gpu) for gpu in cards_of(finding))
            )
        )
        return (is_fatal and finding.subject not in others) or (
            terms.strict and finding.severity == "warning"
        )

    def judged(finding: Finding) -> Finding:
        if not (parts := [each for each in finding.judged_parts if not is_excused(each)]):
            return finding.unraised()
        return finding.raised() if any(map(fails, parts)) else finding

    return replace(report, findings=tuple(map(judged, report.findings)))


def _suitability(report: Report, terms: Terms, device: Device) -> Suitability:
    return suitability_of(report, terms.selection.with_believed_type(device), terms.needs_of(device))


def _unmet_terms(report: Report, terms: Terms) -> Iterator[Finding]:
    found = count_physical([device for device in report.devices if report.works(device)])
    # A capture that may lack devices fails as untested.
    if found < terms.min_devices and not report.may_lack_devices:
        message = f"Working physical devices: expected at least {terms.min_devices}, found {found}."
        yield kinds.TOO_FEW_DEVICES.finding("host", message)
    wanted_types = " or ".join(sorted(terms.selection.types - {"default"}))
    for device in report.devices:
        if wanted_types and not (device.types or device.captured_as) and report.works(device):
            message = f"Expected type {wanted_types}, found that it tells none."
            yield kinds.REQUIREMENT_FAILED.finding(device.id, message)
        if terms.needs.requirements:
            yield from shortfall_findings(report, device, kinds.REQUIREMENT_FAILED)
        if device.health.in_use and device.status == "ok":
            exception = ", except by --require" if terms.needs_of(device).tests else ""
            baseline = " Nothing was compared with the baseline." if terms.baseline else ""
            message = f"Another process is using the card, so its rates were not judged{exception}.{baseline}"
            yield kinds.RATES_NOT_JUDGED.finding(device.id, message)
