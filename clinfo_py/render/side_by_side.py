"""What `compare` prints."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ..hostnames import fold, folded_parts
from ..report import Value
from ..report.side_by_side import Cell, Column, Comparison, Row, Section
from ..units import count, format_figure
from .blocks import ACCENT, BAD, GOOD, Block, Canvas, Grid, Span, line
from .common import human_value, raw_value
from .summary import rough_flops

SECTION_TITLES: dict[Section, str] = {
    "device": "Device",
    "size": "Size",
    "limits": "Limits",
    "features": "Features",
    "figures": "Figures",
    "extensions": "Extensions",
    "other": "Other properties",
}
UNKNOWN = "-"
# A terminal shows the other properties unasked if no more than this many differ.
FEW_OTHERS = 12
# A column is wrapped to this width, at the least, before the devices are spread over several tables.
WRAPPED_COLUMN = 17


def row_label(row: Row) -> str:
    if row.item:
        return row.item if row.section == "extensions" else f"{row.label}: {row.item}"
    return f"{row.label} (lower is better)" if row.lower_is_better else row.label


def cell_texts(row: Row) -> list[str]:
    """Return each cell's value as people read it, a figure with its ratio and notes."""
    texts = []
    for cell in row.cells:
        if cell.value is None:
            text = UNKNOWN
        elif not isinstance(cell.value, float) or row.section not in {"size", "figures"} or not row.unit:
            text = human_value(row.name, cell.value)
        else:
            text = (
                format_figure(cell.value, row.unit) if row.section == "figures" else rough_flops(cell.value)
            )
        remarks = ", ".join([*([_ratio(cell.ratio)] if cell.ratio else []), *cell.notes])
        texts.append(f"{text} ({remarks})" if remarks else text)
    # Rounding may hide the very difference.
    is_hidden = row.differs and len(set(texts)) < len({repr(cell.value) for cell in row.cells})
    if is_hidden and row.name.startswith("CL_"):
        return [
            UNKNOWN if each.value is None else f"{raw_value(each.value)} {row.unit}".strip()
            for each in row.cells
        ]
    return texts


def _ratio(ratio: float) -> str:
    decimals = 0 if ratio >= 100 else 1 if ratio >= 10 else 2
    return f"{ratio:.{decimals}f}x" if ratio >= 0.1 else f"{ratio:.2g}x"


def view(comparison: Comparison, canvas: Canvas, *, is_whole: bool = False) -> Iterator[Block]:
    """Yield the comparison. Unless it `is_whole`, a terminal leaves out a long list of other properties."""
    columns, rows = comparison.columns, comparison.rows
    if not columns:
        return
    others = {row.name for row in rows if row.section == "other"}
    hidden = len(others) if canvas.width and not is_whole and len(others) > FEW_OTHERS else 0
    rows = tuple(row for row in rows if not (hidden and row.section == "other"))
    if canvas.width is None:
        yield _grid(columns, rows, _each_alone(columns))
    else:
        yield from _fitted(columns, rows, canvas)
    if remarks := list(_remarks(comparison, hidden)):
        yield line()
        yield from remarks


def _remarks(comparison: Comparison, hidden: int) -> Iterator[Block]:
    is_alone = len(comparison.columns) == 1
    if is_alone:
        yield line("There is only one device. To set another beside it, name a saved report as well.")
    elif not any(row.differs for row in comparison.rows):
        yield line(Span(f"No difference{' in what is known' if comparison.incomplete else ''}.", GOOD))
    parts = [
        hidden and f"{hidden} other properties{'' if is_alone else ' that differ'}",
        (equal := comparison.left_out - comparison.incomplete) and count(equal, "equal row"),
        comparison.incomplete and f"{comparison.incomplete} that only some devices have a value for",
    ]
    if text := ", ".join(str(each) for each in parts if each):
        yield line(Span(f"--all adds {text}.", "dim"))


def _each_alone(columns: Sequence[Column]) -> list[list[int]]:
    return [[index] for index in range(len(columns))]


def _fitted(columns: Sequence[Column], rows: Sequence[Row], canvas: Canvas) -> Iterator[Block]:
    """Yield the rows within a terminal's width.

    If there is no room for every column, devices that are alike share one, and figures get their own table.
    """
    main = [row for row in rows if not row.item and row.section != "other"]
    bands = _grid(columns, main, _each_alone(columns)).bands(canvas, WRAPPED_COLUMN)
    groups = _each_alone(columns)
    figures = [row for row in main if row.section == "figures"]
    if len(bands) > 1 or (figures and not _grid(columns, figures, groups, has_names=False).fits(canvas)):
        groups = _alike(columns, [row for row in rows if row.section != "figures"])
        stated = [row for row in main if row.section != "figures"]
        bands = _grid(columns, stated, groups).bands(canvas, WRAPPED_COLUMN)
        if figures:
            bands += _figure_tables(columns, figures, canvas)
    first, *rest = bands
    yield first
    yield from _spaced(rest)
    yield from _lists(columns, [row for row in rows if row.section == "extensions"])
    if others := [row for row in rows if row.section == "other" and not row.item]:
        yield from _spaced(_grid(columns, others, groups, has_names=False).bands(canvas, WRAPPED_COLUMN))
    yield from _lists(columns, [row for row in rows if row.section == "other" and row.item])


