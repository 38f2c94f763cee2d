"""What `pick` prints on a terminal: which device, and why."""

from collections.abc import Iterator

from ..report import Report
from ..report.choice import Candidate, Choice, remarks
from ..units import format_figure, format_size
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Grid, RightAligned, Span, line
from .common import device_name
from .suitability import applied_rules, device_blocks
from .summary import rough_flops


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    if not (choice := report.choice):
        return
    for device in report.devices:
        place = f" at {device.pci_address}" if device.pci_address else ""
        yield line("Picked ", Span(f"{device.id} {device_name(device)}", "bold"), f"{place}.")
        passed = [name for name, trial in device.trials.items() if trial.outcome == "passed"]
        meets = f" It meets {report.wanted}." if report.wanted else ""
        tried = f"It passed {', '.join(passed)}." if passed else "The report holds no trial of it."
        yield line(f"{_why(choice)}{meets} {tried}")
        yield from device_blocks(report, device, indent=2)
        if device.pyopencl_id:
            yield line(f"For pyopencl: PYOPENCL_CTX={device.pyopencl_id}")
    if not report.devices:
        yield line(Span("No device suits.", BAD))
    yield line()
    yield from _ranking(choice, canvas)
    yield from applied_rules(report)


def _why(choice: Choice) -> str:
    best, *others = [each for each in choice.candidates if not each.objection] or choice.candidates
    if not others:
        return f"It is the only device{' that suits' if len(choice.candidates) > 1 else ' to choose from'}."
    top = max(each.score or 0 for each in others)
    if top > (best.score or 0):
        return f"Each device that is ahead of it by {choice.measure} has a drawback."
    if top == best.score:
        return f"It ties for the best {choice.measure}, and is the first of those least in use."
    return f"It has the best {choice.measure} of the devices that suit."


def _ranking(choice: Choice, canvas: Canvas) -> Iterator[Block]:
    headings = ["P:D", "Name", RightAligned(choice.measure[:1].upper() + choice.measure[1:]), "", "Remark"]
    rows: list[list[Span | str]] = [
        [Span(each.id, "bold"), each.name, _score(each, choice.unit), _outcome(each, number), each.remark]
        for number, each in enumerate(choice.candidates)
    ]
    grid = Grid(headings, rows, flowing=1).without_empty_columns()
    yield grid.fitted(canvas, "Remark")
    if not grid.fits(canvas):
        yield from map(line, remarks(choice.candidates))


def _score(candidate: Candidate, unit: str) -> str:
    if not candidate.score:
        return "unknown"
    if unit == "B":
        return format_size(int(candidate.score))
    return rough_flops(candidate.score) if unit == "FLOP/s" else format_figure(candidate.score, unit)


def _outcome(candidate: Candidate, number: int) -> Span:
    return Span("ruled out", CAUTION) if candidate.objection else Span("" if number else "picked", GOOD)
