"""Time the reading of clinfo's output at two sizes, in ordinary and in hostile shapes. Needs clinfo."""

import contextlib
import re
import subprocess
import time

from timing import print_table

from clinfo_py import UsageError, saved

SMALL, FACTOR = 200_000, 10


def clinfo(*options):
    return subprocess.run(["clinfo", *options], capture_output=True, text=True, check=True).stdout


def repeated(head, part, tail=""):
    """A function from a size to a text of about that size."""
    return lambda size: head + part * (size // len(part)) + tail


def many_devices(device, head, tail=""):
    return lambda size: (
        head.format(number := size // len(device))
        + "".join(device.replace("/0]", f"/{index}]") for index in range(number))
        + tail
    )


TEXT, RAW, JSON = (clinfo("-d", "0:0", *options) for options in ([], ["--raw"], ["--json"]))
HEAD = "Number of platforms 1\nPlatform Name x\nPlatform Vendor y\nPlatform Name x\nNumber of devices {}\n"
START = HEAD.format(1) + "Device Name x\n"
DEVICE = re.search(r'\{ "CL_DEVICE_NAME.*(?= \] \} \])', JSON)[0]
SHAPES = {
    "Text, many devices": many_devices(TEXT.partition("\n")[2], HEAD),
    "Raw, many devices": many_devices(RAW.partition("\n")[2], RAW.partition("\n")[0] + "\n"),
    "JSON, many devices": repeated(
        '{ "platforms" : [ { } ], "devices" : [ { "online" : [ ', f"{DEVICE}, ", "] } ] }"
    ),
    "Text in a long log": repeated("", "2026-03-01 12:00:00 service[42]: nothing to report\n", TEXT),
    "One line of words": repeated(START, "word "),
    "One line of spaces": repeated(START + "Max compute units", " ", "x"),
    "One line of digits": repeated(START + "Max work item sizes ", "1"),
    "One line of brackets": repeated(START + "Max compute units 1 ", "(<["),
    "One line of escapes": repeated(START, "\x1b[1;\x1b]"),
    "Long values": repeated(
        START, "Device Version <" + "a> : " * 2000 + "\nMax work item sizes " + "(1" * 5000 + "\n"
    ),
    "Quotation marks": repeated(START, ">"),
    "An endless list of versions": lambda size: (
        START
        + "ILs with version\n"
        + "".join(f"cl_x_{index} 0x1 (0.0.1)\nOpenCL C 0x1 (0.0.1)\n" for index in range(size // 48))
    ),
    "Wrapped extensions": repeated(START + "Device Extensions cl_a_b\n", "cl_khr_fp64 cl_khr_fp16\n"),
    "Many captures": repeated("", "Number of platforms 0\n"),
    "Many lists": repeated("", "Platform #0: a platform\n"),
    "Broken JSON": repeated('{ "platforms" : [ {', '"CL_DEVICE_NAME" : [[{"a, '),
    "Unclosed JSON string": repeated('{ "platforms" : [ "', "a, b "),
}


def seconds(text):
    """The least processor time of three readings."""
    data, times = text.encode(), []
    for _ in range(3):
        start = time.process_time()
        with contextlib.suppress(UsageError):
            saved.parse(data)
        times.append(time.process_time() - start)
    return min(times)


rows = []
for name, make in SHAPES.items():
    texts = [make(size) for size in (SMALL, SMALL * FACTOR)]
    small, large = map(seconds, texts)
    growth = len(texts[1]) / len(texts[0])
    rows.append(
        [name, f"{small * 1e3:.1f} ms", f"{large * 1e3:.1f} ms", f"{large / small * FACTOR / growth:.1f}"]
    )
print_table(["Shape", "200 kB", "2 MB", "Ratio for ten times the size"], rows)
print(f"One device in text: {seconds(TEXT) * 1e3:.1f} ms.")
over_limit = seconds("x\n" * 30_000_000)
print(f"Refusing 60 MB of short lines: {over_limit * 1e3:.0f} ms.")
