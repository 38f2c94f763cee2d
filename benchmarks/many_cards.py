"""Time `check` on 1 and on 8 throttled cards of the test driver, and compare their figures."""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, print_table, run

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests import icd, runtimes
from tests.machine import MAX_ALLOCATION, cards

THROTTLED = ("fill", "copy", "h2d", "d2h")
ROUNDS = 5
os.environ.pop("OCL_ICD_FILENAMES", None)


def processor_seconds():
    times = os.times()
    return times.children_user + times.children_system


def check(folder, driver, count, rate, size):
    """A check's seconds, its processor seconds, and its cards' lowest figure in each throttled test."""
    settings = cards("amd", *range(1, count + 1))
    settings["properties"][MAX_ALLOCATION] = icd.ulong(size)
    library = icd.install(
        driver, folder, "cards", backend=runtimes.library(), faults=[f"throttle {rate}"], **settings
    )
    (folder / "cards.icd").write_text(f"{library}\n")
    before = processor_seconds()
    # An empty root hides this machine's own cards, which the check would miss.
    variables = {"OCL_ICD_VENDORS": f"{folder}/", "CLINFO_PY_ROOT": str(folder)}
    seconds, text = run([CLINFO_PY, "check", "--json"], env=os.environ | variables)
    report = json.loads(text)
    if errors := [each for each in report["findings"] if each["severity"] == "error"]:
        sys.exit(json.dumps(errors, indent=2))
    devices = report["platforms"][0]["devices"]
    lowest = [min(each["measurements"][test]["value"] for each in devices) for test in THROTTLED]
    return seconds, processor_seconds() - before, lowest


def row(folder, driver, rate, size):
    check(folder, driver, 1, rate, size)
    runs = [[check(folder, driver, count, rate, size) for count in (1, 8)] for _ in range(ROUNDS)]
    one, eight = (statistics.median(each[0] for each in column) for column in zip(*runs, strict=True))
    work = statistics.median(beside[1] for _, beside in runs)
    worst = min(
        many / few for (*_, alone), (*_, beside) in runs for few, many in zip(alone, beside, strict=True)
    )
    card = f"{rate / 1e6:.0f} MB/s, buffers of {size >> 20} MiB"
    return [card, f"{one:.2f} s", f"{eight:.2f} s", f"{eight / one:.2f}", f"{work:.1f} s", f"{worst:.3f}"]


with tempfile.TemporaryDirectory() as temporary:
    built = icd.build(Path(temporary))
    kinds = [
        (20_000_000, 2 << 20),
        (100_000_000, 2 << 20),
        (200_000_000, 16 << 20),
        (1_000_000_000, 64 << 20),
    ]
    print_table(
        [
            "Each card",
            "1 card",
            "8 cards",
            "Ratio",
            "Processor time of 8",
            "Lowest figure of 8 over that of 1",
        ],
        [row(Path(temporary), built, *kind) for kind in kinds],
    )
