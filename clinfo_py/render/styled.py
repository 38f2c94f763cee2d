"""Blocks drawn for a terminal: coloured by rich, and wrapped without cutting anything off."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import chop_cells
from rich.console import Console
from rich.text import Text

from .blocks import GAP, Block, Field, Grid, Line, RightAligned, Span, display_width, text_of

# A number stays on one line with the word after it, which is its unit.
WORD = re.compile(r"\(?[\d,]*\d(?:\.\d+)? [^\W\d]\S*|\S+")
WORD_PART = re.compile(r"[^-_/]*[-_/]+|[^-_/]+")
# A table keeps words and indented labels of the first lengths whole if it can, and else those of the next.
WHOLE_WORDS = ((32, 32), (14, 32), (14, 14), (2, 2))
NARROWEST_FLOW = 16


def styled_text(blocks: Iterable[Block], console: Console) -> str:
    lines = (text for block in blocks for text in _lines(block, console.width))
    with console.capture() as capture:
        # One call for all lines, since each call costs as much as a screenful.
        console.print(Text().join(text.append("\n") for text in lines), soft_wrap=True, end="")
    return "".join(f"{line.rstrip(' ')}\n" for line in capture.get().splitlines())


def _text(*cells: Span | str) -> Text:
    # Text objects are never read as markup.
    return Text.assemble(*((text_of(cell), "" if isinstance(cell, str) else cell.style) for cell in cells))


def _lines(block: Block, width: int) -> Iterator[Text]:
    if isinstance(block, Grid):
        return _table(block, width)
    return _line(block, width) if isinstance(block, Line) else _field(block, width)


def _line(block: Line, width: int) -> Iterator[Text]:
    text = _text(" " * block.indent, *block.parts)
    if block.verbatim:
        yield text
        return
    margin = block.indent + 2
    first, *rest = _wrap(text, max(width - margin, 8), first_room=width)
    yield first
    yield from (Text(" " * margin) + piece for piece in rest)


def _field(block: Field, width: int) -> Iterator[Text]:
    margin, text = block.indent + block.width + GAP, _text(block.value)
    first = _text(f"{' ' * block.indent}{block.label:{block.width}}{' ' * GAP}")
    has_long_word = margin + _longest_word(text.plain) > width
    if has_long_word or (first.cell_len > margin and first.cell_len + text.cell_len > width):
        yield from _line(Line([block.label], block.indent), width)
        margin = block.indent + 2 if has_long_word else margin
        first = Text(" " * margin)
    for number, piece in enumerate(_wrap(text, max(width - margin, 8))):
        yield (Text(" " * margin) if number else first) + piece


def _longest_word(text: str) -> int:
    return max(map(display_width, WORD.findall(text)), default=0)


def _words(text: str, room: int) -> Iterator[tuple[int, str]]:
    """Yield each word with its position. One that is longer than a line comes in parts."""
    for word in WORD.finditer(text):
        start = word.start()
        parts = [word[0]] if display_width(word[0]) <= room else WORD_PART.findall(word[0])
        for piece in (piece for part in parts for piece in chop_cells(part, room)):
            yield start, piece
            start += len(piece)


def _wrap(text: Text, room: int, first_room: int | None = None) -> list[Text]:
    """Break text between words, into lines of `room` cells. The first may have another length."""
    plain, free = text.plain, first_room or room
    if display_width(plain) <= free:
        return [text]
    indent = len(plain) - len(plain.lstrip(" "))
    starts, end = [], 0
    for start, word in _words(plain, max(min(room, free - indent), 2)):
        space, size = start - end, display_width(word)
        if end and space + size > free:
            starts.append(start)
            free, space = room, 0
        free, end = free - space - size, start + len(word)
    pieces = list(text.divide(starts))
    for each in pieces:
        each.rstrip()
    return pieces


def _flowing_widths(grid: Grid, width: int) -> list[int] | None:
    """Return widths that fit by narrowing the flowing column alone, if that is enough."""
    widths, excess = grid.widths(), grid.width - width
    if excess <= 0:
        return widths
    if grid.flowing is None:
        return None
    room = widths[grid.flowing] - excess
    heading, *cells = (display_width(text_of(row[grid.flowing])) for row in (grid.headings, *grid.rows))
    widths[grid.flowing] = max((each for each in cells if each <= room), default=room)
    widths[grid.flowing] = max(widths[grid.flowing], heading)
    return widths if room >= max(heading, NARROWEST_FLOW) else None


def _wrapping_widths(grid: Grid, width: int) -> list[int]:
    """Return widths that fit by wrapping the widest columns. An indented label is wrapped last."""
    natural, excess = grid.widths(), grid.width - width
    columns = [list(map(text_of, column)) for column in zip(grid.headings, *grid.rows, strict=True)]
    words = [max(map(_longest_word, each)) for each in columns]
    labels = [max((len(text) for text in each if text.startswith(" ")), default=0) for each in columns]
    if grid.flowing is not None:
        words[grid.flowing], labels[grid.flowing] = len(grid.headings[grid.flowing]), 0
    room = sum(natural) - excess
    for longest_word, longest_label in WHOLE_WORDS:
        for widest in range(width, 1, -1):
            widths = [
                min(whole, max(widest, min(word, longest_word), min(label, longest_label)))
                for whole, word, label in zip(natural, words, labels, strict=True)
            ]
            if sum(widths) <= room:
                return widths
    return [min(each, 2) for each in natural]


def _table(grid: Grid, width: int) -> Iterator[Text]:
    widths = _flowing_widths(grid, width) or _wrapping_widths(grid, width)
    headings = [[Span(each, "dim") for each in grid.headings]] if any(grid.headings) else []
    for row in (*headings, *grid.rows):
        cells = [_wrap(_text(cell), room) for cell, room in zip(row, widths, strict=True)]
        if (index := grid.flowing) is not None and len(cells[index]) > 1:
            across = width - grid.indent - sum(widths[:index]) - GAP * index
            cells[index] = _wrap(_text(row[index]), max(across, 2))
            is_clear = cells[index][-1].cell_len <= widths[index]
            skipped = [Text()] * (len(cells[index]) - is_clear)
            cells[index + 1 :] = [skipped + pieces for pieces in cells[index + 1 :]]
        for number in range(max(map(len, cells), default=0)):
            pieces = [each[number] if number < len(each) else Text() for each in cells]
            yield _table_line(grid, pieces, widths)


def _table_line(grid: Grid, pieces: Sequence[Text], widths: Sequence[int]) -> Text:
    text = Text(" " * grid.indent)
    for heading, piece, room in zip(grid.headings, pieces, widths, strict=True):
        padding = " " * (room - display_width(piece.plain))
        before, after = (padding, "") if isinstance(heading, RightAligned) else ("", padding)
        text.append(before).append_text(piece).append(after + " " * GAP)
    return text
