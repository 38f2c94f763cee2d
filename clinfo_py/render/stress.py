"""What `stress` prints: a table or a line while it runs, and the verdict at the end."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..report import Device, Report, kinds
from ..report.stress import Sample, Stress
from ..units import count, format_duration, format_figure, format_size
from .blocks import ACCENT, BAD, CAUTION, GOOD, Block, Canvas, Grid, RightAligned, Span, line, printable
from .common import device_name, finding_blocks
from .verdict import FAIL, PASS, findings_and_verdict

LEVELS = {True: "▁▂▃▄▅▆▇█", False: "_.-~=*#"}
SHORTEST_CURVE, LONGEST_CURVE = 6, 30
# Columns that a device's name is sure of, before the curves grow.
NAME_WIDTH = 20
NOT_REACHED = ("tensor and matrix cores", "texture, ray-tracing and video units", "links between cards")

Reader = Callable[[Sample], float | None]


class Column(NamedTuple):
    """A figure and its curve, whose scale starts at `bottom`."""

    unit: str
    title: str
    read: Reader
    bottom: float = 0


def _stressed(report: Report) -> list[tuple[Device, Stress]]:
    return [(device, device.stress) for device in report.devices if device.stress]


def start_notes(report: Report) -> Iterator[Block]:
    """Yield what the user must know before the load starts."""
    for finding in report.findings:
        if finding.kind in (kinds.STRESS_NO_TEMPERATURE, kinds.STRESS_REFUSED):
            yield from finding_blocks(finding)


def _clock(report: Report) -> str:
    records = [stress for _, stress in _stressed(report)]
    done = max(min(each.totals.seconds, each.planned_seconds) for each in records)
    if not any(each.samples for each in records):
        return "Preparing the load"
    planned = records[0].planned_seconds
    return f"{format_duration(done)} of {format_duration(planned)}, {format_duration(planned - done)} left"


def _state(stress: Stress) -> Span:
    if stress.outcome not in {"interrupted", "completed"}:
        return Span(stress.outcome.replace("-", " "), BAD)
    if stress.totals.errors:
        return Span(count(stress.totals.errors, "error"), BAD)
    if stress.outcome == "completed":
        return Span("done", GOOD)
    reasons = (stress.samples[-1].health.throttling or ()) if stress.samples else ()
    if alarming := [reason for reason in reasons if reason != "power-cap"]:
        return Span(alarming[0], CAUTION)
    return Span("ok", GOOD) if stress.totals.launches else Span("starting", "dim")


def _latest(stress: Stress, read: Reader) -> float | None:
    """Return the value of the last sample, or of one just before it if that has none."""
    return next((value for each in stress.samples[:-4:-1] if (value := read(each)) is not None), None)


def progress_lines(report: Report) -> Iterator[Block]:
    """Yield one line for each device, for a log."""
    for device, stress in _stressed(report):
        rate = _latest(stress, lambda each: each.rate) if stress.outcome == "interrupted" else None
        health = stress.samples[-1].health if stress.samples else device.health
        readings = (health.text(name) for name in ("temperature", "power", "core_clock"))
        figures = filter(None, [rate and format_figure(rate, "FLOP/s"), *readings, _state(stress).text])
        yield line(f"{_clock(report)}: {device.id} {', '.join(map(str, figures))}")


def _curve(samples: Sequence[Sample], column: Column, top: float, width: int, levels: str) -> str:
    """Draw the whole run so far in at most `width` characters, on a scale that ends at `top`."""
    cells, span = min(width, len(samples)), max(top - column.bottom, 1e-9)
    text = ""
    for cell in range(cells):
        part = samples[cell * len(samples) // cells : (cell + 1) * len(samples) // cells]
        values = [value for each in part if (value := column.read(each)) is not None]
        share = min(max((fmean(values) - column.bottom) / span, 0), 1) if values else None
        text += " " if share is None else levels[round(share * (len(levels) - 1))]
    return text.ljust(width)


def _shortened(name: str, width: int) -> str:
    """Return as many whole words of a name as fit, or else the start of the first."""
    return name if len(name) <= width else name[: width + 1].rpartition(" ")[0] or name[:width]


def _number(stress: Stress, read: Reader) -> str:
    value = _latest(stress, read)
    return "" if value is None else f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _table(report: Report, canvas: Canvas) -> Grid:
    """Return a row for each device. The curves of a column share one scale, so that cards can be compared."""
    stressed = _stressed(report)
    samples = [each for _, stress in stressed for each in stress.samples]
    unit, scale = ("TFLOP/s", 1e12) if any((each.rate or 0) >= 1e12 for each in samples) else ("GFLOP/s", 1e9)
    columns = [
        Column(unit, "rate", lambda each: each.rate and each.rate / scale),
        Column("C", "heat", lambda each: each.health.temperature, bottom=20),
        Column("W", "power", lambda each: each.health.power),
    ]
    columns = [column for column in columns if any(column.read(each) is not None for each in samples)]
    tops = [max(column.read(each) or 0 for each in samples) for column in columns]

    def grid(name_width: int, curve_width: int) -> Grid:
        rows = []
        for device, stress in stressed:
            cells: list[Span | str] = [
                f"{device.id} {_shortened(printable(device.name), name_width)}".rstrip()
            ]
            for column, top in zip(columns, tops, strict=True):
                curve = _curve(stress.samples, column, top, curve_width, LEVELS[canvas.unicode])
                cells += [_number(stress, column.read), Span(curve, ACCENT)]
            rows.append([*cells, _number(stress, lambda each: each.health.core_clock), _state(stress)])
        headings = (text for column in columns for text in (RightAligned(column.unit), column.title))
        # The last is as wide as any state, so that the columns do not jump.
        return Grid(["Device", *headings, RightAligned("MHz"), "State     "], rows).without_empty_columns()

    room = (canvas.width or 80) - grid(0, SHORTEST_CURVE).width - 1
    spare = room - min(NAME_WIDTH, max(len(device.name) for device, _ in stressed))
    growth = min(max(spare, 0) // max(len(columns), 1), LONGEST_CURVE - SHORTEST_CURVE)
    return grid(max(room - growth * len(columns), 0), SHORTEST_CURVE + growth)


def live_view(report: Report, canvas: Canvas) -> Iterator[Block]:
    yield line(Span(_clock(report), "bold"), Span("  (Ctrl-C stops)", "dim"))
    yield _table(report, canvas)


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    for device, stress in _stressed(report):
        label = PASS if report.works(device) else FAIL
        yield line(label, f" {device.id} {device_name(device)}: {load_summary(device, stress)}")
    yield from (line(Span("NOTE", "dim"), f" {text}") for text in unreached(report))
    yield from findings_and_verdict(report, canvas)


def unreached(report: Report) -> Iterator[str]:
    """Yield the sentence that says what the load left untested, if there was a load."""
    if mixes := [stress.mix for _, stress in _stressed(report) if stress.mix]:
        lacking = {
            "double precision": not all(mix.double_steps for mix in mixes),
            "local memory": not all(mix.local_memory for mix in mixes),
            "fused multiply-add": not all(mix.is_fused for mix in mixes),
        }
        missed = ", ".join(name for name, is_lacking in lacking.items() if is_lacking)
        more = f"; and where a device lacks it, {missed}" if missed else ""
        yield f"The load does not reach {'; '.join(NOT_REACHED)}{more}."


def load_summary(device: Device, stress: Stress) -> str:
    totals = stress.totals
    if not totals.launches:
        return "not loaded"
    parts = [f"{format_duration(totals.seconds)} at {format_figure(stress.rate or 0, 'FLOP/s')}"]
    if stress.is_shared:
        parts[0] += " (not judged, as another process used the card)"
    if traffic := totals.per_second(totals.memory_bytes):
        passes = totals.memory_bytes / 2 / max(stress.memory - stress.held_memory, 1)
        times = f"{passes:.0f} passes" if passes >= 10 else f"{passes:.1f} passes"
        parts.append(f"{format_size(stress.memory)} of memory, {times} at {format_figure(traffic, 'B/s')}")
    if link := totals.per_second(totals.link_bytes):
        parts.append(f"transfers at {format_figure(link, 'B/s')}")
    if stress.mean_power is not None:
        limit = device.health.text("power_limit")
        parts.append(f"{stress.mean_power:.0f} W{f' of {limit}' if limit else ''}")
    if stress.highest_temperature is not None:
        parts.append(f"up to {stress.highest_temperature:.0f} C")
    return "; ".join([*parts, f"{count(totals.errors, 'error')} in {totals.launches} launches"])
