"""Blocks drawn with rich: coloured, and wrapped to the terminal without cutting anything off."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import cast

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from .blocks import Block, Field, Grid, Line, RightAligned, Span, text_of

# A column no wider than this keeps its values whole, and leaves the wrapping to longer ones.
NARROW_COLUMN, LAST_COLUMN = 16, 6


def styled_text(blocks: Iterable[Block], console: Console) -> str:
    with console.capture() as capture:
        for is_grid, run in groupby(blocks, lambda block: isinstance(block, Grid)):
            if is_grid:
                for grid in cast(Iterable[Grid], run):
                    console.print(Padding(_table(grid, console.width), (0, 0, 0, grid.indent), expand=False))
            else:
                # One call for many lines, since each call costs as much as a screenful.
                lines = (
                    text for block in cast(Iterable[Line | Field], run) for text in _wrapped(block, console)
                )
                console.print(Text("\n").join(lines), soft_wrap=True)
    return "".join(f"{line.rstrip(' ')}\n" for line in capture.get().splitlines())


def _text(*cells: Span | str) -> Text:
    # Text objects are never read as markup.
    return Text.assemble(*((text_of(cell), "" if isinstance(cell, str) else cell.style) for cell in cells))


def _wrapped(block: Line | Field, console: Console) -> Iterator[Text]:
    if isinstance(block, Line):
        first, margin, text = Text(" " * block.indent), block.indent + 2, _text(*block.parts)
        if block.verbatim or block.indent + text.cell_len <= console.width:
            yield first + text
            return
    else:
        margin, text = block.indent + block.width + 2, _text(block.value)
        first = _text(f"{' ' * block.indent}{block.label:{block.width}}  ")
        has_long_word = margin + max(map(len, text.plain.split()), default=0) > console.width
        if has_long_word or (first.cell_len > margin and first.cell_len + text.cell_len > console.width):
            yield first
            margin = block.indent + 2 if has_long_word else margin
            first = Text(" " * margin)
    room = max(console.width - margin, 8)
    pieces = [text] if text.cell_len <= room else text.wrap(console, room, overflow="fold")
    for number, piece in enumerate(pieces):
        yield (Text(" " * margin) if number else first) + piece


def _table(grid: Grid, width: int) -> Table:
    table = Table(
        box=None, pad_edge=False, padding=(0, 1), show_header=any(grid.headings), header_style="dim"
    )
    widths = grid.widths()
    # The last column is the first to give way.
    rigid = [natural <= NARROW_COLUMN for natural in widths[:-1]] + [grid.width <= width]
    has_room = grid.indent + sum(min(each, NARROW_COLUMN) + 2 for each in widths[:-1]) + LAST_COLUMN <= width
    for heading, is_rigid in zip(grid.headings, rigid, strict=True):
        table.add_column(
            _text(heading),
            justify="right" if isinstance(heading, RightAligned) else "left",
            overflow="fold",
            no_wrap=has_room and is_rigid,
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table