def _spaced(grids: Iterable[Grid]) -> Iterator[Block]:
    return (block for grid in grids for block in (line(), grid))


def _alike(columns: Sequence[Column], rows: Sequence[Row]) -> list[list[int]]:
    """Return the columns' indices, in groups that have one name and the same values."""
    groups: dict[str, list[int]] = {}
    for index, column in enumerate(columns):
        groups.setdefault(repr([column.name, *(row.cells[index].value for row in rows)]), []).append(index)
    return list(groups.values())


def column_names(columns: Sequence[Column]) -> str:
    """Return the labels of several columns in short, as in 0:[0-7] or gpu[01-08].json@0:[0-3]."""
    ids: dict[str, list[str]] = {}
    for each in columns:
        ids.setdefault("" if each.label == each.id else each.source, []).append(
            "" if each.label == each.source else each.id
        )
    sources: dict[tuple[str, bool], list[str]] = {}
    for source, own in ids.items():
        sources.setdefault((fold(own), bool(source)), []).append(source)
    labels = ((name, own) for (own, _), names in sources.items() for name in folded_parts(names))
    return ", ".join("@".join(filter(None, each)) for each in labels)


def _grid(
    columns: Sequence[Column], rows: Sequence[Row], groups: Sequence[Sequence[int]], *, has_names: bool = True
) -> Grid:
    """Return a table with a column for each group of devices."""
    blank = [""] * len(groups)
    lines: list[list[Span | str]] = []
    if has_names:
        lines.append(["Name", *(Span(columns[first].name, "bold") for first, *_ in groups)])
    for section, own in groupby((row for row in rows if row.name != "name"), lambda row: row.section):
        if section != "device":
            lines.append([Span(SECTION_TITLES[section], ACCENT), *blank])
        for row in own:
            cells, margin = styled_cells(row), "" if section == "device" else "  "
            label = Span(margin + row_label(row), "" if row.differs or len(columns) == 1 else "dim")
            lines.append([label, *(cells[first] for first, *_ in groups)])
    return Grid(
        ["", *(column_names([columns[index] for index in group]) for group in groups)],
        lines,
        flowing=None if has_names else 0,
    )


def styled_cells(row: Row) -> list[Span]:
    """Return each cell's text, coloured where it failed or is the best."""

    def style(cell: Cell) -> str:
        if cell.value == "failed" and (row.name == "status" or row.section == "figures"):
            return BAD
        if cell.value is None:
            return "dim"
        return GOOD if cell.is_best or (row.differs and cell.value is True) else ""

    return [Span(text, style(cell)) for text, cell in zip(cell_texts(row), row.cells, strict=True)]


def _figure_tables(columns: Sequence[Column], rows: Sequence[Row], canvas: Canvas) -> list[Grid]:
    """Return the figures with a column for each measured device, or a line if they outnumber the tests."""
    known = [
        index for index in range(len(columns)) if any(row.cells[index].value is not None for row in rows)
    ]
    title, labels, cells = (
        SECTION_TITLES["figures"],
        list(map(row_label, rows)),
        list(map(styled_cells, rows)),
    )
    by_device = Grid(
        [title, *(columns[index].label for index in known)],
        [[label, *(own[index] for index in known)] for label, own in zip(labels, cells, strict=True)],
    )
    by_test = Grid(
        [title, *labels], [[columns[index].label, *(own[index] for own in cells)] for index in known]
    )
    return (by_test if len(known) > len(rows) else by_device).bands(canvas)


def _lists(columns: Sequence[Column], rows: Sequence[Row]) -> Iterator[Block]:
    """Yield the names in each property that is a list, by the devices that have them."""
    for _, own in groupby(rows, lambda row: row.name):
        by_owners: dict[tuple[Value | None, ...], list[str]] = {}
        for row in own:
            by_owners.setdefault(tuple(cell.value for cell in row.cells), []).append(row.item)
        yield line()
        yield line(Span(SECTION_TITLES[row.section] if row.section == "extensions" else row.label, ACCENT))
        for has, items in sorted(by_owners.items(), key=lambda each: [one is not True for one in each[0]]):
            owners = column_names([column for column, one in zip(columns, has, strict=True) if one])
            title = "All" if all(has) else f"Only {owners}" if False in has else owners
            label = Span("" if len(columns) == 1 else f"{title} ({len(items)}): ", "bold")
            yield line(label, raw_value([*items]), indent=2)
