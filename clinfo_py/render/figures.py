"""What `bench` prints."""

from collections.abc import Iterator, Sequence

from ..catalogue.benchmarks import BENCHMARKS, title_of
from ..report import Device, Measurement, Report
from ..units import figure_and_unit, format_figure, format_size, four_digits, sweep_scale
from .blocks import ACCENT, BAD, CAUTION, Block, Canvas, Grid, Line, RightAligned, Span, line
from .common import device_heading

HEADINGS = (
    "Test",
    RightAligned("Median"),
    "",
    RightAligned("Spread"),
    RightAligned("Size"),
    "Of the limit",
    "Note",
    "Counts",
)
BAR_CELLS = 10
CHART_ROWS = 8
EIGHTHS = " ▁▂▃▄▅▆▇█"


def view(report: Report, canvas: Canvas) -> Iterator[Block]:
    for number, device in enumerate(report.devices):
        if number:
            yield line()
        yield device_heading(device)
        yield from _table(device, canvas)
        for test, points in device.sweeps.items():
            if any(each.figure for each in points):
                yield from _chart(test, points, canvas)
        for unit in dict.fromkeys(points[0].unit for points in device.sweeps.values() if points):
            for grid in sweep_table(device, unit).bands(canvas):
                yield line()
                yield grid
    if report.totals:
        yield from (line(), line(Span("All devices together", "bold")), totals_table(report))


def totals_table(report: Report) -> Grid:
    """Return the sums of --together, each beside the slowest and the fastest of the shown devices."""
    rows: list[list[Span | str]] = []
    for test, total in report.totals.items():
        number, unit = figure_and_unit(total.value, total.unit)
        rates = sorted(
            (each.figures[test].value or 0, each.id) for each in report.devices if test in each.figures
        )
        ends = [f"{figure_and_unit(rate, total.unit)[0]} on {id}" for rate, id in (*rates[:1], *rates[-1:])]
        rows.append([test, Span(number, "bold"), unit, str(len(total.devices)), *(ends or ["", ""])])
    headings = ["Test", RightAligned("Sum"), "", RightAligned("Devices"), "Slowest", "Fastest"]
    return Grid(headings, rows, indent=2)


def _table(device: Device, canvas: Canvas) -> Iterator[Block]:
    figures = device.figures
    grid = _grid(figures, canvas, BAR_CELLS)
    has_room = grid.fits(canvas)
    if not grid.fitted(canvas, "Counts").fits(canvas):
        grid = _grid(figures, canvas, BAR_CELLS // 2)
    if figures:
        yield (
            grid
            if has_room
            else grid.with_columns([index for index, each in enumerate(grid.headings) if each != "Counts"])
        )
    yield from unmeasured(device)
    if not has_room:
        for counted, tests in _grouped({test: each.counted for test, each in figures.items()}):
            yield line(Span(f"{tests}: {counted}", "dim"), indent=2)
    if figures:
        yield line(Span(clock_note(device), "dim"), indent=2)


def unmeasured(device: Device) -> Iterator[Line]:
    """Yield why tests have no figure, each reason once."""
    reasons = {test: each.reason for test, each in device.measurements.items() if test not in device.figures}
    for reason, tests in _grouped(reasons):
        has_failed = any(each.failed and each.reason == reason for each in device.measurements.values())
        yield line(f"{tests}: ", Span(reason, BAD if has_failed else ""), indent=2)


def _grid(figures: dict[str, Measurement], canvas: Canvas, bar_cells: int) -> Grid:
    rows = [_row(test, each, canvas, bar_cells) for test, each in figures.items()]
    return Grid(HEADINGS, rows, indent=2, flowing=0).without_empty_columns()


def clock_note(device: Device) -> str:
    """Return the sentences that say how the figures were timed, or "" if there is no figure."""
    if not (clocks := _grouped({test: each.clock for test, each in device.figures.items()})):
        return ""
    usual, *others = sorted(clocks, key=lambda each: -len(each[1]))
    exceptions = "".join(f" ({clock} for {tests})" for clock, tests in others)
    return f"Verified. Clock: {usual[0]}{exceptions}."


def _grouped(by_test: dict[str, str | None]) -> list[tuple[str, str]]:
    groups: dict[str, list[str]] = {}
    for test, text in by_test.items():
        groups.setdefault(text or "unknown", []).append(test)
    return [(text, ", ".join(tests)) for text, tests in groups.items()]


def _row(test: str, measurement: Measurement, canvas: Canvas, bar_cells: int) -> list[Span | str]:
    value = measurement.figure or 0
    number, unit = figure_and_unit(value, measurement.unit)
    share = value / measurement.limit if measurement.limit else None
    # In plain text, the test's name stays one word for programs.
    direction = BENCHMARKS[test].spelled_out if test in BENCHMARKS and canvas.width is None else ""
    return [
        title_of(test) if canvas.width else test,
        Span(number, "bold"),
        unit,
        f"{measurement.spread or 0:.1%}",
        format_size(measurement.size) if measurement.size else "",
        "" if share is None else Span(f"{_bar(share, canvas, bar_cells)}{share:.0%}", ACCENT),
        Span(", ".join(measurement.flags), CAUTION),
        Span(", ".join(filter(None, [measurement.counted, direction])), "dim"),
    ]


def _bar(share: float, canvas: Canvas, cells: int) -> str:
    if canvas.width is None:
        return ""
    full, empty = "█░" if canvas.unicode else "#."
    return (full * round(min(share, 1) * cells)).ljust(cells, empty) + " "


def _chart(test: str, points: Sequence[Measurement], canvas: Canvas) -> Iterator[Block]:
    """Yield a bar chart with one column for each size."""
    peak = max(each.figure or 0 for each in points)
    top = format_figure(peak, points[0].unit)
    step = max(min(((canvas.width or 80) - len(top) - 4) // len(points), 4), 1)
    glyphs = EIGHTHS if canvas.unicode else "    ....#"
    yield line()
    yield line(Span(title_of(test), "bold"), indent=2)
    for row in reversed(range(CHART_ROWS)):
        heights = (round((each.figure or 0) / peak * CHART_ROWS * 8) - row * 8 for each in points)
        columns = "".join(
            (glyphs[min(max(height, 0), 8)] * max(step - 1, 1)).ljust(step) for height in heights
        )
        label = top if row == CHART_ROWS - 1 else "0" if row == 0 else ""
        yield Line([Span(f"{label:>{len(top)}} |", "dim"), Span(columns.rstrip(), ACCENT)], 2, verbatim=True)
    every = -(-5 // step)
    labels = (format_size(each.size or 0).replace(" ", "").removesuffix("iB") for each in points[::every])
    yield Line(
        [Span("".join(label.ljust(every * step) for label in labels).rstrip(), "dim")],
        len(top) + 4,
        verbatim=True,
    )


def sweep_table(device: Device, unit: str) -> Grid:
    sweeps = {test: points for test, points in device.sweeps.items() if points and points[0].unit == unit}
    factor, label = sweep_scale(unit)
    by_size: dict[int, dict[str, str]] = {}
    for test, points in sweeps.items():
        for each in points:
            if each.size and each.figure:
                by_size.setdefault(each.size, {})[test] = four_digits(each.figure * factor)
    rows = [
        [format_size(size), *(by_size[size].get(test, "") for test in sweeps)] for size in sorted(by_size)
    ]
    return Grid(
        [RightAligned(f"{label} at"), *(RightAligned(test) for test in sweeps)],
        rows,
        indent=2,
    )
