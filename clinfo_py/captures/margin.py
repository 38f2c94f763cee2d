"""Finds the lines that the edge of a terminal, a pager or an editor has cut or folded."""

import re

WIDTHS = range(70, 321)

_ENDS_IN_EXTENSIONS = re.compile(r"(?:Extensions:?|EXTENSIONS)\s++cl_[\w ]*+[>$]?$")


def with_cuts_marked(lines: list[str]) -> list[str]:
    """Return the lines, with an ellipsis after each that reaches the edge."""
    # A terminal counts a tab as several columns, and `cut` as one.
    for tab in (8, 1):
        shown = [line.rstrip()[: WIDTHS.stop].expandtabs(tab) for line in lines]
        if width := _width(shown):
            return [
                line + "…" * (0 <= width - len(seen) <= 1 and not _is_wrapped_at_word(line, following))
                for line, seen, following in zip(lines, shown, [*lines[1:], ""], strict=True)
            ]
        if not any("\t" in line for line in lines):
            break
    return lines


def _width(lines: list[str]) -> int | None:
    """Return the width at which a list of extensions and another value both end, if no line is wider."""
    in_columns = [line for line in lines if "   " in line]
    if (width := max(map(len, in_columns), default=0)) not in WIDTHS:
        return None
    # A line that is cut after a space is one short. Whole lines that end in a version are all as wide.
    widest = [line for line in in_columns if len(line) >= width - 1 and not line.endswith(".0)")]
    is_edge = len({line[width - 20 : width - 1] for line in widest}) > 1 and any(
        map(_ENDS_IN_EXTENSIONS.search, widest)
    )
    return width if is_edge else None


def _is_wrapped_at_word(line: str, following: str) -> bool:
    line, following = line.lstrip("> "), following.lstrip("> ")
    return following.startswith("cl_") or (line.startswith("cl_") and not following[:1].islower())
