"""Gathers a view's blocks into the paragraphs, lists and tables of a document."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal

from .blocks import Block, Field, Grid, Span, text_of

Kind = Literal["heading", "paragraph", "item", "code", "fields", "table", "gap"]


def runs(blocks: Iterable[Block]) -> Iterator[tuple[Kind, list[Block]]]:
    """Yield each run of blocks of one kind. Empty lines only end a run."""
    return ((kind, list(run)) for kind, run in groupby(blocks, _kind) if kind != "gap")


def _kind(block: Block) -> Kind:
    if isinstance(block, Grid):
        return "table" if block.rows else "gap"
    if isinstance(block, Field):
        return "fields"
    if not any(map(text_of, block.parts)):
        return "gap"
    if block.verbatim:
        return "code"
    if block.indent:
        return "item"
    return (
        "heading"
        if all(isinstance(each, Span) and each.style == "bold" for each in block.parts)
        else "paragraph"
    )
