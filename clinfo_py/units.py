"""Parses and formats lists, file names, sizes, rates and times."""

import math
import os
import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from .errors import UsageError

if TYPE_CHECKING:
    from datetime import datetime

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PREFIXES = "kmgtp"
NUMBER = r"(?:[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?:e[+-]?[0-9]{1,2})?"
SECONDS_BY_UNIT = {
    "ms": 1e-3,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}


def listed(words: object) -> list[str]:
    """Return one value or many as a list of strings. A Device gives its id, and invalid bytes are escaped."""
    values = words if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    return [str(getattr(each, "id", each)).encode(errors="backslashreplace").decode() for each in values]


def split_words(words: object) -> list[str]:
    return [word.strip() for value in listed(words) for word in value.split(",")]


def expand_path(name: str) -> str:
    """Return a file's name with {host} and ~ filled in."""
    if "{host}" in name:
        import socket

        name = name.replace("{host}", socket.gethostname())
    return os.path.expanduser(name)  # noqa: PTH111


def split_quantity(text: str) -> tuple[float, str] | None:
    """Return the number in `text`, and its unit in lower case without spaces."""
    match = re.fullmatch(rf"\s*({NUMBER})\s*([^\d.,]*)", text.lower())
    return (float(match[1]), "".join(match[2].split())) if match else None


def size_factor(unit: str) -> int | None:
    if unit in {"", "b", "bytes"}:
        return 1
    if match := re.fullmatch(rf"([{PREFIXES}])(i?b?)", unit):
        return int((1000 if match[2] == "b" else 1024) ** (PREFIXES.index(match[1]) + 1))
    return None


def parse_size(value: str | float, option: str) -> int:
    if (quantity := split_quantity(str(value))) and (factor := size_factor(quantity[1])):
        return round(quantity[0] * factor)
    raise UsageError(f"{option} {value!r} is not a size. Write it like 512M, 1.5GiB or 2GB.")


def parse_seconds(value: str | float, option: str, longest: float = 86400) -> float:
    """Return the seconds in a time such as 90, 90s, 10m, 1h or 1h30m."""
    parts = [split_quantity(part) for part in re.split(r"(?<=[a-df-zA-DF-Z])\s*(?=[0-9])", str(value))]
    # In 1h30, the 30 could be minutes or seconds.
    known = [part for part in parts if part and part[1] in SECONDS_BY_UNIT and (part[1] or len(parts) == 1)]
    seconds = sum(number * SECONDS_BY_UNIT[unit] for number, unit in known)
    if len(known) == len(parts) and 0 < seconds <= longest:
        return seconds
    most = format_duration(longest)
    raise UsageError(
        f"{option} {value!r} is not a time above 0 and up to {most}. Write it like 90s, 10m or 1h."
    )


def time_now() -> str:
    """Return the present time in UTC, as a report records it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def parse_time(text: str) -> "datetime | None":
    """Return an ISO 8601 time in UTC, or None if `text` is not one. A time without a zone is in UTC."""
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def parse_percent(value: str | float, option: str) -> float:
    """Return the fraction for a percentage, which may be written with or without its sign."""
    quantity = split_quantity(str(value))
    if not quantity or quantity[1] not in {"", "%"} or quantity[0] > 100:
        raise UsageError(f"{option} {value!r} is not a percentage from 0% to 100%.")
    if 0 < quantity[0] < 1 and not quantity[1]:
        raise UsageError(f"{option} {value} is ambiguous. Write {quantity[0]:g}% or {quantity[0] * 100:g}%.")
    return quantity[0] / 100


def power_of_two_below(limit: float) -> int:
    """Return the largest power of two that does not exceed `limit`, and at least 1."""
    return 1 << max(int(limit).bit_length() - 1, 0)


def format_size(size: int) -> str:
    power = max(size.bit_length() - 1, 0) // 10
    return f"{size / 1024**power:.4g} {' KMGTPE'[power]}iB" if 0 < power < 7 else f"{size} B"


def figure_and_unit(value: float, unit: str) -> tuple[str, str]:
    """Format a time in us or ns, or a rate in giga-units, with four significant digits or more."""
    as_time = (value * 1e9, "ns") if 0 < value < 1e-6 else (value * 1e6, "us")
    scaled, label = as_time if unit == "s" else (value / 1e9, f"G{unit}")
    return four_digits(scaled), label


def four_digits(number: float) -> str:
    decimals = max(3 - math.floor(math.log10(number)), 0) if number > 0 else 0
    return f"{number:.{min(decimals, 6)}f}"


def sweep_scale(unit: str) -> tuple[float, str]:
    """Return the factor and the label with which a curve shows figures: times in ns, rates in giga-units."""
    return (1e9, "ns") if unit == "s" else (1e-9, f"G{unit}")


def format_figure(value: float, unit: str) -> str:
    return " ".join(figure_and_unit(value, unit))


def format_duration(seconds: float) -> str:
    """Format a time in its two largest units, as in "1 h 30 min"."""
    if seconds < 10:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    parts = [(minutes // 1440, "d"), (minutes // 60 % 24, "h"), (minutes % 60, "min"), (rest, "s")]
    first = next(index for index, (number, _) in enumerate(parts) if number)
    return " ".join(f"{number} {unit}" for number, unit in parts[first : first + 2] if number)


def link_text(generation: int | None, width: int | None) -> str:
    return f"generation {generation or '?'} x{width or '?'}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
