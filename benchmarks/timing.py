"""What the benchmark scripts share: timing whole processes, and printing Markdown."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

CLINFO_PY = str(Path(sys.executable).with_name("clinfo-py"))
# Without compiled modules, every import would be timed with its compilation.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def run(command, **options):
    """The seconds that a whole process takes, and what it printed."""
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, **options)
    seconds = time.perf_counter() - start
    if result.returncode not in {0, 1} or "Traceback" in result.stderr:
        sys.exit(f"{command} ended with status {result.returncode}:\n{result.stderr}")
    return seconds, result.stdout


def race(works, rounds):
    """The median of what each function returns. They take turns, so that a slow spell hits all alike."""
    for work in works:
        work()
    results = [[work() for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def timed(command, **options):
    return lambda: run(command, **options)[0]


def in_process(function):
    def work():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return work


def peak_mebibytes(command):
    """The most that the command, or any one process that it waited for, had resident."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(run([sys.executable, "-c", script, *command])[1]) / 1024


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
