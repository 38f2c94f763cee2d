"""Converts between host names and the lists that Slurm and ClusterShell write, such as gpu[001-199]."""

import math
import re
from collections.abc import Iterable
from itertools import groupby, product

from .errors import UsageError

MOST_NAMES = 1_000_000
LONGEST_NAME = 255


def fold(names: Iterable[str]) -> str:
    """Return the names as one host list, with runs of numbers in brackets."""
    return ",".join(folded_parts(names))


def folded_parts(names: Iterable[str]) -> list[str]:
    numbers: dict[tuple[str, str], list[str]] = {}
    plain = []
    for name in set(names):
        # The last number of the host's own name, before any domain.
        if found := re.fullmatch(r"([^.]*?)([0-9]{1,12})([^.0-9]*(?:\..*)?)", name[:256], re.DOTALL):
            numbers.setdefault((found[1], found[3]), []).append(found[2])
        else:
            plain.append(name)
    folded = (
        f"{prefix}{digits[0] if len(digits) == 1 else f'[{_ranges(digits)}]'}{suffix}"
        for (prefix, suffix), digits in numbers.items()
    )
    return sorted([*plain, *folded])


def _ranges(digits: list[str]) -> str:
    padded = {len(each) for each in digits if each.startswith("0") and len(each) > 1}
    ordered = sorted(digits, key=lambda each: (len(each), each))

    def run_of(item: tuple[int, str]) -> tuple[int, int]:
        position, text = item
        return int(text) - position, len(text) if len(text) in padded else 0

    runs = ([text for _, text in run] for _, run in groupby(enumerate(ordered), run_of))
    return ",".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def unfold(text: str) -> list[str]:
    """Return the names in a host list such as gpu[001-004,7],login1, each once and in the order written.

    Commas, spaces and newlines separate the entries. Raise UsageError if the list is malformed or too long.
    """
    entries = [_parse_entry(entry) for entry in re.findall(r"(?:\[[^\[\]]*\]|[^,\s])+", text)]
    if not entries:
        raise UsageError("The host list is empty.")
    sizes = (math.prod(sum(len(numbers) for numbers, _ in part) for part in parts) for _, parts in entries)
    if sum(sizes) > MOST_NAMES:
        raise UsageError(f"The host list {text!r:.80} has over {MOST_NAMES:,} names.")
    names = (
        template.format(*digits)
        for template, parts in entries
        for digits in product(*([f"{n:0{width}}" for run, width in part for n in run] for part in parts))
    )
    return list(dict.fromkeys(names))


def _parse_entry(entry: str) -> tuple[str, list[list[tuple[range, int]]]]:
    """Return an entry with {} for each pair of brackets, and the ranges in each pair."""
    pieces = re.split(r"\[([^\[\]]*)\]", entry)
    if odd := re.search(r"[^\w.-]", "".join(pieces[::2])):
        problem = "has no partner" if odd[0] in "[]" else "cannot be part of a host's name"
        raise UsageError(f"In the host list, {entry!r:.80} is malformed: {odd[0]!r} {problem}.")
    if len(template := "{}".join(pieces[::2])) > LONGEST_NAME:
        raise UsageError(f"In the host list, {entry!r:.80} is longer than {LONGEST_NAME} characters.")
    return template, [[_parse_range(each, entry) for each in inner.split(",")] for inner in pieces[1::2]]


def _parse_range(text: str, entry: str) -> tuple[range, int]:
    """Return the numbers in 7, 001-004 or 1-9/2, and the width to which they are padded."""
    if found := re.fullmatch(
        r"([0-9]{1,18})(?:-([0-9]{1,18})(?:/([1-9][0-9]{0,8}))?)?", "".join(text.split())
    ):
        first, last, step = found[1], found[2] or found[1], int(found[3] or 1)
        if int(first) <= int(last) and last == f"{int(last):0{len(first)}}":
            return range(int(first), int(last) + 1, step), len(first)
    raise UsageError(
        f"In the host list, {entry!r:.80} is malformed: {text!r:.40} is not a number, "
        "or a rising range like 1-16 or 001-016."
    )
