"""How each type of value is written in a requirement, compared, and shown."""

import operator
import os
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ..errors import UsageError, suggestion
from ..properties.derived import FEATURES, vendor_family
from ..units import MIB, PREFIXES, format_figure, format_size, parse_size, size_factor, split_quantity
from .spelling import check_platform
from .value_lists import SEVERAL, alternatives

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
HEX = r"0[xX][0-9a-fA-F]{1,16}"
EXTENSION = r"(?i)cl(es)?_[a-z0-9]+_\w+( [0-9.]+)?"
# NVML's reasons under our names, and then those in Intel's sysfs.
THROTTLE_REASONS = (
    *("power-cap", "hardware", "thermal", "power-brake"),
    *("pl1", "pl2", "pl4", "prochot", "ratl", "vr_thermalert", "vr_tdc"),
)
# What drivers give as CL_DEVICE_VENDOR. Every vendor family is among them or follows from them.
VENDOR_STRINGS = (
    *("NVIDIA Corporation", "Advanced Micro Devices, Inc.", "AuthenticAMD", "Intel(R) Corporation"),
    *("GenuineIntel", "Apple", "ARM", "QUALCOMM", "Imagination Technologies", "Xilinx", "Altera Corporation"),
    *("Microsoft", "Samsung Electronics Co., Ltd.", "Broadcom", "IBM", "Vivante Corporation", "Mesa"),
    *("Mesa/X.org", "Oclgrind", "PoCL Project", "The pocl project"),
)
VENDOR_FAMILIES = sorted({vendor_family({"CL_DEVICE_VENDOR": each}) or "" for each in VENDOR_STRINGS} - {""})


class ValueType(NamedTuple):
    """A type of value, such as a size or a version.

    `compare` takes an operator and the wanted value as typed. It returns a test of a device's value, or
    raises UsageError.
    """

    compare: Callable[[str, str], Test]
    example: str
    show: Callable[[Any], str] = lambda value: ", ".join(map(str, _each(value))) or "nothing"


