"""The verdict with which a page or a Markdown file opens, and that of each device on a page."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from ..report import Device, Finding, Report, kinds
from ..report.differences import Difference
from ..report.fleet import Fleet
from ..report.reasons import UNFINISHED
from ..report.side_by_side import Comparison
from ..units import count
from . import builds, diagnosis, selftest, suitability, verdict
from .blocks import BAD, CAUTION, GOOD, Block, Line, Span, text_of
from .fleet import headline as fleet_line

Result = Report | Difference | Comparison | Fleet
Tone = Literal["good", "bad", "caution", "neutral"]
TONES: dict[str, Tone] = {GOOD: "good", BAD: "bad", CAUTION: "caution"}

# The commands that judge, and the line in which each gives its verdict. No other command's page is green.
VERDICT_LINES: dict[str, Callable[[Report], Block]] = {
    "check": verdict.last_line,
    "stress": verdict.last_line,
    "selftest": selftest.last_line,
    "build": builds.last_line,
    "doctor": diagnosis.headline,
}
# What a failure is called if this is its only kind of error.
FAILURE_TITLES = {**dict.fromkeys(UNFINISHED, "Not finished"), kinds.NOT_TESTED.code: "Not tested"}


class Headline(NamedTuple):
    tone: Tone
    title: str
    text: str = ""


def command_of(record: Result) -> str:
    """Return the command that made a record."""
    if isinstance(record, Report):
        return record.command
    return "diff" if isinstance(record, Difference) else "fleet" if isinstance(record, Fleet) else "compare"


def headline(record: Result, command: str) -> Headline:
    if isinstance(record, Report):
        return _of_pass(record, command) if record.passed else _of_failure(record)
    if isinstance(record, Fleet):
        return _of_fleet(record)
    return _of_difference(record) if isinstance(record, Difference) else _of_comparison(record)


def device_headline(report: Report, device: Device, command: str) -> Headline:
    if not report.works(device):
        return Headline("bad", _failure_title(each for each in report.errors if each.subject == device.id))
    if device.status == "busy":
        return Headline("caution", "Busy")
    if device.suitability and (device.suitability.outcome != "suits" or command == "list"):
        words, style = suitability.outcome(device)
        return Headline(TONES[style], words.capitalize())
    if not _was_tested(device):
        return Headline("neutral", "Not tested")
    if warnings := {
        each.code for each in report.findings if (each.subject, each.severity) == (device.id, "warning")
    }:
        return Headline("caution", count(len(warnings), "warning"))
    if command not in VERDICT_LINES:
        return Headline("neutral", "No error")
    return Headline("good", "Built" if command == "build" else "Passed")


def _was_tested(device: Device) -> bool:
    """Return whether the device was given work, and not only asked about itself."""
    tried = any(trial.outcome != "skipped" for trial in device.trials.values())
    loaded = device.stress and device.stress.totals.launches
    built = any(build.outcome != "not-tried" for build in device.builds)
    return bool(tried or device.figures or device.selftest or loaded or built)


def _from_line(block: Block) -> Headline:
    """Return a terminal's verdict as a headline. Its coloured start becomes the title."""
    assert isinstance(block, Line)
    first, *others = block.parts
    tone = TONES.get(first.style, "neutral") if isinstance(first, Span) else "neutral"
    return Headline(tone, text_of(first).rstrip("."), "".join(map(text_of, others)).lstrip(": "))


def _failure_title(errors: Iterable[Finding]) -> str:
    titles = {FAILURE_TITLES.get(each.code, "Failed") for each in errors}
    return titles.pop() if len(titles) == 1 else "Failed"


def _of_failure(report: Report) -> Headline:
    title = _failure_title(report.errors) if report.errors else "No device"
    if not report.errors and report.devices:
        title = "No device suits"
    return _from_line(verdict.last_line(report))._replace(title=title)


def _of_pass(report: Report, command: str) -> Headline:
    devices, tested = count(len(report.devices), "device"), sum(map(_was_tested, report.devices))
    if command == "pick":
        return Headline("neutral", f"Picked {report.devices[0].id}", report.devices[0].full_name)
    if command == "list" and report.wanted:
        return _from_line(suitability.headline(report))._replace(tone="neutral")
    if command not in {*VERDICT_LINES, "bench"}:
        return Headline("neutral", devices, "This describes them. It is no verdict on the machine.")
    if not tested:
        return Headline("caution", "Not tested", f"{devices} found, and nothing was run there.")
    if command == "bench":
        figures = count(sum(len(device.figures) for device in report.devices), "figure")
        extent = devices if tested == len(report.devices) else f"{tested} of {devices}"
        return Headline("neutral", f"{figures} measured", f"On {extent}, and all verified.")
    return _from_line(VERDICT_LINES[command](report))


def _of_fleet(fleet: Fleet) -> Headline:
    _, *words = _from_line(fleet_line(fleet))
    text, advised = ": ".join(filter(None, words)), Counter(node.advice for node in fleet.odd_nodes)
    if advised["drain"]:
        return Headline("bad", f"{count(advised['drain'], 'node')} to drain", text)
    if advised["recheck"]:
        return Headline("caution", f"{count(advised['recheck'], 'node')} to recheck", text)
    if not fleet.passed:
        return Headline("caution", "The nodes differ", text)
    if fleet.tested < fleet.nodes:
        return Headline("neutral", f"Alike, but {count(fleet.nodes - fleet.tested, 'node')} not tested", text)
    return Headline("good", "No odd node", text)


def _of_difference(difference: Difference) -> Headline:
    if difference.passed:
        return Headline("neutral", "No difference", "A fault that both sides have would not show here.")
    changes = count(len(difference.changes), "difference")
    if not difference.findings:
        return Headline("caution", changes)
    findings = count(len(difference.findings), "finding")
    return Headline("bad", f"{changes}, {findings}", difference.findings[0].message)


def _of_comparison(compared: Comparison) -> Headline:
    title = f"{count(len(compared.columns), 'device')} compared"
    if not compared.passed:
        return Headline(
            "bad", title, next((each.message for each in compared.findings if each.is_failure), "")
        )
    if len(compared.columns) == 1:
        return Headline("neutral", "1 device", "There is no other to set beside it.")
    if not (differing := sum(row.differs for row in compared.rows)):
        return Headline("neutral", title, "They do not differ in what is known of them.")
    return Headline("neutral", title, f"They differ in {count(differing, 'row')}.")
