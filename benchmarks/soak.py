"""Repeat `list` and `check` on this machine, half of the time beside a busy processor."""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter

from timing import CLINFO_PY, run

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lists", type=int, default=200)
parser.add_argument("--checks", type=int, default=100)
parser.add_argument("--type", default="all")
arguments = parser.parse_args()


def report_of(command):
    seconds, text = run([CLINFO_PY, command, "--json", "--type", arguments.type])
    return seconds, json.loads(text)


listings = Counter(json.dumps(report_of("list")[1]["platforms"]) for _ in range(arguments.lists))
print(f"{arguments.lists} runs of list gave {len(listings)} different result(s)")

checks = [report_of("check") for _ in range(arguments.checks // 2)]
print(f"check takes {statistics.median(seconds for seconds, _ in checks):.2f} s")
with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
    try:
        checks += [report_of("check") for _ in range(arguments.checks - len(checks))]
    finally:
        spinner.kill()
findings = Counter((each["severity"], each["code"]) for _, report in checks for each in report["findings"])
print(f"{len(checks)} runs of check gave these findings: {dict(findings)}")
sys.exit(len(listings) > 1 or any(severity == "error" for severity, _ in findings))
