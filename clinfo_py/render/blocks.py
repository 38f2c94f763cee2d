"""The pieces that a view is made of, and their plain text. styled.py draws the same pieces for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# Colours that read on dark and on light backgrounds.
GOOD, BAD, CAUTION, ACCENT = "green", "bold red", "color(166)", "color(32)"


class Canvas(NamedTuple):
    """What the output can show. Without a width, lines may be of any length."""

    width: int | None = None
    unicode: bool = False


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
    """A table. Empty headings are not shown."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Span | str]]
    indent: int = 0

    def widths(self) -> list[int]:
        return [
            max(len(text_of(cell)) for cell in column)
            for column in zip(self.headings, *self.rows, strict=True)
        ]

    @property
    def width(self) -> int:
        return self.indent + sum(self.widths()) + 2 * (len(self.headings) - 1)

    def without_empty_columns(self) -> "Grid":
        used = [index for index in range(len(self.headings)) if any(text_of(row[index]) for row in self.rows)]
        return Grid(
            [self.headings[each] for each in used],
            [[row[each] for each in used] for row in self.rows],
            self.indent,
        )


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
            text.rjust(width) if isinstance(heading, RightAligned) else text.ljust(width)
            for heading, text, width in cells
        )
        yield (margin + "  ".join(padded)).rstrip()
