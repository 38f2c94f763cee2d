"""Host names folded as cluster tools write them: gpu[001-199]."""

import re
from collections.abc import Iterable
from itertools import groupby


def fold(names: Iterable[str]) -> str:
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
    return ",".join(sorted([*plain, *folded]))


def _ranges(digits: list[str]) -> str:
    padded = {len(each) for each in digits if each.startswith("0") and len(each) > 1}
    ordered = sorted(digits, key=lambda each: (len(each), each))

    def run_of(item: tuple[int, str]) -> tuple[int, int]:
        position, text = item
        return int(text) - position, len(text) if len(text) in padded else 0

    runs = ([text for _, text in run] for _, run in groupby(enumerate(ordered), run_of))
    return ",".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
