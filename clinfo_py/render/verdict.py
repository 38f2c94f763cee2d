"""What `check` prints: the devices, each cause of a failure once, and the verdict."""

from collections.abc import Iterator

from ..catalogue.benchmarks import BENCHMARKS
from ..catalogue.needs import first_absence
from ..catalogue.trials import TRIALS, When
from ..hostnames import fold
from ..report import Device, Report
from ..report.reasons import failure_reason, joined_by_cause, named
from ..units import count, format_figure
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Field, Grid, Line, RightAligned, Span, line
from .common import addresses_of_namesakes, consequence_blocks, device_name, evidence_blocks, repeat_blocks
from .selftest import counts

PASS, FAIL, WARN, BUSY = Span("PASS", GOOD), Span("FAIL", BAD), Span("WARN", CAUTION), Span("BUSY", CAUTION)
HEADLINES = [row.name for row in BENCHMARKS.values() if row.is_headline]
HEADINGS = (
    *("", "P:D", "Name", "PCI address"),
    *(
        RightAligned((BENCHMARKS[test].spelled_out.removeprefix("host ") or test).capitalize())
        for test in HEADLINES
    ),
    RightAligned("Temp."),
)


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    if canvas.width is None:
        for device in report.devices:
            yield line(
                _label(report, device), f" {device.id} {device_name(device)}: {device_outcome(device)}"
            )
    elif report.devices:
        grid = Grid(
            HEADINGS, [_row(report, each) for each in report.devices], flowing=2
        ).without_empty_columns()
        yield grid if addresses_of_namesakes(report) else grid.fitted(canvas, "PCI address")
        yield from _tests(report)
        yield line()
    yield from findings_and_verdict(report, canvas)


def _label(report: Report, device: Device) -> Span:
    return FAIL if not report.works(device) else BUSY if device.status == "busy" else PASS


def _row(report: Report, device: Device) -> list[Span | str]:
    figures = headline_figures(device)
    return [
        *(_label(report, device), Span(device.id, "bold"), device_name(device), device.pci_address or ""),
        *(figures.get(test, "") for test in HEADLINES),
        _temperature(device),
    ]


def _tests(report: Report) -> Iterator[Block]:
    """Yield what passed, what failed and what was not tried, once for the devices that fared alike."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for device in report.devices:
        alike.setdefault(tuple(trial_outcomes(device).items()), []).append(device.id)
    for outcomes, ids in alike.items():
        yield line()
        if len(alike) > 1:
            yield line(Span(fold(ids), "bold"))
        for label, text in outcomes:
            value = Span(text, {"Failed": BAD, "Not tried": "dim"}.get(label, ""))
            yield Field(label, value, len("Not tried"), indent=2 if len(alike) > 1 else 0)


def findings_and_verdict(report: Report, canvas: Canvas) -> Iterator[Block]:
    """Yield each cause once, and the verdict. In plain text, the advice is on its cause's line."""
    for cause in joined_by_cause(sorted(report.findings, key=lambda each: each.severity != "error")):
        finding = named(report, cause)
        if finding.is_failure or finding.severity == "warning":
            advice = finding.advice if finding.is_failure else ""
            inline = f" {advice}" if advice and not canvas.width else ""
            text = f" {finding.subject}: {finding.message}{inline}"
            yield line(FAIL if finding.is_failure else WARN, f"{text} ", Span(f"({finding.code})", "dim"))
            if finding.kind.quotes_driver:
                yield from evidence_blocks(finding)
            yield from repeat_blocks(finding, cause.repeats)
            yield from consequence_blocks(finding)
            if canvas.width and advice:
                yield line(advice, indent=2)
        elif finding.kind.is_verdict or finding.kind.is_noted:
            yield line(Span("NOTE", "dim"), f" {finding.subject}: {finding.message}")
            yield from evidence_blocks(finding)
    yield last_line(report)


