"""Lists, sizes, rates and times, as people type and read them."""

import math
import re
from collections.abc import Iterable

from .errors import UsageError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PREFIXES = "kmgtp"
NUMBER = r"(?:[0-9]{1,20}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})(?:e[+-]?[0-9]{1,2})?"


def listed(words: object) -> list[str]:
    """The values of a repeatable option. A Device gives its id, and bytes that are not text give escapes."""
    values = words if isinstance(words, Iterable) and not isinstance(words, str) else [words]
    return [str(getattr(each, "id", each)).encode(errors="backslashreplace").decode() for each in values]


def split_words(words: object) -> list[str]:
    return [word.strip() for value in listed(words) for word in value.split(",")]


def split_quantity(text: str) -> tuple[float, str] | None:
    """The number in `text`, and its unit in lower case without spaces."""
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
    quantity = split_quantity(str(value))
    factor = quantity and {"": 1, "s": 1, "sec": 1, "ms": 1e-3, "m": 60, "min": 60}.get(quantity[1])
    if quantity and factor and 0 < quantity[0] * factor <= longest:
        return quantity[0] * factor
    raise UsageError(f"{option} {value!r} is not a number of seconds above 0 and up to {longest:g}.")


def parse_percent(value: str | float, option: str) -> float:
    """A fraction, from a percentage with or without its sign."""
    quantity = split_quantity(str(value))
    if not quantity or quantity[1] not in {"", "%"} or quantity[0] > 100:
        raise UsageError(f"{option} {value!r} is not a percentage from 0% to 100%.")
    if 0 < quantity[0] < 1 and not quantity[1]:
        raise UsageError(f"{option} {value} is ambiguous. Write {quantity[0]:g}% or {quantity[0] * 100:g}%.")
    return quantity[0] / 100


def power_of_two_below(limit: float) -> int:
    """The largest power of two that does not exceed `limit`, and at least 1."""
    return 1 << max(int(limit).bit_length() - 1, 0)


def format_size(size: int) -> str:
    power = max(size.bit_length() - 1, 0) // 10
    return f"{size / 1024**power:.4g} {' KMGTPE'[power]}iB" if 0 < power < 7 else f"{size} B"


def format_figure(value: float, unit: str) -> str:
    """Four significant digits or more. Every rate is in giga-units, so that a column compares at a glance."""
    scaled, label = (value * 1e6, "us") if unit == "s" else (value / 1e9, f"G{unit}")
    decimals = max(3 - math.floor(math.log10(scaled)), 0) if scaled > 0 else 0
    return f"{scaled:.{min(decimals, 6)}f} {label}"


def link_text(generation: int | None, width: int | None) -> str:
    return f"generation {generation or '?'} x{width or '?'}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
