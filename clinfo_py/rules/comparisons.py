"""How each kind of value is written in a requirement, compared, and shown."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import UsageError
from ..units import MIB, PREFIXES, format_figure, format_size, parse_size, size_factor, split_quantity

Test = Callable[[Any], bool]

OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
    "!=": operator.ne,
}
TRUTHS = {
    **dict.fromkeys(("true", "yes", "1", "cl_true"), True),
    **dict.fromkeys(("false", "no", "0", "cl_false"), False),
}
UNIT_SPELLINGS: dict[str, dict[str, float]] = {
    "MHz": {"mhz": 1, "ghz": 1000},
    "degC": {"c": 1, "°c": 1, "°": 1},
    "W": {"w": 1, "kw": 1000},
    "%": {"%": 1},
    "bit": {"bit": 1, "bits": 1},
    "px": {"px": 1},
    "ns": {"ns": 1, "us": 1000},
}
TIME_UNITS = {
    "s": 1,
    "ms": 1e-3,
    "us": 1e-6,
    "\N{MICRO SIGN}s": 1e-6,
    "\N{GREEK SMALL LETTER MU}s": 1e-6,
    "ns": 1e-9,
}
DOTTED = r"[0-9]{1,12}(?:\.[0-9]{1,12})*"


class Kind(NamedTuple):
    """`compare` takes an operator and the wanted value as typed, or raises UsageError."""

    compare: Callable[[str, str], Test]
    example: str
    show: Callable[[Any], str] = lambda value: ", ".join(map(str, _each(value))) or "nothing"


def _each(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _numeric(factor_of: Callable[[str], float | None], example: str, ambiguous_below: float = 0) -> Kind:
    def compare(sign: str, text: str) -> Test:
        is_hex = re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", text)
        amount, unit = (int(text, 16), "") if is_hex else split_quantity(text) or (0, "?")
        if (factor := factor_of(unit)) is None:
            raise UsageError(f"{text!r} is not a value like {example.lstrip('<>=')}.")
        if not unit and 0 < amount < ambiguous_below:
            raise UsageError(f"{text} needs a unit, as in {example.lstrip('<>=')}.")
        return lambda value: (
            bool(_each(value))
            and all(
                isinstance(item, int | float) and OPERATORS[sign](item, amount * factor)
                for item in _each(value)
            )
        )

    return Kind(compare, example)


def number(unit: str) -> Kind:
    return _numeric({"": 1, **UNIT_SPELLINGS.get(unit, {})}.get, ">=16")


def size(bytes_per_unit: int, *, is_large: bool) -> Kind:
    def factor_of(unit: str) -> float | None:
        factor = size_factor(unit)
        return factor and (factor / bytes_per_unit if unit else 1)

    def show(value: Any) -> str:
        return ", ".join(
            _exact_size(each * bytes_per_unit) if type(each) is int else str(each) for each in _each(value)
        )

    return _numeric(factor_of, ">=8GiB", MIB / bytes_per_unit if is_large else 0)._replace(show=show)


def _exact_size(size: int) -> str:
    rounded = format_size(size)
    return rounded if 0 <= size < 1 << 60 and parse_size(rounded, "") == size else f"{rounded} ({size} bytes)"


def figure(unit: str) -> Kind:
    def rate_factor(written: str) -> float | None:
        ending = "b?(?:/s|ps)?" if unit == "B/s" else "(?:fl|i)?op(?:/s|s)?"
        if found := re.fullmatch(rf"(?:([{PREFIXES}])(i(?=b))?)?{ending}|", written):
            return float((1024 if found[2] else 1000) ** (PREFIXES.index(found[1]) + 1)) if found[1] else 1
        return None

    if unit == "s":
        kind = _numeric(TIME_UNITS.get, "<=50us")
    else:
        kind = _numeric(rate_factor, f">=500G{unit}", ambiguous_below=1e6)
    return kind._replace(show=lambda value: format_figure(value, unit))


def _equality(is_match: Callable[[Any, str], bool]) -> Callable[[str, str], Test]:
    def compare(sign: str, text: str) -> Test:
        if sign not in {"=", "!="}:
            raise UsageError(f"{sign} does not apply to it. Use = or !=.")
        return lambda value: (
            any(is_match(item, text.casefold()) for item in _each(value) or ["none"]) == (sign == "=")
        )

    return compare


def _has_words(value: Any, words: str) -> bool:
    """Whole words, so that A10 is not an A100."""
    return bool(words and re.search(rf"(?<![^\W_]){re.escape(words)}(?![^\W_])", str(value).casefold()))


def _is_item(value: Any, name: str) -> bool:
    """A constant may be given by its end (gpu for CL_DEVICE_TYPE_GPU), and a name without its version."""
    item = str(value).casefold()
    is_constant = str(value).startswith("CL_")
    return (
        name == item
        or name == re.sub(rf" {DOTTED}$", "", item)
        or (is_constant and item.endswith(f"_{name}"))
    )


def identifier(normalise: Callable[[str], str | None]) -> Kind:
    def compare(sign: str, text: str) -> Test:
        if not (wanted := normalise(text)):
            raise UsageError(f"{text!r} is not one in any usual form.")
        return _equality(lambda value, _: normalise(value) == wanted)(sign, text)

    return Kind(compare, "=VALUE")


def _compare_truth(sign: str, text: str) -> Test:
    if text.lower() not in TRUTHS:
        raise UsageError(f"{text!r} is neither true nor false.")
    return _equality(lambda value, word: value is TRUTHS[word])(sign, text)


def _compare_version(sign: str, text: str) -> Test:
    written = re.fullmatch(rf"(?:v|opencl ?(?:c ?)?)?({DOTTED})", text.lower())
    if not written:
        raise UsageError(f"{text!r} is not a version like 3.0 or 550.54.")
    wanted = [int(part) for part in written[1].split(".")]

    def holds(value: Any) -> bool:
        if not (found := re.search(DOTTED, str(value))):
            return False
        parts = [int(part) for part in found[0].split(".")] + [0] * len(wanted)
        # Equality goes as far as was written: 550 is 550.54 too.
        length = len(wanted) if sign in {"=", "!="} else len(parts)
        return OPERATORS[sign](parts[:length], (wanted + [0] * length)[:length])

    return holds


TRUTH = Kind(_compare_truth, "=true", lambda value: "it present" if value else "it missing")
VERSION = Kind(_compare_version, ">=3.0")
TEXT = Kind(_equality(_has_words), "=TEXT")
ITEMS = Kind(_equality(_is_item), "=NAME")
