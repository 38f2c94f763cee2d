"""The one exception that the library raises. What is wrong with a machine is a finding instead."""

from collections.abc import Iterable


class UsageError(ValueError):
    """An argument or an input file cannot be used. The message names the cause in one line."""


class NoReportError(UsageError):
    """A file holds nothing like a report or clinfo's output, as opposed to a broken one."""


def suggestion(text: str, names: Iterable[str]) -> str:
    """A sentence that offers the names nearest to `text`, with a leading space, or nothing."""
    from difflib import get_close_matches

    near = get_close_matches(text, sorted(set(names)), n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""
