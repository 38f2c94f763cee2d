"""Fault strings, turned into settings. The package's docstring gives the grammar."""

import re

from .settings import ANY, Setting

NUMBER = r"(?:0x[0-9a-fA-F]+|0|[1-9]\d*)"
POSITIVE = rf"(?!(?:0x)?0+\b){NUMBER}"
PLACED = re.compile(
    rf"(?P<action>crash|abort|overflow|trap|recover|exit|hang|spin|hang-locked|stubborn|huge"
    rf"|error -?{POSITIVE}|(?:sleep|chatter) {NUMBER})"
    r" at (?P<place>load|devices|context|queue|out-of-order-queue|profiling-queue|release|formats|build"
    rf"|binary|wait|exit|(?:platform-)?property (?:any|{NUMBER})|source .+)"
)
WITH_NUMBERS = re.compile(
    r"clash|log-(?:contexts|commands|pinning)|only-when-optimising|flip-read|idle-(?:fill|byte-fill|copy)"
    rf"|(?:allocation-limit|lazy-allocation-limit|alias-buffers) {NUMBER}|throttle {POSITIVE}"
    rf"|kernel-group-limit {POSITIVE}"
    rf"|stuck-bit {NUMBER} [0-7]|alias {POSITIVE} {POSITIVE}"
)
WITH_WORD = re.compile(
    r"(?:idle|short)-kernel(?: [A-Za-z_]\w*)?|timer (?:zero|negative|fast|slow)"
    r"|mishandle (?:sub-buffer|rectangle|long-pattern|map-offset|host-pointer|image-layer|mirrored-sampler"
    r"|user-event|third-offset)"
)
BY_CHANCE = re.compile(r"(?:drop|corrupt) (copy|fill|read|write|kernel) ([1-9]\d?)%")
REWRITE = re.compile(r"(?:rewrite|substitute|prelude) (.+?) => (.*)", re.DOTALL)
LATE = re.compile(
    r"(?:(hang|crash|vanish|drop|flip-upload|flip-download)"
    rf"|(pace|flip-first|flip-last|flip-newest) ({NUMBER})) from launch ({POSITIVE}) of (\w+)"
)
DRIVER_WIDE_PLACES = {"load", "devices", "platform-property", "exit"}


def parse_fault(fault, device_count):
    body, index = re.fullmatch(r"(.*?)(?: on (\d+))?", fault, re.DOTALL).groups()
    setting = _parse_body(body)
    if setting is None:
        raise ValueError(f"unknown fault {fault!r}")
    if setting.key == "huge" and not setting.place.endswith("property"):
        raise ValueError(f"{fault!r}: only a property can be huge")
    if setting.key == "alias" and setting.first < setting.second:
        raise ValueError(f"{fault!r}: the two ranges overlap")
    if index is None:
        return setting
    if setting.key == "clash" or setting.place in DRIVER_WIDE_PLACES:
        raise ValueError(f"{fault!r} concerns the whole driver, not a device")
    if int(index) >= device_count:
        raise ValueError(f"{fault!r}: the driver has {device_count} device(s)")
    return setting._replace(device=int(index))


def _parse_body(body):
    key, *arguments = body.split(" ")
    if match := PLACED.fullmatch(body):
        _, _, amount = match["action"].partition(" ")
        place, _, query = match["place"].partition(" ")
        query_id = ANY if query in {"", "any"} or place == "source" else int(query, 0)
        return Setting(key, place, ANY, int(amount or "0", 0), query_id, f"{body}\0{query}".encode())
    if WITH_NUMBERS.fullmatch(body):
        return Setting(key, "-", ANY, *(int(argument, 0) for argument in arguments))
    if WITH_WORD.fullmatch(body):
        return Setting(key, text="".join(arguments).encode())
    if match := LATE.fullmatch(body):
        return Setting(f"late-{key}", "-", ANY, int(match[4], 0), int(match[3] or "0", 0), match[5].encode())
    if match := BY_CHANCE.fullmatch(body):
        return Setting(key, first=int(match[2]), text=match[1].encode())
    if match := REWRITE.fullmatch(body):
        return Setting(key, text=f"{match[1]}\0{match[2]}".encode())
    return None
