"""The pieces that a view is made of, and their plain text. styled.py draws the same pieces for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# Colours that read on dark and on light backgrounds.
GOOD, BAD, CAUTION, ACCENT = "green", "bold red", "color(166)", "color(32)"
# The spaces between two columns.
GAP = 2


class Canvas(NamedTuple):
    """What the output can show. Without a width, lines may be of any length."""

    width: int | None = None
    unicode: bool = False


# A document wraps its own lines, so a view is asked for its tables at a width that nothing exceeds.
DOCUMENT = Canvas(width=1000, unicode=True)


class Span(NamedTuple):
    text: str
    style: str = ""


class Line(NamedTuple):
    """A line of text. A `verbatim` one is never broken, so that it can be copied."""

    parts: Sequence[Span | str] = ()
    indent: int = 0
    verbatim: bool = False


class RightAligned(str):
    """The heading of a column that is aligned to the right."""

    __slots__ = ()


class Grid(NamedTuple):
    """A table. Empty headings are not shown.

    A text that is too long for the column `flowing` runs on across the table, and the rest of its row
    follows below it.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[Span | str]]
    indent: int = 0
    flowing: int | None = None

    def widths(self) -> list[int]:
        return [
            max(display_width(text_of(cell)) for cell in column)
            for column in zip(self.headings, *self.rows, strict=True)
        ]

    @property
    def width(self) -> int:
        return self.indent + sum(self.widths()) + GAP * (len(self.headings) - 1)

    def fits(self, canvas: Canvas) -> bool:
        return canvas.width is None or self.width <= canvas.width

    def long_rows(self, canvas: Canvas) -> int:
        """Return how many rows have a text that is too long for the flowing column."""
        if canvas.width is None or self.flowing is None:
            return 0
        room = self.widths()[self.flowing] - (self.width - canvas.width)
        return sum(display_width(text_of(row[self.flowing])) > room for row in self.rows)

    def with_columns(self, indices: Sequence[int]) -> "Grid":
        return Grid(
            [self.headings[each] for each in indices],
            [[row[each] for each in indices] for row in self.rows],
            self.indent,
            indices.index(self.flowing) if self.flowing is not None and self.flowing in indices else None,
        )

    def without_empty_columns(self) -> "Grid":
        return self.with_columns(
            [index for index in range(len(self.headings)) if any(text_of(row[index]) for row in self.rows)]
        )

    def fitted(self, canvas: Canvas, *lesser: str) -> "Grid":
        """Drop the columns with these headings, one at a time, until the table fits."""
        grid = self
        for heading in lesser:
            if not grid.fits(canvas):
                grid = grid.with_columns(
                    [index for index, each in enumerate(grid.headings) if each != heading]
                )
        return grid

    def bands(self, canvas: Canvas, wrapped_to: int = 1 << 30) -> list["Grid"]:
        """Split the columns over tables that fit once they are wrapped, each with the first column."""
        first, *widths = self.widths()
        room = (canvas.width or 1 << 30) - self.indent - min(first, (canvas.width or first) // 2)
        bands: list[list[int]] = [[]]
        free = room
        for index, width in enumerate(widths, 1):
            needed = min(width, wrapped_to) + GAP
            if bands[-1] and needed > free:
                bands.append([])
                free = room
            bands[-1].append(index)
            free -= needed
        return [self.with_columns([0, *each]) for each in bands]


class Field(NamedTuple):
    """A value beside its label, which is padded to `width`. A longer label gets a line of its own."""

    label: str
    value: Span | str
    width: int
    indent: int = 0


Block = Line | Grid | Field


def printable(text: str) -> str:
    """Return text with control characters as escapes, which neither act on a terminal nor start a line."""
    return (
        text
        if text.isprintable()
        else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    )


def display_width(text: str) -> int:
    """Return how many of a terminal's cells the text takes. An ideograph takes two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def text_of(cell: Span | str) -> str:
    return printable(cell if isinstance(cell, str) else cell.text)


def line(*parts: Span | str, indent: int = 0) -> Line:
    return Line(parts, indent)


def plain_text(blocks: Iterable[Block]) -> str:
    return "".join(f"{text}\n" for block in blocks for text in _plain_lines(block))


def _plain_lines(block: Block) -> Iterator[str]:
    margin = " " * block.indent
    if isinstance(block, Line):
        yield margin + "".join(map(text_of, block.parts))
        return
    if isinstance(block, Field):
        yield f"{margin}{text_of(block.label):{block.width}}  {text_of(block.value)}".rstrip()
        return
    widths = block.widths()
    for row in [block.headings, *block.rows] if any(block.headings) else block.rows:
        cells = zip(block.headings, map(text_of, row), widths, strict=True)
        padded = (
            (text.rjust if isinstance(heading, RightAligned) else text.ljust)(
                width + len(text) - display_width(text)
            )
            for heading, text, width in cells
        )
        yield (margin + (" " * GAP).join(padded)).rstrip()
