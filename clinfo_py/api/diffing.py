"""The function behind `diff`. It loads drivers only if it is given one report."""

from ..defaults import TIMEOUT, TOLERANCE
from ..errors import UsageError
from ..report.differences import Difference
from ..report.identity import share_no_device
from ..rules.diagnosis import diagnose
from ..rules.differences import capture_notes, differences, interruptions, new_errors, uncompared_figures
from ..units import parse_percent, split_words
from .arguments import Progress, Seconds, Source, Strings, opened


def diff(
    old: Source,
    new: Source | None = None,
    *,
    tolerance: float | str = TOLERANCE,
    ignore: Strings = (),
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Difference:
    """Return what changed between two reports, or between one and this machine."""
    fraction, patterns = parse_percent(tolerance, "--tolerance"), split_words(ignore)
    if not all(patterns):
        raise UsageError("--ignore '' would hide every difference.")
    if old == new == "-":
        raise UsageError("Only one of the two reports can come from standard input.")
    before = diagnose(opened(old))
    if new is None:
        from .repeating import probe_like

        after = probe_like(before, timeout, progress)
    else:
        after = diagnose(opened(new))
    live_errors = after.errors if new is None else ()
    return Difference(
        differences(before, after, fraction, patterns),
        tuple(dict.fromkeys((*interruptions(before), *live_errors, *new_errors(before, after)))),
        (*capture_notes(before, after), *uncompared_figures(before, after)),
        share_no_device(before, after),
    )