def last_line(report: Report) -> Line:
    """Return the verdict. That of a failure holds its reason on one line, to serve as a drain message."""
    causes = [each.finding for each in joined_by_cause(report.findings)]
    errors = sum(each.severity == "error" for each in causes)
    warnings = sum(each.severity == "warning" and not each.is_failure for each in causes)
    tally = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
    devices = count(len(report.devices), "device")
    if report.passed:
        busy = sum(device.status == "busy" for device in report.devices)
        return line(
            Span("Passed", GOOD), f": {devices}{f' ({busy} busy and not tested)' if busy else ''}, {tally}."
        )
    passed = (
        f"{sum(map(report.works, report.devices))} of {devices} passed"
        if report.devices
        else "no device checked"
    )
    return Line([Span("Failed", BAD), f": {failure_reason(report)} ({tally}; {passed})."], verbatim=True)


def trial_outcomes(device: Device) -> dict[str, str]:
    """Return in words the tests that passed, failed, were skipped and were not tried, where there are any."""
    trials = device.trials
    passed = [name for name, trial in trials.items() if trial.outcome == "passed"]
    if device.status != "ok" and not passed:
        return {"Failed" if device.status == "failed" else "Not tried": device.failure or "anything"}
    asked_for = (name for name in passed if name in TRIALS and TRIALS[name].when is When.ON_REQUEST)
    skipped = {name: each for name, each in trials.items() if each.outcome == "skipped" and not each.is_fault}
    outcomes = {
        "Failed": ", ".join(name for name, trial in trials.items() if trial.outcome == "failed"),
        "Passed": ", ".join(["context", "queue", *passed]),
        "Figures": f"{len(device.figures)} verified" if device.figures and not trials else "",
        **{name: trials[name].detail for name in asked_for},
        "Self-test": counts(device.selftest.values()) if device.selftest else "",
        "Skipped": ", ".join(f"{name} ({trial.detail})" for name, trial in skipped.items()),
        "Not tried": ", ".join(untried(device)),
    }
    return {label: text for label, text in outcomes.items() if text}


def device_outcome(device: Device) -> str:
    """Return a device's tests, main figures and temperature as one line."""
    outcomes = trial_outcomes(device)
    if "Passed" not in outcomes:
        return device.failure or "not tested"
    parts = [f"{outcomes['Passed']} ok"]
    if "Figures" in outcomes:
        parts.append(f"{count(len(device.figures), 'figure')} verified")
    for name, trial in device.trials.items():
        if trial.outcome == "failed":
            parts.append(f"{name} failed")
        elif trial.outcome == "skipped" and not trial.is_fault:
            parts.append(f"{name} skipped ({trial.detail})")
        elif name in outcomes:
            parts.append(f"{name}: {trial.detail}")
    parts += [
        f"selftest: {outcomes['Self-test']}" if device.selftest else "",
        *(f"{test} {figure}" for test, figure in headline_figures(device).items()),
        _temperature(device),
        f"not tried: {outcomes['Not tried']}" if "Not tried" in outcomes else "",
    ]
    return "; ".join(filter(None, parts))


def headline_figures(device: Device) -> dict[str, str]:
    return {
        test: format_figure(each.value or 0, each.unit)
        + (" (busy)" if "busy" in each.flags and device.health.in_use else "")
        for test, each in device.figures.items()
        if test in HEADLINES
    }


def _temperature(device: Device) -> str:
    return "" if device.health.temperature is None else f"{device.health.temperature:.0f} C"


def untried(device: Device) -> Iterator[str]:
    for name, row in TRIALS.items():
        if trial := device.trials.get(name):
            if trial.outcome == "skipped" and trial.is_fault:
                yield name
        elif row.when is When.ON_REQUEST:
            yield f"--{name}"
        elif not (row.implied_by and device.figures.keys() >= set(row.implied_by)):
            absence = first_absence(device, row.needs)
            yield f"{name} (does not apply)" if absence else name
    if not device.selftest:
        yield "--selftest"