def _each(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _list_hint(text: str) -> str:
    return f" {SEVERAL}" if re.search(r"[,;& ]\s*[a-zA-Z]\w{3}", text) else ""


def _numeric(factor_of: Callable[[str], float | None], example: str, ambiguous_below: float = 0) -> ValueType:
    def compare(sign: str, text: str) -> Test:
        text = text.strip("'\"")
        is_hex = re.fullmatch(HEX, text)
        amount, unit = (int(text, 16), "") if is_hex else split_quantity(text) or (0, "?")
        if (factor := factor_of(unit)) is None:
            raise UsageError(f"{text!r} is not a value like {example.lstrip('<>=')}.{_list_hint(text)}")
        if not unit and 0 < amount < ambiguous_below:
            raise UsageError(f"{text} needs a unit, as in {example.lstrip('<>=')}.")
        return lambda value: (
            bool(_each(value))
            and all(
                isinstance(item, int | float) and OPERATORS[sign](item, amount * factor)
                for item in _each(value)
            )
        )

    return ValueType(compare, example)


def _with_lists(single: ValueType) -> ValueType:
    """Return the type with comma lists allowed after = (any of them) and != (none of them)."""

    def compare(sign: str, text: str) -> Test:
        if sign not in {"=", "!="}:
            return single.compare(sign, text.strip("'\""))
        tests = [single.compare(sign, item) for item in alternatives(sign, text, FEATURES)]
        return lambda value: (any if sign == "=" else all)(test(value) for test in tests)

    return single._replace(compare=compare)


def number(unit: str) -> ValueType:
    single = _numeric({"": 1, **UNIT_SPELLINGS.get(unit, {})}.get, ">=16")
    # Only an identifier takes a list: elsewhere, 1,024 may be one number.
    return _with_lists(single) if unit == "hex" else single


def size(bytes_per_unit: int, smallest: int) -> ValueType:
    """Return the type of a size. A bare number under `smallest` bytes is taken to have lost its unit."""

    def factor_of(unit: str) -> float | None:
        factor = size_factor(unit)
        return factor and (factor / bytes_per_unit if unit else 1)

    def show(value: Any) -> str:
        return ", ".join(
            _exact_size(each * bytes_per_unit) if type(each) is int else str(each) for each in _each(value)
        )

    example = ">=48KiB" if 0 < smallest < MIB else ">=8GiB"
    return _numeric(factor_of, example, smallest / bytes_per_unit)._replace(show=show)


def _exact_size(size: int) -> str:
    rounded = format_size(size)
    return rounded if 0 <= size < 1 << 60 and parse_size(rounded, "") == size else f"{rounded} ({size} bytes)"


def figure(unit: str) -> ValueType:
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


def _names(
    is_match: Callable[[Any, str], bool],
    example: str,
    check: Callable[[str, str], None] = lambda sign, name: None,
) -> ValueType:
    """Return a type whose values are matched against a list of names. `check` refuses an impossible name."""

    def compare(sign: str, text: str) -> Test:
        names = alternatives(sign, text, FEATURES)
        for name in names:
            check(sign, name)
        return lambda value: (
            any(is_match(item, name) for item in _each(value) or ["none"] for name in names) == (sign == "=")
        )

    return ValueType(compare, example)


def _words(text: object) -> str:
    """Return the letters and digits of a text in lower case, with one space between words and no (R)."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\((r|tm)\)", " ", str(text).casefold())))


def _has_words(value: Any, words: str) -> bool:
    """Return whether `value` holds these whole words, whatever parts them. A10 is not in A100."""
    # People write both RTX 4090 and RTX4090.
    pattern = re.sub(r"(?<=\d) ?(?=[^\W\d])|(?<=[^\W\d]) ?(?=\d)", " ?", _words(words))
    return bool(re.search(f" {pattern} ", f" {_words(value)} "))


def _check_text(sign: str, name: str) -> None:
    if not _words(name):
        raise UsageError(f"{name!r} has no letter or digit to match.")
    if extension := re.search(EXTENSION, name):
        raise UsageError(f"{extension[0]} is a requirement of its own. {SEVERAL}")


def _check_platform(sign: str, name: str) -> None:
    _check_text(sign, name)
    if sign == "!=":
        check_platform(_words(name))


def _is_item(value: Any, name: str) -> bool:
    """Return whether `name` is this item, with or without its version."""
    item = str(value).casefold()
    return name.casefold() in {item, re.sub(rf" {DOTTED}$", "", item)}


def _check_extension(sign: str, name: str) -> None:
    if sign == "!=" and name.lower() != "none" and not re.fullmatch(EXTENSION, name):
        raise UsageError(f"{name!r} is not an extension. Write its whole name, as in cl_khr_fp64.")


def _is_constant(value: Any, name: str) -> bool:
    """Return whether `name` is a constant in `value`, or the end of one: gpu for CL_DEVICE_TYPE_GPU."""
    wanted = _words(name)
    return wanted == _words(value) or any(
        _words(each) == wanted or (each.startswith("CL_") and _words(each).endswith(f" {wanted}"))
        for each in str(value).split()
    )


def constants(known: Collection[str]) -> ValueType:
    """Return the type of a value that is one or several of these constants, or none of them."""
    prefix = os.path.commonprefix(list(known)).rpartition("_")[0]  # noqa: RUF071
    short = [*(each.removeprefix(f"{prefix}_").lower() for each in known), "none"]

    def check(sign: str, name: str) -> None:
        # A value that has no name is shown, and may be given, in hexadecimal.
        if not re.fullmatch(HEX, name) and not any(_is_constant(each, name) for each in [*known, "none"]):
            hint = suggestion(name.lower().removeprefix(f"{prefix.lower()}_"), short)
            raise UsageError(f"{name!r} is not one of {', '.join(short)}.{hint}")

    return _names(_is_constant, "=NAME", check)


def _vendor_words(vendor: object) -> str:
    """Return a vendor's name without words such as Inc., which people write in many ways."""
    return re.sub(r"( (corporation|corp|co|inc|ltd|llc|gmbh))+$", "", _words(vendor))


def _check_vendor(sign: str, name: str) -> None:
    """Refuse a misspelt vendor, and after != any unknown one, since nothing would ever show the mistake."""
    from difflib import get_close_matches

    words, known = _vendor_words(name), {*VENDOR_FAMILIES, *map(_vendor_words, VENDOR_STRINGS)}
    if words not in known and (sign == "!=" or get_close_matches(words, VENDOR_FAMILIES, cutoff=0.8)):
        raise UsageError(
            f"{name!r} is not a known vendor.{suggestion(words, known)} "
            f"The usual ones are {', '.join(VENDOR_FAMILIES)}. For another, use vendor_id."
        )


def identifier(normalise: Callable[[str], str | None]) -> ValueType:
    """Return the type of an identifier that has several spellings, which `normalise` turns into one."""

    def check(sign: str, name: str) -> None:
        if not normalise(name):
            raise UsageError(f"{name!r} is not one in any usual form.{_list_hint(name)}")

    return _names(lambda value, name: normalise(str(value)) == normalise(name), "=VALUE", check)


def _compare_truth(sign: str, text: str) -> Test:
    if (wanted := TRUTHS.get(text.strip("'\"").lower())) is None:
        raise UsageError(f"{text!r} is neither true nor false.{_list_hint(text)}")
    if sign not in {"=", "!="}:
        raise UsageError(f"{sign} does not apply to it. Use = or !=.")
    return lambda value: (value is wanted) == (sign == "=")


def _compare_version(sign: str, text: str) -> Test:
    written = re.fullmatch(rf"(?:v|opencl ?(?:c ?)?)?({DOTTED})", text.lower())
    if not written:
        raise UsageError(f"{text!r} is not a version like 3.0 or 550.54.{_list_hint(text)}")
    wanted = [int(part) for part in written[1].split(".")]

    def holds(value: Any) -> bool:
        if not (found := re.search(DOTTED, str(value))):
            return False
        parts = [int(part) for part in found[0].split(".")] + [0] * len(wanted)
        # Equality goes as far as was written: 550 is 550.54 too.
        length = len(wanted) if sign in {"=", "!="} else len(parts)
        return OPERATORS[sign](parts[:length], (wanted + [0] * length)[:length])

    return holds


def _compare_short_version(sign: str, text: str) -> Test:
    if re.fullmatch(r"(?i)(sm_?|cl)?([2-9][0-9]|[0-9]{3})", text):
        raise UsageError(f"{text} lacks its point. Write a version like 3.0 or 7.5.")
    return _compare_version(sign, text)


TRUTH = ValueType(_compare_truth, "=true", lambda value: "it present" if value else "it missing")
VERSION = _with_lists(ValueType(_compare_version, ">=3.0"))
# Programs often write these without the point, as sm_70 or 120, and every device is below version 70.
SHORT_VERSION = _with_lists(ValueType(_compare_short_version, ">=3.0"))
TEXT = _names(_has_words, "=TEXT", _check_text)
PLATFORM = _names(_has_words, "=TEXT", _check_platform)
ITEMS = _names(_is_item, "=NAME")
EXTENSIONS = _names(_is_item, "=NAME", _check_extension)
THROTTLING = constants(THROTTLE_REASONS)
VENDOR = _names(lambda value, name: _vendor_words(value) == _vendor_words(name), "=NAME", _check_vendor)
VENDOR_TEXT = _names(lambda value, name: _has_words(value, _vendor_words(name)), "=TEXT", _check_vendor)
