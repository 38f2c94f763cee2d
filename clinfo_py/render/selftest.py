"""What `selftest` prints: a line for each group and device, then the failures, then the verdict."""

from collections.abc import Collection, Iterator

from ..report import Device, Report, kinds
from ..report.selftest_results import Accuracy, CaseFailure, GroupResult
from ..units import count
from .blocks import BAD, CAUTION, DOCUMENT, GOOD, Block, Canvas, Field, Grid, Span, line
from .common import device_heading, finding_blocks

LABELS = {
    "passed": Span("PASS", GOOD),
    "failed": Span("FAIL", BAD),
    "unfinished": Span("FAIL", BAD),
    "skipped": Span("SKIP", CAUTION),
}
# A terminal shows one failure of each group in full, and names this many more. A file has them all.
NAMED = 8
# The findings that only sum up failed cases.
TOLD_BY_CASES = {kinds.SELFTEST_FAILED, kinds.SELFTEST_UNSTABLE}


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    for device in report.devices:
        yield device_heading(device)
        yield group_table(device)
    for device in report.devices:
        yield from accuracy_blocks(device)
        yield from _failures(device, 1 if canvas.width and canvas != DOCUMENT else None)
    others = [
        each
        for each in report.findings
        if each.kind not in TOLD_BY_CASES and (each.is_failure or each.severity == "warning")
    ]
    yield line()
    yield from (block for each in others for block in finding_blocks(each))
    yield from (line(Span(each.message, "dim")) for each in report.findings if each.kind is kinds.REPLAYED)
    yield last_line(report)


def group_table(device: Device) -> Grid:
    rows: list[list[Span | str]] = [
        [LABELS[each.outcome], group, counts([each])] for group, each in device.selftest.items()
    ]
    return Grid(["", "", ""], rows, indent=2)


def counts(results: Collection[GroupResult]) -> str:
    """Return how many cases of these groups failed, passed, were skipped and were not tested."""
    numbers = {
        "failed": sum(each.failed for each in results),
        "passed": sum(each.passed for each in results),
        "skipped": sum(each.skipped for each in results),
        "not tested": sum(each.untested for each in results),
    }
    return ", ".join(f"{number} {what}" for what, number in numbers.items() if number) or "not tested"


def accuracy_blocks(device: Device) -> Iterator[Block]:
    """Yield, for each type, the function whose worst error is the largest part of its limit."""
    measured = [each for result in device.selftest.values() for each in result.accuracy]
    nearest: dict[str, Accuracy] = {}
    for each in sorted(
        (each for each in measured if each.limit), key=lambda each: each.ulp / (each.limit or 1)
    ):
        nearest[each.type] = each
    if nearest:
        yield line()
        yield line(Span(f"{device.id} math: the worst errors, measured against their limits", "bold"))
    for _, each in sorted(nearest.items()):
        yield line(
            f"{each.type}: {each.function}, {each.ulp:.3g} ulp of {each.limit:g} allowed, with {each.input}",
            indent=2,
        )
    if shares := [each.share for each in measured if each.share]:
        covered = "all" if min(shares) == 1 else f"a sample of {min(shares) * 100:.3g}% of the"
        yield line(f"Searched {covered} 2^32 inputs of {count(len(shares), 'float function')}.", indent=2)


def _failures(device: Device, most: int | None) -> Iterator[Block]:
    for group, result in device.selftest.items():
        for failure in result.failures[:most]:
            yield line()
            yield line(LABELS["failed"], f" {device.id} {group}: ", Span(failure.case, "bold"))
            yield from failure_blocks(failure)
        if others := [each.case for each in result.failures[most:] if most]:
            rest = f"; and {len(others) - NAMED} more" if len(others) > NAMED else ""
            yield line(
                Span("Also failed: ", "bold"),
                f"{'; '.join(others[:NAMED])}{rest}.",
                Span(" --plain describes them all.", "dim"),
                indent=2,
            )


def failure_blocks(failure: CaseFailure) -> Iterator[Block]:
    widths = ", ".join(map(str, failure.widths))
    where = f", at the {'width' if len(failure.widths) == 1 else 'widths'} {widths}" if widths else ""
    fields = {
        "computed": failure.computed,
        "input": failure.input,
        "expected": failure.expected,
        "found": failure.found or failure.detail,
        "wrong": f"{failure.wrong} of {count(failure.compared, 'value')}{where}" if failure.wrong else "",
        "script": failure.reproducer,
    }
    yield from (Field(label, value, len("computed"), indent=2) for label, value in fields.items() if value)
    yield from (line(Span(f"| {text}", "dim"), indent=2) for text in failure.evidence)
    yield line(failure.diagnosis, indent=2)


def last_line(report: Report) -> Block:
    results = [each for device in report.devices for each in device.selftest.values()]
    failures = [failure for each in results for failure in each.failures]
    hint = (
        " --reproducers DIR saves a script for each failure."
        if any(not each.reproducer for each in failures)
        else ""
    )
    verdict = Span("Passed", GOOD) if report.passed else Span("Failed", BAD)
    if not results:
        return line(verdict, ": no device was tested.")
    return line(
        verdict,
        f": {counts(results)}, on {count(len(report.devices), 'device')} with seed {results[0].seed}.{hint}",
    )
