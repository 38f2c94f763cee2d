"""Time everything that users call, on PoCL and on 64 slow devices of the test driver."""

import os
import sys
import tempfile
import time
from pathlib import Path

from timing import CLINFO_PY, peak_mebibytes, print_table, race, run, timed

import clinfo_py

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from tests import icd, runtimes  # noqa: E402

PLAIN = [sys.executable, HERE / "plain_script.py"]
TRIVIAL = [sys.executable, HERE / "trivial_command.py"]
COMPLETING = {"_CLINFO_PY_COMPLETE": "complete_bash", "COMP_WORDS": "clinfo-py d", "COMP_CWORD": "1"}


def beside(ours, theirs, name, rounds=15, **options):
    mine, peers = race([timed([CLINFO_PY, *ours], **options), timed(theirs, **options)], rounds)
    return [name, f"{mine * 1000:.0f} ms", f"{peers * 1000:.0f} ms", f"{mine / peers:.2f}"]


def in_process(function):
    def work():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return work


def each_command(saved, rounds):
    options = {"bench": ["-d", "0"], "check": ["-d", "0"], "diff": [saved, saved], "fleet": [saved]}
    functions = {
        "list": lambda: clinfo_py.inspect(summary=True),
        "dump": clinfo_py.inspect,
        "bench": lambda: clinfo_py.benchmark("0"),
        "check": lambda: clinfo_py.check("0"),
        "doctor": clinfo_py.doctor,
        "pick": clinfo_py.pick,
        "diff": lambda: clinfo_py.diff(saved, saved),
        "fleet": lambda: clinfo_py.fleet(saved),
    }
    run([CLINFO_PY, "dump", "--output", saved])
    for command, function in functions.items():
        forms = [
            timed([CLINFO_PY, command, *options.get(command, []), form])
            for form in ("--plain", "--table", "--json")
        ]
        yield [
            f"`{command}`",
            *(f"{each * 1000:.0f}" for each in race([*forms, in_process(function)], rounds)),
        ]


def main(folder):
    saved = str(folder / "saved.json")
    os.environ["OCL_ICD_VENDORS"] = runtimes.library()
    one = list(each_command(saved, 3))
    ours, theirs = peak_mebibytes([CLINFO_PY, "list", "--table"]), peak_mebibytes(PLAIN)
    rows = [
        beside(["list"], PLAIN, "`list` / the plain script"),
        beside(["list", "--plain"], PLAIN, "`list --plain` / the plain script"),
        beside(["list", "--table"], PLAIN, "`list --table` / the plain script"),
        beside(["dump", "--json"], PLAIN, "`dump --json` / the plain script"),
        beside(["dump", "--json"], ["clinfo", "--json"], "`dump --json` / `clinfo --json`"),
        beside(["--help"], [*TRIVIAL, "--help"], "`--help` / a trivial typer command"),
        beside(["--version"], [*TRIVIAL, "--version"], "`--version` / the same"),
        beside([], TRIVIAL, "Tab completion / the same", env=os.environ | COMPLETING),
        beside(["diff", saved, saved], [*TRIVIAL, "diff", saved, saved], "`diff` of two files / the same"),
        [
            "Peak memory of `list` / the plain script",
            f"{ours:.0f} MiB",
            f"{theirs:.0f} MiB",
            f"{ours / theirs:.2f}",
        ],
    ]

    driver = icd.build(folder)
    for number in range(8):
        settings = {"backend": runtimes.library(), "devices": 8, "faults": ["sleep 100 at context"]}
        (folder / f"{number}.icd").write_text(f"{icd.install(driver, folder, f'slow{number}', **settings)}\n")
    os.environ["OCL_ICD_VENDORS"] = f"{folder}/"
    rows.append(beside(["list"], PLAIN, "`list`, 64 slow devices / the plain script", rounds=3))
    many = list(each_command(saved, 1))

    print_table(["clinfo-py / peer", "clinfo-py", "Peer", "Ratio"], rows)
    forms = ["plain", "table", "JSON", "Python"]
    headings = ["ms", *(f"1: {form}" for form in forms), *(f"64: {form}" for form in forms)]
    print_table(headings, [few + more[1:] for few, more in zip(one, many, strict=True)])


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
