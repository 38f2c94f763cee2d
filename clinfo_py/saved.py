"""Writes reports as JSON, and reads them and the output of clinfo."""

import json
import os
import re

import msgspec

from .errors import NoReportError, UsageError
from .report import FORMAT_VERSION, Report
from .units import expand_path

LARGEST_FILE = 64 << 20
# Parsed, an empty array takes 25 times its size in the file. A real report of 64 MiB stays under both limits.
MOST_CONTAINERS = 300_000
MOST_VALUES = 2_500_000

_decoder = msgspec.json.Decoder(Report)


def to_json(record: msgspec.Struct) -> str:
    """Return the record as indented JSON. It is ASCII, so that no driver's text can act on a terminal."""
    return msgspec.json.format(json.dumps(msgspec.to_builtins(record)), indent=2) + "\n"


def schema() -> str:
    """Return the JSON Schema of a report."""
    generated = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}
    return json.dumps(generated, indent=2) + "\n"


def load(source: str | os.PathLike[str]) -> Report:
    """Read a saved report, or what clinfo printed. "-" is standard input."""
    name = "standard input" if source == "-" else expand_path(os.fspath(source))
    try:
        with open(0 if source == "-" else name, "rb", closefd=source != "-") as file:
            # Asking for the whole limit at once would allocate it for every small file.
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > LARGEST_FILE else file.read(size + 1 if size else LARGEST_FILE + 1)
        if max(size, len(data)) > LARGEST_FILE:
            raise UsageError("it is over the limit of 64 MiB")
        return parse(data)
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}.") from None
    except MemoryError:
        raise UsageError(f"{name}: it does not fit in the memory that this process may use.") from None
    except UsageError as error:
        raise type(error)(f"{name}: {error}.") from None


def parse(data: bytes) -> Report:
    """Return the report in a file's content, or raise UsageError with what is wrong with it."""
    try:
        text = data.decode(json.detect_encoding(data), errors="backslashreplace")
        try:
            report = _decode(text)
        except msgspec.DecodeError:
            report = _parse_other(text)
    except RecursionError:
        raise UsageError("it is nested too deeply to be a report") from None
    _check_version(report.format_version)
    return report


def _decode(text: str) -> Report:
    # Anything but an object is refused at its first character.
    if "{" in text[:4096].lstrip()[:1] or text[:4096].isspace():
        _check_complexity(text)
    return _decoder.decode(text)


def _check_complexity(text: str) -> None:
    """Refuse, without parsing it, JSON that would take many times its size in memory."""
    if len(text) > MOST_CONTAINERS and text.count("[") + text.count("{") > MOST_CONTAINERS:
        raise UsageError(
            f"it has over {MOST_CONTAINERS:,} arrays and objects, which is too many for a report"
        )
    if len(text) > MOST_VALUES and text.count(",") > MOST_VALUES:
        raise UsageError(f"it has over {MOST_VALUES:,} values, which is too many for a report")


def _check_version(version: object) -> None:
    if version != FORMAT_VERSION:
        advice = ", so upgrade clinfo-py" if isinstance(version, int) and version > FORMAT_VERSION else ""
        raise UsageError(
            f"its format_version is {version!r:.20}; this release reads the number {FORMAT_VERSION}{advice}"
        )


def _parse_other(text: str) -> Report:
    """Return the report in text that is more than a report's JSON, or is clinfo's."""
    from .captures.lines import clean_lines
    from .captures.reading import read_capture

    if not text.strip():
        raise NoReportError("it is empty")
    if re.search(r'"format_version"\s{0,9}(?::|\Z)', text):
        return _parse_surrounded(text if text.lstrip().startswith("{") else "\n".join(clean_lines(text)))
    if '"property_errors"' in text:
        raise UsageError("it is a report whose start is cut off")
    if report := read_capture(text):
        return report
    if re.match(r'\s*(\{\s*["}]|\[\s*[\[\]{"])', text):
        _first_json(text, len(text) - len(text.lstrip()))
        raise NoReportError("it is JSON, but neither a report nor the output of `clinfo --json`")
    if "Number of platforms" in text or "Device Name  " in text:
        raise NoReportError(
            "it has too few of clinfo's lines, or they are run together; ask for the whole output"
        )
    raise NoReportError("it is neither a report nor the output of clinfo; save a report with --json")


def _parse_surrounded(text: str) -> Report:
    """Return the one report in text that may have other lines before and after it."""
    if (reports := text.count('"format_version"')) > 1:
        raise UsageError(f"it holds {reports} reports; keep one in each file")
    found = re.search(r'\{\s*"', text)
    document, source = _first_json(text, found.start() if found else 0)
    if not isinstance(document, dict) or "format_version" not in document:
        raise UsageError("it holds other JSON beside a report; remove that")
    _check_version(document["format_version"])
    try:
        return _decode(source)
    except msgspec.DecodeError as error:
        raise UsageError(f"it is not a valid report ({error})") from None


def _first_json(text: str, start: int) -> tuple[object, str]:
    """Return the JSON value that begins at a position, and its text."""
    _check_complexity(text)
    try:
        document, end = json.JSONDecoder(strict=False).raw_decode(text, start)
    except ValueError as error:
        is_cut = not text.rstrip().endswith("}") or getattr(error, "pos", 0) >= len(text.rstrip())
        raise UsageError(f"it is {'truncated' if is_cut else 'not valid JSON'} ({error})") from None
    return document, text[start:end]
