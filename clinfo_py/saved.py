"""Writes reports as JSON, and reads them and the output of `clinfo --json`."""

import json
import os
import re
from typing import Any

import msgspec

from .errors import UsageError
from .report import FORMAT_VERSION, Device, Host, Loader, Platform, Properties, Report, Value, kinds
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
    """Read a saved report, or the output of `clinfo --json`. "-" is standard input."""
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
        raise UsageError(f"{name}: {error}.") from None


def parse(data: bytes) -> Report:
    """Return the report in a file's content, or raise UsageError with what is wrong with it."""
    try:
        text = data.decode(json.detect_encoding(data), errors="backslashreplace")
        _check_complexity(text)
        try:
            report = _decoder.decode(text)
        except msgspec.DecodeError as error:
            return _parse_other(text, error)
    except RecursionError:
        raise UsageError("it is nested too deeply to be a report") from None
    _check_version(report.format_version)
    return report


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


def _parse_other(text: str, mismatch: msgspec.DecodeError) -> Report:
    from .properties.clinfo_values import keep_duplicates

    if not text.strip():
        raise UsageError("it is empty")
    if not text.lstrip().startswith(("{", "[")):
        if any(marker in text[:4096] for marker in ("Number of platforms", "#PLATFORMS", "Platform #")):
            raise UsageError("it is text, as clinfo prints it; save the output of `clinfo --json` instead")
        if start := re.search(r'^\{\s*"(format_version|platforms)"', text[:4096], re.MULTILINE):
            line = text.count("\n", 0, start.start()) + 1
            raise UsageError(f"its JSON starts only on line {line}; remove the text around it")
        raise UsageError("it is not JSON; save a report with --json")
    try:
        document = json.loads(text, object_pairs_hook=keep_duplicates, strict=False)
    except ValueError as error:
        is_cut = not text.rstrip().endswith("}") or getattr(error, "pos", 0) >= len(text.rstrip())
        raise UsageError(f"it is {'truncated' if is_cut else 'not valid JSON'} ({error})") from None
    if isinstance(document, dict) and "format_version" in document:
        _check_version(document["format_version"])
        raise UsageError(f"it is not a valid report ({mismatch})")
    try:
        return _from_clinfo(msgspec.convert(document, _Capture))
    except (msgspec.ValidationError, UnicodeError):
        raise UsageError("it is JSON, but neither a report nor the output of `clinfo --json`") from None


class _CapturedDevices(msgspec.Struct):
    online: list[dict[str, Any]] = []


class _Capture(msgspec.Struct):
    platforms: list[dict[str, Any]]
    devices: list[_CapturedDevices] = []
    icd_loader: dict[str, Any] = {}


def _from_clinfo(capture: _Capture) -> Report:
    from .properties.records import device_facts, platform_name

    entries = [*capture.platforms, *(device for listed in capture.devices for device in listed.online)]
    if len(capture.devices) > len(capture.platforms) or not all(
        any(key.startswith("CL_") for key in each) for each in entries
    ):
        raise UsageError("it is JSON, but neither a report nor the full output of `clinfo --json`")
    platforms: list[Platform] = []
    number = 0
    for index, entry in enumerate(capture.platforms):
        listed = capture.devices[index].online if index < len(capture.devices) else []
        devices = tuple(
            Device(f"{index}:{position}", number + position, **device_facts(*_values(device)))
            for position, device in enumerate(listed)
        )
        number += len(devices)
        properties, errors = _values(entry)
        platforms.append(Platform(index, platform_name(properties), None, False, properties, errors, devices))
    name, version = (capture.icd_loader.get(f"CL_ICDL_{key}") for key in ("NAME", "VERSION"))
    report = Report(
        format_version=FORMAT_VERSION,
        tool="clinfo",
        command="dump",
        coverage="clinfo",
        host=Host(loader=Loader("", _plain(str(name)), _plain(str(version))) if name else None),
        platforms=tuple(platforms),
    )
    absence = kinds.NO_DEVICE.finding("host", "The capture holds no OpenCL device.", advice="")
    return report if number else report.with_findings([absence])


def _values(entry: dict[str, Any]) -> tuple[Properties, dict[str, str]]:
    from .properties.clinfo_values import from_clinfo

    properties, errors = from_clinfo(entry)
    return (
        {_plain(name): _as_value(value) for name, value in properties.items()},
        {_plain(name): error for name, error in errors.items()},
    )


def _as_value(saved: object) -> Value:
    """Return a property's value, or its JSON text if a report has no type for it."""
    text = json.dumps(saved, sort_keys=True)
    try:
        value: Value = msgspec.json.decode(text, type=Value)
    except msgspec.DecodeError:
        return text
    return value


def _plain(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
