"""Reads the kernel's log where this user may, and picks the lines about a card."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

from ..report import Gpu
from . import files

KEPT_LINES, LONGEST_LINE = 40, 400
JOURNAL = ("journalctl", "--dmesg", "--boot", "--quiet", "--output=cat", "--lines=20000")
JOURNAL_SECONDS = 2
ADDRESS = re.compile(r"\b[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\b")
TROUBLE = re.compile(
    r"xid|error|fail|fatal|fallen|time(d )?out|\bhang|reset|reject|refus|mismatch|invalid|wedged|lost|unable"
    r"|not support|unsupported|requires|legacy|power cables|force_probe|_support=|disagrees|unknown symbol"
    r"|version magic|unsigned|inaccessible|survivability|threshold",
    re.IGNORECASE,
)
# The lines about a vendor's cards that name no address.
VENDOR_LINES = {
    "nvidia": r"NVRM:|\bnvidia(_uvm)?:|module.*(unsigned|key is rejected)|unsigned module",
    "amd": r"\bkfd\b|\bamdgpu:|:amdgpu_",
    "intel": r"\b(i915|xe):",
}
# What came before one of these lines is about an earlier life of the driver or the card.
FRESH_STARTS = {
    "nvidia": r"Nvlink Core is being initialized",
    "amd": r"{address}.*(GPU reset.* succeeded|initializing kernel modesetting)",
    "intel": r"Initialized (i915|xe) .* for {address}",
}
PROCESS_NAMES = re.compile(
    r"""pid=[^,]*, name=[^,]*,? ?|(?<=client )'.*?' \(pid \d+\)|\b[Pp]rocess .*\bpid.*| in \S+ \[\d+\]"""
)


def read_log() -> list[str]:
    """Return the messages since boot, oldest first, or none if this user may not read them."""
    return _ring_buffer() or (_journal() if files.root() == Path("/") else [])


def _ring_buffer() -> list[str]:
    records = []
    with contextlib.suppress(OSError), open(files.at("/dev/kmsg"), "rb", 0, opener=_without_waiting) as file:
        while record := file.read(1 << 13):
            records.append(record)
    # A record is "priority,number,time,flags;text", and its further lines start with a space.
    lines = (line for line in files.text_of(b"".join(records)).split("\n") if not line.startswith(" "))
    return [re.sub(r"^\d+,\d+,[^;]*;|\\x0a(NVRM:)?", " ", line).strip() for line in lines if line]


def _without_waiting(path: str | Path, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _journal() -> list[str]:
    # Distributions that close the log to users still let their administrators' groups read the journal.
    try:
        done = subprocess.run(JOURNAL, capture_output=True, stdin=subprocess.DEVNULL, timeout=JOURNAL_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return re.sub(r"\nNVRM: (?=[a-z(]|BAR\d)", " ", files.text_of(done.stdout)).splitlines()


def lines_about(gpu: Gpu, log: list[str]) -> tuple[str, ...]:
    """Return the latest lines that tell of trouble with a card, without the names of processes."""
    if gpu.vendor not in VENDOR_LINES or not gpu.address:
        return ()
    slot = gpu.address.rpartition(".")[0]
    fresh_start = re.compile(FRESH_STARTS[gpu.vendor].format(address=slot))
    of_vendor = re.compile(VENDOR_LINES[gpu.vendor])
    kept: dict[str, None] = {}
    for line in log:
        if slot in line or (of_vendor.search(line) and not ADDRESS.search(line)) or fresh_start.search(line):
            if fresh_start.search(line):
                kept.clear()
            elif TROUBLE.search(line):
                text = PROCESS_NAMES.sub("", line)[:LONGEST_LINE]
                kept.pop(text, None)
                kept[text] = None
    return tuple(kept)[-KEPT_LINES:]
